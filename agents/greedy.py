"""A beginner, who takes whatever looks like progress."""

import numpy as np

from easthaven_agents.heuristic import is_futile
from easthaven_agents.protocol import BatchAgent
from easthaven_env import Views
from easthaven_env.kernels import Array

PATIENCE = 30  # idle moves in a row


class GreedyAgent(BatchAgent):
    """To a foundation, else turn a card, else deal. Failing those, any move to a new position."""

    def act_batch(self, views: Views) -> Array:
        moves = views.moves()
        appeal = 4 * moves.to_foundation + 2 * moves.turns_card + moves.deals
        return moves.best(np.where(is_futile(views, PATIENCE), -np.inf, appeal))
