"""The heuristic with an unsteady judgement, which plays a deal in many plausible ways."""

import numpy as np

from easthaven_agents import heuristic
from easthaven_env import Views


class WaveringAgent(heuristic.HeuristicAgent):
    """Picks each move with odds of `exp(points / temperature)`, so it seldom picks a bad one."""

    def __init__(self, temperature: float) -> None:
        super().__init__()
        self.temperature = temperature

    def _best_moves(self, views: Views) -> np.ndarray:
        moves, habits = views.moves(), heuristic.usual_habits(views.rules)
        scores = heuristic._points_for(views, heuristic.usual_points(views.rules), habits)
        gumbel = -np.log(-np.log(moves.random().clip(1e-300)))
        objections = heuristic._objections(views, habits)
        scores += self.temperature * gumbel + heuristic.LAST_RESORT * objections
        scores[moves.to_foundation & moves.is_spare & (objections == 0)] = heuristic.AT_ONCE
        scores[heuristic.is_futile(views, heuristic.PATIENCE)] = heuristic.NEVER
        return moves.best(scores)
