"""A beginner, who takes whatever looks like progress."""

from easthaven_agents.trail import PATIENCE, Trail, is_idle
from easthaven_env import Move, View


class GreedyAgent:
    """To a foundation, else turn a card, else deal. Failing those, any move to a new position."""

    def __init__(self) -> None:
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        self._trail = Trail(PATIENCE)

    def act(self, view: View) -> int | None:
        moves = [move for move in self._trail.new_moves(view) if not is_idle(move)]
        return max(moves, key=_appeal).action if moves else None


def _appeal(move: Move) -> tuple[bool, ...]:
    return move.to_foundation, move.turns_card, move.deals
