"""The heuristic with an unsteady judgement, which plays a deal in many plausible ways."""

import numpy as np

from easthaven_agents.heuristic import HeuristicAgent
from easthaven_env import Views


class WaveringAgent(HeuristicAgent):
    """Picks each move with odds of `exp(points / temperature)`, so it seldom picks a bad one."""

    def __init__(self, temperature: float) -> None:
        super().__init__()
        self.temperature = temperature

    def _points(self, views: Views, habits: dict[str, bool]) -> np.ndarray:
        gumbel = -np.log(-np.log(views.moves().random().clip(1e-300)))
        return super()._points(views, habits) + self.temperature * gumbel
