"""Keeping an agent out of cycles."""

from easthaven_env import Move, View


class Trail:
    """The positions met since the last new card. Earlier ones can never come back.

    It needs no reset: it notices another game, and a game that was taken back, by itself.
    """

    def __init__(self) -> None:
        self._unseen = 0
        self._keys: dict[int, None] = {}  # a set that keeps its order

    def new_moves(self, view: View) -> list[Move]:
        """Note the position, and return the legal moves that lead to none met before."""
        self.visit(view)
        return [move for move in view.moves() if move.key not in self._keys]

    def visit(self, view: View) -> None:
        unseen, key = view.stock + sum(view.face_down), view.key
        if unseen != self._unseen:
            self._unseen = unseen
            self._keys.clear()
        while key in self._keys:
            self._keys.popitem()
        self._keys[key] = None
