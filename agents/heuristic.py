"""The habits of a good player, with no search."""

from easthaven_agents.trail import Trail
from easthaven_env import Move, View, is_red, rank


class HeuristicAgent:
    """Scores each legal move by itself, and plays the best."""

    def __init__(self) -> None:
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        self._trail = Trail()

    def act(self, view: View) -> int | None:
        best = max(self._trail.new_moves(view), key=lambda move: _score(view, move), default=None)
        return None if best is None or _score(view, best) < 0 else best.action


def _score(view: View, move: Move) -> int:
    if move.card is None:
        return 1
    if move.to_foundation:
        return 50
    if move.source is None:
        return -1
    if move.turns_card:
        return 40 + view.face_down[move.source] - 10 * (move.covers is None)
    if move.uncovers is None:
        return -1 if move.covers is None else 30
    if rank(move.uncovers) == view.foundations[move.uncovers // 13] + 1:
        return 25
    if rank(move.uncovers) == rank(move.card) + 1 and is_red(move.uncovers) != is_red(move.card):
        return -1
    return 10 if move.covers is None else 20
