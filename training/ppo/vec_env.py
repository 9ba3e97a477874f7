"""The native vector environment, as Stable-Baselines3 wants it."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from easthaven_env import InputError, Rules
from easthaven_env.checks import one_of
from easthaven_env.envs.options import check_reset_options
from easthaven_env.envs.vector import (
    EasthavenOpenVectorEnv,
    EasthavenRetryVectorEnv,
    EasthavenVectorEnv,
)
from easthaven_env.kernels import Array

_GAMES = {
    "Easthaven-v0": EasthavenVectorEnv,
    "EasthavenOpen-v0": EasthavenOpenVectorEnv,
    "EasthavenRetry-v0": EasthavenRetryVectorEnv,
}


class EasthavenVecEnv(VecEnv):
    """Takes the options of `gymnasium.make_vec("Easthaven-v0")`, and resets in the same step.

    `env_id="EasthavenOpen-v0"` gives the open game, and `"EasthavenRetry-v0"` the retry game.

    A game's info is empty until it ends. Then it has "terminal_observation", "TimeLimit.truncated",
    "is_success", and the "episode" that a `Monitor` would add.
    """

    def __init__(
        self,
        num_envs: int = 1,
        rules: Rules | str = "standard",
        *,
        env_id: str = "Easthaven-v0",
        **options: Any,
    ) -> None:
        self._began, self._deals = time.time(), options.get("deals")
        self.games = _GAMES[one_of(env_id, "env_id", _GAMES)](
            num_envs, rules, autoreset_mode=AutoresetMode.SAME_STEP, **options
        )
        self._masks: Array | None = None
        self._returns = np.zeros(num_envs)
        self._lengths = np.zeros(num_envs, np.int64)
        super().__init__(
            num_envs, self.games.single_observation_space, self.games.single_action_space
        )
        self.metadata["render_fps"] = self.games.metadata["render_fps"]

    def reset(self) -> Array:
        """Begin all games anew, with any seeds and options that were set."""
        deals = [check_reset_options(options, "deal").get("deal") for options in self._options]
        chosen = np.array([deal is not None for deal in deals])
        observations, info = self.games.reset(seed=self._seeds)
        if chosen.any():
            options = {
                "deal": [0 if deal is None else deal for deal in deals],
                "reset_mask": chosen,
            }
            observations, info = self.games.reset(options=options)
        self.reset_infos = [_reset_info(mask) for mask in info["action_mask"]]
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        self._masks = None
        return observations

    def step_async(self, actions: Array) -> None:
        """Note an action for each game."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Play the noted actions. A game that ends begins anew in the same step."""
        observations, rewards, terminated, truncated, info = self.games.step(self._actions)
        self._masks = info["action_mask"]
        self._returns += rewards
        self._lengths += 1
        ended = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        seconds = round(time.time() - self._began, 6)
        for game in np.flatnonzero(ended).tolist():
            infos[game] = {
                "terminal_observation": info["final_obs"][game],
                "TimeLimit.truncated": not terminated[game],
                "is_success": bool(info["final_info"]["is_success"][game]),
                "episode": {
                    "r": self._returns.item(game),
                    "l": self._lengths.item(game),
                    "t": seconds,
                },
            }
            self.reset_infos[game] = _reset_info(self._masks[game])
        self._returns[ended] = self._lengths[ended] = 0
        return observations, rewards.astype(np.float32), ended, infos

    def action_masks(self) -> Array:
        """The allowed actions, with a row for each game."""
        return self.games.action_masks() if self._masks is None else self._masks.copy()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Only "action_masks" and "render" have a result for each game. "set_deals" is for all."""
        if method_name == "set_deals":
            (deals,) = *args, *kwargs.values()
            self.set_attr("deals", deals, indices)
            return [None] * self.num_envs
        if method_name not in ("action_masks", "render"):
            raise AttributeError(f"the games of an EasthavenVecEnv have no method {method_name!r}")
        results = self.action_masks() if method_name == "action_masks" else self.get_images()
        return (
            list(results) if indices is None else [results[i] for i in self._get_indices(indices)]
        )

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The games share their attributes."""
        if attr_name in ("observation_space", "action_space"):
            attr_name = f"single_{attr_name}"
        value = self._deals if attr_name == "deals" else getattr(self.games, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Only "deals" can be set."""
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError("the games share their attributes, so set one for all games or none")
        self.games.set_attr(attr_name, value)
        self._deals = value

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        """False for each game."""
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        """Each game's picture, or None without a `render_mode`."""
        return self.games.render() or [None] * self.num_envs

    def close(self) -> None:
        """Close the vector environment."""
        self.games.close()


def _reset_info(mask: Array) -> dict[str, Any]:
    return {"action_mask": mask.copy(), "is_success": False, "illegal_action": False}
