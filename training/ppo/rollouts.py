"""Two savings in sb3-contrib's rollouts, which together halve the time of learning from them."""

from typing import Any

import numpy as np
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from torch import Tensor

from easthaven_env.kernels import ACTIONS, Array


class MaskUnlikelyMoves(BaseCallback):
    """Leaves out of the stored masks the moves that `MoveScoringPolicy` gave almost no chance.

    The gradient through a move that was not played is in proportion to its chance, so scoring these
    again would change next to nothing. They can still be played, and are then learned from.
    """

    def __init__(self, least_chance: float) -> None:
        super().__init__()
        self._least_chance = least_chance

    def _on_step(self) -> bool:
        policy: Any = self.model.policy
        places, log_probs = policy.last_choices
        masks, actions = self.locals["action_masks"], self.locals["actions"]
        masks.put(places[log_probs < np.log(self._least_chance)].cpu().numpy(), 0)
        masks[np.arange(len(masks)), actions] = 1
        return True


class LeanRolloutBuffer(MaskableRolloutBuffer):
    def reset(self) -> None:
        """A mask takes a byte an action and not a float, and the arrays are used again."""
        steps = self.buffer_size, self.n_envs
        if not hasattr(self, "action_masks"):
            RolloutBuffer.reset(self)
            self.mask_dims, self.action_masks = ACTIONS, np.ones((*steps, ACTIONS), np.bool_)
        for name in ("observations", "actions", "action_masks"):
            setattr(self, name, getattr(self, name).reshape(*steps, -1))
        for name in ("values", "log_probs", "advantages", "returns"):
            setattr(self, name, getattr(self, name).reshape(steps))
        self.pos, self.full, self.generator_ready = 0, False, False

    @staticmethod
    def swap_and_flatten(arr: Array) -> Array:
        """Samples are drawn at random, so their order does not matter."""
        return arr.reshape(arr.shape[0] * arr.shape[1], -1)

    def to_torch(self, array: Array, copy: bool = False) -> Tensor:
        """A minibatch is a copy already."""
        return super().to_torch(array, copy)
