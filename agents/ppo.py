"""The shipped PPO policy: one forward pass a move, and no search."""

import numpy as np

from easthaven_agents.policy import PolicyAgent
from easthaven_agents.shipped import shipped_model
from easthaven_agents.trail import is_obvious
from easthaven_env import Rules, View
from easthaven_env.kernels import Array

PATIENCE = 60  # choices in a row that show no card and bring no more home


class PPOAgent(PolicyAgent):
    """In a lost game a policy would shuffle runs about until the step cap. So once its patience
    is spent, this one only deals, turns a card or plays one home, and otherwise resigns.
    """

    def __init__(self, rules: Rules | str = "standard") -> None:
        super().__init__(shipped_model("ppo", rules, ".onnx"))
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        self._unseen = self._most_home = self._idle = 0

    def _candidates(self, view: View, mask: Array) -> Array:
        unseen, home = view.stock + sum(view.face_down), sum(view.foundations)
        self._idle += 1
        if unseen != self._unseen or home > self._most_home:
            self._unseen, self._most_home, self._idle = unseen, home, 0
        if self._idle < PATIENCE:
            return np.flatnonzero(mask)
        return np.array([m.action for m in view.moves() if is_obvious(m) and mask[m.action]])
