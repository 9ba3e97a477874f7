"""What the wrappers round a model's environment did to the game that it met.

A wrapper that we do not know is judged by what it does: a copy of it plays beside a bare game.
"""

import copy
import warnings
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import wrappers
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor

from easthaven_agents.policies.sb3_policy import WAY_FORWARD
from easthaven_env.internal import InputError

_TRIAL_STEPS = 60
_STACKS = (vec_env.VecFrameStack, wrappers.FrameStackObservation)
# These show the model nothing else, or are dealt with apart.
_KNOWN = (
    *_STACKS,
    Monitor,
    vec_env.VecCheckNan,
    vec_env.VecMonitor,
    vec_env.VecNormalize,
    vec_env.VecVideoRecorder,
    wrappers.FlattenObservation,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.TimeLimit,
)


class FrameStack(NamedTuple):
    frames: int
    pads_with_first: bool  # and not with zeros


NO_STACK = FrameStack(1, False)


def live_env(model: Any) -> Any:
    """None without one. The workers of a closed SubprocVecEnv cannot be asked."""
    env = model.get_env()
    return None if env is None or getattr(env.unwrapped, "closed", False) else env


def frame_stack_of(env: Any) -> FrameStack:
    if env is None:
        return NO_STACK
    stacks = [
        FrameStack(layer.stacked_obs.n_stack, False)
        for layer in _layers(env)
        if isinstance(layer, vec_env.VecFrameStack)
    ]
    if env.env_is_wrapped(wrappers.FrameStackObservation, 0)[0]:
        frames, padding = (env.get_attr(name, 0)[0] for name in ("stack_size", "padding_type"))
        if padding not in ("zero", "reset"):
            raise InputError(f"the frame stack has a padding of its own; {WAY_FORWARD}")
        stacks.append(FrameStack(frames, padding == "reset"))
    if len(stacks) > 1:
        raise InputError(f"the model's frames are stacked twice; {WAY_FORWARD}")
    return stacks[0] if stacks else NO_STACK


def check_wrappers(env: Any, observations: bool) -> None:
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
