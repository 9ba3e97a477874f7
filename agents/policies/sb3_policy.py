"""A Stable-Baselines3 model as a policy function, and the game that it met in training.

A wrapper that we do not know is judged by what it does: a copy of it plays beside a bare game.
"""

import copy
import inspect
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium import wrappers
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor

from easthaven_agents.policies.options import KINDS, SHOWN, SWITCHES, options_fitting
from easthaven_env import InputError
from easthaven_env.kernels import Array
from easthaven_env.observations import layout_of

WAY_FORWARD = (
    "give PolicyAgent(model, preprocess=...) a function that does the same to a batch of "
    "observations, or give PolicyAgent a policy function of your own"
)
_TRIAL_STEPS = 60
# These show the model nothing else, or are dealt with apart.
_KNOWN = (
    Monitor,
    vec_env.VecCheckNan,
    vec_env.VecFrameStack,
    vec_env.VecMonitor,
    vec_env.VecNormalize,
    vec_env.VecVideoRecorder,
    wrappers.FlattenObservation,
    wrappers.FrameStackObservation,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.TimeLimit,
)


def read_model(
    model: Any, given: Mapping[str, Any], preprocess: Callable[[Array], Any] | None
) -> tuple[torch.nn.Module, dict[str, Any]]:
    """Its function, and its options with those `given`. Refuses a model that met another game."""
    env = model.get_env()
    if env is not None and getattr(env.unwrapped, "closed", False):
        env = None  # the workers of a closed SubprocVecEnv cannot be asked
    frames, pads_with_first = (1, False) if preprocess or env is None else _frame_stack_of(env)
    size = None if preprocess else _observation_size_of(model, frames)
    if env is not None:
        _check_wrappers(env, observations=not preprocess)
    options = _options_of(model, env, given)
    options = options_fitting(size, options, "the model") if size else options
    if hasattr(scorer := getattr(model.policy, "scorer", None), "initial_state"):
        return scorer, options  # type: ignore[return-value]
    if frames > 1 or hasattr(model.policy, "lstm_actor"):
        return _RecurrentPolicy(model.policy, preprocess, frames, pads_with_first), options
    return _ModelPolicy(model.policy, preprocess), options


