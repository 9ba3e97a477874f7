"""Keeping an agent out of cycles."""

from typing import NamedTuple

from easthaven_env import Move, View, Views
from easthaven_env.checks import whole_number
from easthaven_env.kernels import batch_of_one


class _Progress(NamedTuple):
    most_home: int
    moves_since: int


class Trail:
    """The positions met since the last new card. Earlier ones can never come back.

    It needs no reset: it notices another game, and a game that was taken back, by itself.

    Args:
        patience: after this many moves in a row that show no card and bring no more cards home,
            only a deal, a turn or a foundation move counts as new. None sets no limit.
    """

    def __init__(self, patience: int | None = None) -> None:
        self._patience = None if patience is None else whole_number(patience, "patience")
        self._unseen = 0
        self._met: dict[int, _Progress] = {}  # by key, in the order met

    def new_moves(self, view: View) -> list[Move]:
        """Note the position, and return the legal moves that lead to none met before."""
        self.visit(view)
        moves = [move for move in view.moves() if move.key not in self._met]
        if self._patience is None or self._met[view.key].moves_since < self._patience:
            return moves
        return [move for move in moves if move.deals or move.to_foundation or move.turns_card]

    def visit(self, view: View) -> None:
        """Note the position. Back at one met before, forget those that followed it."""
        unseen, key = view.stock + sum(view.face_down), view.key
        if unseen != self._unseen:
            self._unseen = unseen
            self._met.clear()
        while key in self._met:
            self._met.popitem()
        home, last = sum(view.foundations), next(reversed(self._met.values()), None)
        if last is None or home > last.most_home:
            self._met[key] = _Progress(home, 0)
        else:
            self._met[key] = _Progress(last.most_home, last.moves_since + 1)


def batch_along(trail: Trail, view: View, seed: int, steps: int) -> Views:
    """Note the position, and return it as a batch of one that knows the trail."""
    trail.visit(view)
    return batch_of_one(view, trail._met, trail._met[view.key].moves_since, seed, steps)
