"""A Stable-Baselines3 model as a policy function, with the options that it was trained with."""

import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from easthaven_agents.policies.policy_options import SWITCHES
from easthaven_env.internal import KIND_OF_SIZE, InputError
from easthaven_env.kernels import Array

WAY_FORWARD = (
    "give PolicyAgent(model, preprocess=...) a function that does the same to a batch of "
    "observations, or give PolicyAgent a policy function of your own"
)


def is_sb3_model(candidate: object) -> bool:
    base = sys.modules.get("stable_baselines3.common.base_class")  # never import torch to find out
    return base is not None and isinstance(candidate, base.BaseAlgorithm)


def options_of_model(
    model: Any, given: Mapping[str, Any], playing: bool = False, preprocessed: bool = False
) -> dict[str, Any]:
    """The options of its environment, and then those `given`. Refuses a model that met more.

    Args:
        playing: it is to be played, when frames can be stacked for it, and not exported.
        preprocessed: the caller stands in for the wrappers that changed its observations.
    """
    from easthaven_agents.policies.sb3_wrappers import check_wrappers, frame_stack_of, live_env

    env, stored = live_env(model), getattr(model.observation_space, "easthaven_options", {})
    options = dict(stored)
    if env is not None and env.has_attr("easthaven_options"):
        trained = env.get_attr("easthaven_options", 0)[0]
        options = {name: getattr(trained, name) for name in ("observation", "rules", *SWITCHES)}
        if stored and model._last_obs is None:  # it has not met the environment that it now has
            options = dict(stored)
    if not preprocessed:
        frames = frame_stack_of(env).frames
        if frames > 1 and not playing:
            raise InputError("an ONNX policy holds no frame stack; evaluate the model itself")
        _check_observations(model)
        options["observation"] = _observation_of(model, frames)
        if given.get("observation", options["observation"]) != options["observation"]:
            raise InputError(f"the model reads the {options['observation']} observation, no other")
    if env is not None:
        check_wrappers(env, observations=not preprocessed)
    elif not given.keys() & SWITCHES:
        assumed = ", ".join(f"{name}={options.get(name, False)}" for name in SWITCHES)
        warnings.warn(
            f"the model has no environment, so it plays with {assumed} and no wrappers, "
            f"{'as far as its file tells' if stored else 'which may not be how it was trained'}. "
            "Load it with env=..., or give PolicyAgent those options",
            stacklevel=3,
        )
    return options | dict(given)


def _check_observations(model: Any) -> None:
    """A saved model keeps the last observation that it met, though not its environment."""
    normalizer, last = model.get_vec_normalize_env(), model._last_obs
    was_normalized = model._last_original_obs is not None and last is not None
    if (normalizer and normalizer.norm_obs) or (was_normalized and last.dtype != np.uint8):
        raise InputError(
            "the model needs VecNormalize: use PolicyAgent(model, preprocess=env.normalize_obs)"
        )
    if model.observation_space.dtype != np.uint8:
        raise InputError(f"a wrapper changed the model's observations; {WAY_FORWARD}")


def _observation_of(model: Any, frames: int) -> str:
    if not getattr(model.policy, "actor_sees_hidden_cards", True):
        return "rich"
    shape = model.observation_space.shape
    size = int(np.prod(shape))
    if size % frames == 0 and size // frames in KIND_OF_SIZE:
        return KIND_OF_SIZE[size // frames]
    if any(size % one == 0 for one in KIND_OF_SIZE):
        raise InputError(
            f"the model's observations, shaped {shape}, are a frame stack: load it with its "
            "stacked environment, as in load(path, env=VecFrameStack(...))"
        )
    raise InputError(
        f"the model's observations, shaped {shape}, are not Easthaven-v0's. No agent may see the "
        f"hidden cards of EasthavenOpen-v0; for a wrapper, {WAY_FORWARD}"
    )


def model_policy(model: Any, preprocess: Callable[[Array], Any] | None) -> "_ModelPolicy":
    from easthaven_agents.policies.sb3_wrappers import NO_STACK, frame_stack_of, live_env

    stack = NO_STACK if preprocess else frame_stack_of(live_env(model))
    if stack.frames > 1 or hasattr(model.policy, "lstm_actor"):
        return _RememberingPolicy(model.policy, preprocess, *stack)
    return _ModelPolicy(model.policy, preprocess)


class _ModelPolicy:
    def __init__(self, policy: Any, preprocess: Callable[[Array], Any] | None) -> None:
        self._policy, self._preprocess = policy, preprocess

    def __call__(self, observations: Array, masks: Array) -> Any:
        import torch
        from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

        policy = self._policy
        policy.set_training_mode(False)
        with torch.no_grad():
            if not getattr(policy, "actor_sees_hidden_cards", True):
                seen = (torch.as_tensor(a, device=policy.device) for a in (observations, masks))
                return policy.logits(*seen)
            inputs = self._inputs(observations)
            if hasattr(policy, "q_net"):
                return policy.q_net(inputs)
            if hasattr(policy, "quantile_net"):
                return policy.quantile_net(inputs).mean(dim=1)
            masking = [masks] if isinstance(policy, MaskableActorCriticPolicy) else []
            return policy.get_distribution(inputs, *masking).distribution.logits

    def _inputs(self, observations: Array) -> Any:
        if self._preprocess is not None:
            return self._policy.obs_to_tensor(self._preprocess(observations))[0]
        shape = self._policy.observation_space.shape
        return self._policy.obs_to_tensor(observations.reshape(-1, *shape))[0]


class _RememberingPolicy(_ModelPolicy):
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

    def __call__(self, observations: Array, masks: Array, states: Any = None) -> Any:
        import torch

        if self._frames > 1:
            frames, new = states["frames"], ~states["begun"] & self._pads_with_first
            frames[new] = observations[new, None]
            frames[:] = np.concatenate([frames[:, 1:], observations[:, None]], axis=1)
            observations, states["begun"] = frames.copy(), True
        if not states["lstm"].size:
            return super().__call__(observations, masks), states

        policy = self._policy
        policy.set_training_mode(False)
        memories = torch.tensor(states["lstm"].transpose(1, 2, 0, 3).copy(), device=policy.device)
        starts = torch.zeros(len(masks), device=policy.device)
        with torch.no_grad():
            found, after = policy.get_distribution(self._inputs(observations), (*memories,), starts)
        states["lstm"] = torch.stack(after).permute(2, 0, 1, 3).cpu().numpy()
        return found.distribution.logits, states
