"""A beginner, who takes whatever looks like progress."""

from easthaven_agents.trail import Trail
from easthaven_env import Move, View


class GreedyAgent:
    """To a foundation, else turn a card, else deal. Failing those, any move to a new position."""

    def __init__(self) -> None:
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        self._trail = Trail()

    def act(self, view: View) -> int | None:
        moves = [move for move in self._trail.new_moves(view) if not _is_idle(move)]
        return max(moves, key=_appeal).action if moves else None


def _appeal(move: Move) -> tuple[bool, ...]:
    return move.to_foundation, move.turns_card, move.deals


def _is_idle(move: Move) -> bool:
    """A take-back, or a whole column into an empty one."""
    if move.target is None:
        return False
    return move.source is None or (move.empties_column and move.covers is None)
