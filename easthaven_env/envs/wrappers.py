"""For trainers that look for the mask inside the observation."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from easthaven_env.checks import InputError

Keys = tuple[str, str]


def mask_in_observation(env: Any, keys: Keys = ("obs", "mask")) -> Any:
    """Wrap a single or a vector environment, so that each observation is a dict with the mask.

    Args:
        keys: for the observation and the mask. The default suits Tianshou, and RLlib wants
            `("observations", "action_mask")`.
    """
    if isinstance(keys, str) or len({*keys}) != 2 or not all(isinstance(k, str) for k in keys):
        raise InputError(f"keys must be two different names, not {keys!r:.80}")
    return (_Vector if isinstance(env, VectorEnv) else _Single)(env, tuple(keys))


def _space(observations: spaces.Space[Any], actions: Any, keys: Keys) -> spaces.Dict:
    masks = spaces.Box(0, 1, (int(actions.n),), np.int8)
    return spaces.Dict({keys[0]: observations, keys[1]: masks})


def _joined(keys: Keys, observation: Any, mask: Any) -> dict[str, Any]:
    return {keys[0]: observation, keys[1]: mask.copy()}


class _Single(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    def __init__(self, env: gymnasium.Env[Any, Any], keys: Any) -> None:
        RecordConstructorArgs.__init__(self, keys=keys)
        super().__init__(env)
        self._keys = keys
        self.observation_space = _space(env.observation_space, env.action_space, keys)

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        observation, info = self.env.reset(seed=seed, options=options)
        return _joined(self._keys, observation, info["action_mask"]), info

    def step(self, action: Any) -> Any:
        observation, *rest, info = self.env.step(action)
        return _joined(self._keys, observation, info["action_mask"]), *rest, info


class _Vector(VectorWrapper):
    def __init__(self, env: Any, keys: Any) -> None:
        super().__init__(env)
        self._keys, self.autoreset_mode = keys, env.metadata.get("autoreset_mode")
        space = _space(env.single_observation_space, env.single_action_space, keys)
        self.single_observation_space = space
        self.observation_space = batch_space(space, env.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        observations, info = self.env.reset(seed=seed, options=options)
        return _joined(self._keys, observations, info["action_mask"]), info

    def step(self, actions: Any) -> Any:
        observations, *rest, info = self.env.step(actions)
        for game in np.flatnonzero(info.get("_final_obs", ())):
            finals, mask = info["final_obs"], info["final_info"]["action_mask"][game]
            finals[game] = _joined(self._keys, finals[game], mask)
        return _joined(self._keys, observations, info["action_mask"]), *rest, info
