"""The floor: a player with no idea."""

from easthaven_agents.protocol import BatchAgent
from easthaven_env import Views
from easthaven_env.kernels import Array


class RandomAgent(BatchAgent):
    """Uniform among the moves that do not return to a position met before."""

    def act_batch(self, views: Views) -> Array:
        moves = views.moves()
        return moves.best(moves.random())
