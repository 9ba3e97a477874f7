"""Lines: following them from a view with no deal, and telling which really differ.

A *line* is the actions up to the one that shows a new card. It stops short of that if the game is
won or given up.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from easthaven_agents.engine.search import NODE
from easthaven_env import DEAL, Move, View
from easthaven_env.kernels import (
    BASE,
    CARDS,
    COLUMNS,
    HOME,
    MAX_ACTIONS,
    NO_COLUMN,
    PARENTS,
    Array,
    Record,
    move,
    position_of,
)

Z = NormalDist().inv_cdf(0.975)
ANY_ORDER = np.random.default_rng(0)  # for games whose play does not depend on the shuffle
_LOOSE = 255  # in place of what a card lies on


@dataclass(frozen=True)
class Line:
    """The moves from a position up to the next new card, or to the end of the game.

    Attributes:
        actions: as `Game.play` takes them.
        moves: the same in words.
        chance: of a win from 0 to 1, if the planner plays on afterwards.
        interval: the chance's 95% interval.
    """

    actions: list[int]
    moves: list[str]
    chance: float
    interval: tuple[float, float]

    @classmethod
    def of(cls, view: View, actions: Sequence[int], chance: float, error: float) -> "Line":
        """`error` is the chance's standard error."""
        moves = follow(view, actions)[1]
        words = [f"{move}, turning a card" if move.turns_card else str(move) for move in moves]
        low, chance, high = np.clip([chance - Z * error, chance, chance + Z * error], 0, 1).tolist()
        return cls([*actions], words, chance, (low, high))

    def to_dict(self) -> dict[str, Any]:
        """Its fields as plain values, for JSON."""
        return vars(self) | {"interval": list(self.interval)}


class Plan(NamedTuple):
    actions: dict[int, int]  # for each `View.key` on the way, but for some of the safe moves
    chance: float


NO_PLAN = Plan({}, 0.0)


def standard_error(values: Array) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values))


def line_by(choose: Callable[[View], int | None], view: View) -> list[int]:
    game = view.sample_game(ANY_ORDER)
    while not game.over and game.view().unseen == view.unseen and len(game.actions) < MAX_ACTIONS:
        if (action := choose(game.view())) is None:
            break
        game.play(action)
    return [*game.actions]


def follow(view: View, line: Sequence[int]) -> tuple[list[View], list[Move]]:
    """The views along a line, up to the last before a new card, and the moves made in them."""
    game, views, moves = view.sample_game(ANY_ORDER), [view], []
    for action in line:
        game.play(action)
        moves.append(next(each for each in views[-1].moves() if each.action == action))
        if moves[-1].deals or moves[-1].turns_card:
            break
        views.append(game.view())
    return views, moves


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


def firsts_of_their_kind(view: View, afterstates: Array) -> Array:
    """The places of the afterstates that really differ from all before them.

    A deal is told by which cards are home or lie where they do not build. What is put off until
    after a turn can still be done, so a turn is told only by its column and by where the card that
    lay there has gone.
    """
    places = afterstates["position"]["beneath"].astype(np.int64)
    face_down = np.zeros(_LOOSE, np.int64)
    face_down[BASE : BASE + COLUMNS] = view.face_down
    on_table = (places >= BASE) & (places < HOME) & (face_down[places] == 0)
    builds = (places < BASE) & (PARENTS[np.arange(CARDS)] >> places & 1 == 1)
    gists = np.where(builds | on_table, _LOOSE, places)

    (turns,) = np.nonzero(afterstates["turning"] != NO_COLUMN)
    columns = afterstates["turning"][turns]
    lifted = np.array([cards[0] if cards else 0 for cards in view.columns])[columns]
    gists[turns] = 0
    gists[turns, 0] = columns
    gists[turns, 1] = on_table[turns, lifted] + 2 * (places[turns, lifted] == HOME)
    return np.sort(np.unique(gists.astype(np.uint8), axis=0, return_index=True)[1])
