"""Exact play, once a player can tell where every card is."""

import numpy as np

from easthaven_env import Game, View, solve
from easthaven_env.kernels import Position, cards_unseen, compiled

_ANY_ORDER = np.random.default_rng(0)  # it only ever shuffles one card, or none


@compiled
def is_endgame(position: Position) -> bool:
    """The last unseen card is known: it is the one that is missing."""
    return cards_unseen(position) <= 1


def known_game(view: View) -> Game:
    """The one game that an endgame's view can be. It is made from the view alone."""
    return view.sample_game(_ANY_ORDER)


def solve_endgame(view: View, budget: int) -> dict[int, int]:
    """The action for each `View.key` on a winning line; none if the solver finds no such line."""
    game, plan = known_game(view), {}
    for action in solve(game, budget).actions:
        plan[game.view().key] = action
        game.play(action)
    return plan
