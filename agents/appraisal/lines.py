"""Following a line from a view, with no deal.

A *line* is the actions up to the one that shows a new card. It stops short of that if the game is
won or given up.
"""

from collections.abc import Callable, Sequence

import numpy as np

from easthaven_agents.planner import NODE
from easthaven_env import Game, Move, View
from easthaven_env.internal import MAX_ACTIONS
from easthaven_env.kernels import DEAL, NO_COLUMN, Record, move, position_of

_ANY_ORDER = np.random.default_rng(0)  # no move up to the next new card depends on it


def line_by(choose: Callable[[View], int | None], view: View) -> list[int]:
    game = view.sample_game(_ANY_ORDER)
    while not (game.over or shows_card(view, game)) and len(game.actions) < MAX_ACTIONS:
        if (action := choose(game.view())) is None:
            break
        game.play(action)
    return [*game.actions]


def moves_of(view: View, line: Sequence[int]) -> tuple[list[View], list[Move]]:
    """The views along a line, up to the last before a new card, and its moves."""
    game, views, moves = view.sample_game(_ANY_ORDER), [view], []
    for action in line:
        moves.append(next(each for each in game.view().moves() if each.action == action))
        game.play(action)
        views.append(game.view())
    return views[: len(views) - shows_card(view, game)], moves


def afterstate_of(view: View, line: Sequence[int]) -> Record:
    """The position in which the line's new cards are about to be shown, as a search holds it."""
    node = np.zeros(1, NODE)[0]
    node["position"], node["turning"] = position_of(view), NO_COLUMN
    for action in line:
        if action != DEAL:
            node["turning"] = move(node["position"], action)
    return node


def reaches_card(view: View, line: Sequence[int]) -> bool:
    return DEAL in line or bool(afterstate_of(view, line)["turning"] != NO_COLUMN)


def shows_card(view: View, game: Game) -> bool:
    """Whether a game has shown a new card since the view."""
    now = game.view()
    return now.face_down != view.face_down or now.stock != view.stock
