"""A line with its chance of a win, and the quick estimate of that chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from easthaven_agents.appraisal import Appraiser, moves_of, reaches_card
from easthaven_env import View, solve
from easthaven_env.internal import every_game
from easthaven_env.kernels import Array
from easthaven_evaluation.statistics import Interval, Z

# How far quick rollouts may stray from the planner's own, as a standard error at an even chance.
MODEL_ERROR = 0.02
FEW_UNSEEN = 2  # after a turn the last of them is known, so the solver plays fair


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
    interval: Interval

    @classmethod
    def of(cls, view: View, actions: Sequence[int], chance: float, error: float) -> "Line":
        """`error` is the chance's standard error."""
        moves = moves_of(view, actions)[1]
        words = [f"{move}, turning a card" if move.turns_card else str(move) for move in moves]
        low, chance, high = np.clip([chance - Z * error, chance, chance + Z * error], 0, 1).tolist()
        return cls([*actions], words, chance, (low, high))

    @classmethod
    def estimated(cls, view: View, actions: Sequence[int], values: Array) -> "Line":
        """From its `quick_values`."""
        return cls.of(view, actions, float(values.mean()), quick_error(view, values))

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"interval": list(self.interval)}


def is_exact(view: View) -> bool:
    return len(view.unseen) <= FEW_UNSEEN


def quick_values(
    appraiser: Appraiser,
    view: View,
    line: Sequence[int],
    count: int,
    rounds: int = 1,
    seed: int = 0,
) -> Array:
    """Values whose mean is the line's chance. Those of two lines from one view are paired.

    One stock round is enough to tell lines apart, and has far less noise than all of them.
    """
    if is_exact(view):
        return np.full(count, _exact_chance(view, line))
    if not reaches_card(view, line):
        return np.zeros(count)
    return appraiser.roll_out(view, line, count, rounds, seed)


def quick_error(view: View, values: Array) -> float:
    chance = min(max(float(values.mean()), 0), 1)
    model = 0 if is_exact(view) else MODEL_ERROR * 2 * math.sqrt(chance * (1 - chance))
    return math.hypot(standard_error(values), model)


def standard_error(values: Array) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values))


def _exact_chance(view: View, line: Sequence[int]) -> float:
    wins = []
    for game in every_game(view):
        for action in line:
            game.play(action)
        goes_on = game.view().unseen != view.unseen
        wins.append(game.won or (goes_on and solve(game).verdict == "solved"))
    return sum(wins) / len(wins)