def _options_of(model: Any, env: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """A model keeps the space of its first environment, in which we note that one's options."""
    first = getattr(model.observation_space, "easthaven_options", {})
    options, doubt = first, None
    if env is None and not given.keys() & SWITCHES:
        doubt = "has no environment"
    elif env is not None and env.has_attr("easthaven_options"):
        own = env.get_attr("easthaven_options", 0)[0]
        options = {name: getattr(own, name) for name in SHOWN} | {"rules": str(own.rules)}
        options |= vars(own.second_chances) if own.retries else {}
        is_changed = any(first[name] != options[name] for name in first.keys() - given.keys())
        if is_changed and model._last_obs is None:  # it has not stepped there since it was given it
            doubt = "was given an environment with other options than its first"
            options = first if _learned_only_once(model) else options
    if doubt:
        assumed = ", ".join(
            f"{name}={given.get(name, options.get(name, False))}" for name in SWITCHES
        )
        is_told = first and _learned_only_once(model)
        warnings.warn(
            f"the model {doubt}, so it plays with {assumed}{' and no wrappers' * (env is None)}, "
            f"{'as far as its file tells' if is_told else 'which may not be how it was trained'}. "
            "Load it with the env=... that it last trained in, or give PolicyAgent those options",
            stacklevel=4,
        )
    return {**options, **given}


def _learned_only_once(model: Any) -> bool:
    """If so, it never changed its environment. `learn` counts steps anew, and updates on."""
    if not hasattr(model, "rollout_buffer") or model._last_episode_starts is None:
        return False
    steps = model.num_timesteps - model._num_timesteps_at_start
    rollouts = steps // (model.n_steps * len(model._last_episode_starts))
    return model._n_updates <= rollouts * getattr(model, "n_epochs", 1)


def _observation_size_of(model: Any, frames: int) -> int:
    # A saved model keeps the last observation that it met, though not its environment.
    normalizer, last = model.get_vec_normalize_env(), model._last_obs
    was_normalized = model._last_original_obs is not None and last is not None
    if (normalizer and normalizer.norm_obs) or (was_normalized and last.dtype != np.uint8):
        raise InputError(
            "the model needs VecNormalize: use PolicyAgent(model, preprocess=env.normalize_obs)"
        )
    if model.observation_space.dtype != np.uint8:
        raise InputError(f"a wrapper changed the model's observations; {WAY_FORWARD}")
    if not getattr(model.policy, "actor_sees_hidden_cards", True):
        return layout_of("rich").size
    shape = model.observation_space.shape
    size = int(np.prod(shape))
    if size % frames == 0 and size // frames in KINDS:
        return size // frames
    if any(size % one == 0 for one in KINDS):
        raise InputError(
            f"the model's observations, shaped {shape}, are a frame stack: load it with its "
            "stacked environment, as in load(path, env=VecFrameStack(...))"
        )
    raise InputError(
        f"the model's observations, shaped {shape}, are not Easthaven-v0's. No agent may see the "
        f"hidden cards of EasthavenOpen-v0; for a wrapper, {WAY_FORWARD}"
    )


def _frame_stack_of(env: Any) -> tuple[int, bool]:
    """The number of frames, and whether a game's first one stands for those before it."""
    stacked = [layer for layer in _layers(env) if isinstance(layer, vec_env.VecFrameStack)]
    stacks = [(layer.stacked_obs.n_stack, False) for layer in stacked]
    if env.env_is_wrapped(wrappers.FrameStackObservation, 0)[0]:
        frames, padding = (env.get_attr(name, 0)[0] for name in ("stack_size", "padding_type"))
        if padding not in ("zero", "reset"):
            raise InputError(f"the frame stack has a padding of its own; {WAY_FORWARD}")
        stacks.append((frames, padding == "reset"))
    if len(stacks) > 1:
        raise InputError(f"the model's frames are stacked twice; {WAY_FORWARD}")
    return stacks[0] if stacks else (1, False)


def _check_wrappers(env: Any, observations: bool) -> None:
    """Refuses wrappers that change the masks, what an action does or, if asked, observations."""
    names = [type(layer).__name__ for layer in _layers(env) if _is_unknown(layer)]
    is_remote = isinstance(env.unwrapped, vec_env.SubprocVecEnv)
    if is_remote:  # only the names can be had, as in <Monitor<TimeLimit<EasthavenEnv ...>>>
        chain = env.env_method("__str__", indices=0)[0].split("<")
        remote = [name for name in chain if name.isidentifier() and "Easthaven" not in name]
        names += [name for name in remote if name not in {each.__name__ for each in _KNOWN}]
    if not names:
        return
    listed, change = ", ".join(names), None
    try:
        if is_remote:
            raise TypeError("they are in other processes")
        change = _change_made_by(_copy_unknown(env), observations)
    except Exception as error:  # whatever someone's wrapper raises when it is copied
        warnings.warn(
            f"the wrappers {listed} could not be tried ({error}), and the model plays without "
            f"them. If they change what it sees or does, {WAY_FORWARD}",
            stacklevel=4,
        )
    if change == "observations":
        raise InputError(f"a wrapper ({listed}) changed the model's observations; {WAY_FORWARD}")
    if change:
        raise InputError(
            f"a wrapper ({listed}) changed the model's {change}; give PolicyAgent a policy "
            "function that does the same, or write an agent with act_batch"
        )


def _layers(env: Any) -> list[Any]:
    """From the outermost wrapper down to the first game."""
    if isinstance(env, vec_env.VecEnvWrapper):
        return [env, *_layers(env.venv)]
    if isinstance(env, vec_env.DummyVecEnv):
        return [env, *_layers(env.envs[0])]
    return [env, *_layers(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]


def _is_unknown(layer: Any) -> bool:
    is_wrapper = isinstance(layer, vec_env.VecEnvWrapper | gymnasium.Wrapper)
    return is_wrapper and type(layer) not in _KNOWN


def _copy_unknown(env: Any) -> Any:
    """A copy without the known wrappers, some of which hold open files."""
    if isinstance(env, vec_env.DummyVecEnv):
        return _vector_of([_copy_unknown(each) for each in env.envs])
    if not isinstance(env, vec_env.VecEnvWrapper | gymnasium.Wrapper):
        return copy.deepcopy(env)
    inner = env.env if isinstance(env, gymnasium.Wrapper) else env.venv
    inner_copy = _copy_unknown(inner)
    if not _is_unknown(env):
        return inner_copy
    # A VecEnvWrapper cannot be copied whole: it lists its class's members, and forwards lookups.
    twin, members = object.__new__(type(env)), vars(env).get("class_attributes")
    copies = {id(env): twin, id(inner): inner_copy, id(members): members}
    vars(twin).update(copy.deepcopy(vars(env), copies))
    return twin


def _vector_of(envs: list[Any]) -> vec_env.DummyVecEnv:
    return vec_env.DummyVecEnv([lambda env=env: env for env in envs])  # type: ignore[misc]


def _change_made_by(wrapped: Any, observations: bool) -> str | None:
    """Step the wrapped games and bare copies alike, and name the first thing that differs."""
    wrapped.seed(0)
    wrapped.reset()
    bare, rng = copy.deepcopy(_bare(wrapped)), np.random.default_rng(0)
    for _ in range(_TRIAL_STEPS):
        masks = np.array(bare.env_method("action_masks"))
        if not np.array_equal(np.array(wrapped.env_method("action_masks")) != 0, masks != 0):
            return "action masks"
        actions = (masks * rng.random(masks.shape)).argmax(axis=1)
        shown, _, ended, _ = wrapped.step(actions.copy())
        plain, _, also_ended, _ = bare.step(actions)
        going = ~(ended | also_ended)
        beneath = np.array(_bare(wrapped).env_method("action_masks"))
        if not np.array_equal(beneath[going], np.array(bare.env_method("action_masks"))[going]):
            return "actions"
        if observations and not np.array_equal(shown[going], plain[going]):
            return "observations"
        if not going.all():
            bare = copy.deepcopy(_bare(wrapped))
    return None


def _bare(env: Any) -> Any:
    base = env.unwrapped
    is_list = isinstance(base, vec_env.DummyVecEnv)
    return _vector_of([each.unwrapped for each in base.envs]) if is_list else base


class _ModelPolicy(torch.nn.Module):
    def __init__(self, policy: Any, preprocess: Callable[[Array], Any] | None) -> None:
        super().__init__()
        self._policy, self._preprocess = policy, preprocess

    def forward(self, observations: Array, masks: Array) -> Any:
        policy = self._policy
        if not getattr(policy, "actor_sees_hidden_cards", True):
            return policy.logits(observations, masks)
        inputs = self._inputs(observations)
        if hasattr(policy, "q_net"):
            return policy.q_net(inputs)
        if hasattr(policy, "quantile_net"):
            return policy.quantile_net(inputs).mean(dim=1)
        takes_masks = "action_masks" in inspect.signature(policy.get_distribution).parameters
        return policy.get_distribution(inputs, *[masks][:takes_masks]).distribution.logits

    def _inputs(self, observations: Array) -> Any:
        if self._preprocess is not None:
            return self._policy.obs_to_tensor(self._preprocess(observations))[0]
        shape = self._policy.observation_space.shape
        return self._policy.obs_to_tensor(observations.reshape(-1, *shape))[0]


class _RecurrentPolicy(_ModelPolicy):
    """A game's state is a record of its last frames and of the LSTM's two memories."""

    def __init__(self, policy: Any, preprocess: Any, frames: int, pads_with_first: bool) -> None:
        super().__init__(policy, preprocess)
        self._frames, self._pads_with_first = frames, pads_with_first
        layers, _, width = getattr(policy, "lstm_hidden_state_shape", (0, 0, 0))
        size = int(np.prod(policy.observation_space.shape)) // frames if frames > 1 else 0
        fields = [
            ("begun", bool),
            ("frames", "u1", (frames, size)),
            ("lstm", "f4", (2, layers, width)),
        ]
        self._state = np.dtype(fields)

    def initial_state(self) -> Array:
        return np.zeros((), self._state)

    def forward(self, observations: Array, masks: Array, states: Any = None) -> Any:
        if self._frames > 1:
            frames, new = states["frames"], ~states["begun"] & self._pads_with_first
            frames[new] = observations[new, None]
            frames[:] = np.concatenate([frames[:, 1:], observations[:, None]], axis=1)
            observations, states["begun"] = frames.copy(), True
        if not states["lstm"].size:
            return super().forward(observations, masks), states

        policy = self._policy
        memories = torch.tensor(states["lstm"].transpose(1, 2, 0, 3).copy(), device=policy.device)
        starts = torch.zeros(len(masks), device=policy.device)
        found, after = policy.get_distribution(self._inputs(observations), (*memories,), starts)
        states["lstm"] = torch.stack(after).permute(2, 0, 1, 3).cpu().numpy()
        return found.distribution.logits, states
