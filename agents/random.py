"""The floor: a player with no idea."""

from random import Random

from easthaven_agents.trail import Trail
from easthaven_env import View


class RandomAgent:
    """Uniform among the moves that do not return to a position met before."""

    def __init__(self) -> None:
        self.reset(seed=0)

    def reset(self, seed: int | None = None) -> None:
        self._trail = Trail()
        if seed is not None:
            self._rng = Random(int(seed))

    def act(self, view: View) -> int | None:
        moves = self._trail.new_moves(view)
        return self._rng.choice(moves).action if moves else None
