"""The one bridge from any learned policy to an agent."""

import os
import reprlib
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from easthaven_agents.onnx_policy import OnnxPolicy
from easthaven_agents.shipped import warn_of_other_rules
from easthaven_env import Rules, View
from easthaven_env.internal import (
    KIND_OF_SIZE,
    OBSERVATION_VERSION,
    Batch,
    InputError,
    Options,
    layout_of,
    one_of,
    true_or_false,
)
from easthaven_env.kernels import ACTIONS, Array

_SWITCHES = ("avoid_repeats", "auto_foundation")


@dataclass(frozen=True)
class PolicyOptions:
    """The environment options that a policy was trained with."""

    observation: str = "compact"
    avoid_repeats: bool = False
    auto_foundation: bool = False
    rules: Rules | str | None = None  # None if they are not known

    def __post_init__(self) -> None:
        layout_of(self.observation)
        for switch in _SWITCHES:
            true_or_false(getattr(self, switch), switch)
        if self.rules is not None:
            object.__setattr__(self, "rules", Rules.parse(self.rules))

    def as_metadata(self) -> dict[str, str]:
        options = vars(self) | {"observation_version": OBSERVATION_VERSION}
        return {name: str(value).lower() for name, value in options.items() if value is not None}


class PolicyAgent:
    """Plays a policy's best allowed action, as the environment that trained it would show them.

    Args:
        policy: a function from `(observations[B, N], masks[B, 417])` to logits, a
            Stable-Baselines3 model, or the path of an ONNX file.
        observation, avoid_repeats, auto_foundation: by default, as in the file's metadata or the
            model's environment. Failing those, as in a plain `Easthaven-v0`.
    """

    def __init__(
        self,
        policy: Any,
        observation: str | None = None,
        avoid_repeats: bool | None = None,
        auto_foundation: bool | None = None,
    ) -> None:
        self._policy: Callable[[Array, Array], Any]
        self._title, size = "the policy", None
        if isinstance(policy, str | os.PathLike):
            self._policy = file = OnnxPolicy(Path(policy))
            self._title, size, known = Path(policy).name, file.observation, _options_of_file(file)
        elif is_sb3_model(policy):
            self._policy, known = _ModelPolicy(policy.policy), options_of_model(policy)
            size = known["observation"]
        elif callable(policy):
            self._policy, known = policy, {}
        else:
            raise TypeError(
                "a policy is a function, a Stable-Baselines3 model or an ONNX file, "
                f"not {reprlib.repr(policy)}"
            )
        given = zip(
            ("observation", *_SWITCHES), (observation, avoid_repeats, auto_foundation), strict=True
        )
        known |= {name: value for name, value in given if value is not None}
        self._options = PolicyOptions(**known)
        if size not in (None, self._options.observation):
            raise InputError(f"{self._title} reads the {size} observation, and no other")
        self._batch: Batch | None = None

    def reset(self, seed: int | None = None) -> None:
        if self._batch is not None:
            self._batch.forget()

    def act(self, view: View) -> int | None:
        """Resigns where the environment would terminate: when every legal move is a repeat."""
        if self._options.auto_foundation and (action := view.safe_action()) is not None:
            return action
        observations, masks = self._batch_for(view.rules).follow(view)
        allowed = self._candidates(view, masks[0])
        if len(allowed) < 2:
            return int(allowed[0]) if len(allowed) else None
        logits = self._policy(observations, masks.view(np.bool_))
        logits = np.asarray(logits.detach().cpu() if hasattr(logits, "detach") else logits)
        if logits.shape != (1, ACTIONS):
            raise InputError(f"{self._title} gave logits shaped {logits.shape}, not (1, {ACTIONS})")
        scores = logits[0, allowed]
        if np.isnan(scores).any():
            raise InputError(f"{self._title} gave NaN for an allowed action")
        return int(allowed[scores.argmax()])

    def _candidates(self, view: View, mask: Array) -> Array:
        return np.flatnonzero(mask)

    def _batch_for(self, rules: Rules) -> Batch:
        if self._batch is None or self._batch.options.rules != rules:
            if self._options.rules is not None:
                warn_of_other_rules(self._title, Rules.parse(self._options.rules), rules)
            options: dict[str, Any] = asdict(self._options) | {"rules": rules}
            self._batch = Batch(1, Options(**options))
        return self._batch


def is_sb3_model(candidate: object) -> bool:
    base = sys.modules.get("stable_baselines3.common.base_class")  # never import torch to find out
    return base is not None and isinstance(candidate, base.BaseAlgorithm)


def options_of_model(model: Any) -> dict[str, Any]:
    shape = model.observation_space.shape
    if shape not in [(size,) for size in KIND_OF_SIZE]:
        raise InputError(f"the model's observations, shaped {shape}, are not Easthaven-v0's")
    if model.get_vec_normalize_env() is not None and model.get_vec_normalize_env().norm_obs:
        raise InputError(
            "the model needs VecNormalize: give PolicyAgent a function that applies it"
        )
    options: dict[str, Any] = {"observation": KIND_OF_SIZE[shape[0]]}
    env = model.get_env()
    # The workers of a closed SubprocVecEnv cannot be asked.
    if env and not getattr(env.unwrapped, "closed", False) and env.has_attr("easthaven_options"):
        trained = env.get_attr("easthaven_options", 0)[0]
        options |= {name: getattr(trained, name) for name in ("rules", *_SWITCHES)}
    return options


def _options_of_file(file: OnnxPolicy) -> dict[str, Any]:
    options: dict[str, Any] = {"observation": file.observation or "compact"}
    for name, text in file.metadata.items():
        if name in _SWITCHES:
            options[name] = one_of(text.lower(), f"value for {name}", ("true", "false")) == "true"
        elif name in ("observation", "rules"):
            options[name] = text
    return options


class _ModelPolicy:
    def __init__(self, policy: Any) -> None:
        self._policy = policy

    def __call__(self, observations: Array, masks: Array) -> Any:
        import torch
        from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

        policy = self._policy
        policy.set_training_mode(False)
        inputs, _ = policy.obs_to_tensor(observations)
        with torch.no_grad():
            if hasattr(policy, "q_net"):
                return policy.q_net(inputs)
            masking = [masks] if isinstance(policy, MaskableActorCriticPolicy) else []
            return policy.get_distribution(inputs, *masking).distribution.logits
