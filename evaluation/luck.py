"""The luck of played games, and a win rate without it: a control variate, in statistics' words."""

import math
from collections.abc import Sequence

import numpy as np

from easthaven_agents import Engine
from easthaven_env import Games, Views
from easthaven_env.kernels import Array
from easthaven_evaluation.statistics import mean_interval, seeds_reach

FIRST_OTHER_DEAL = 10**12  # the average opening is taken from here on, where nobody plays
OPENINGS_A_GAME, FEWEST_OPENINGS, MOST_OPENINGS = 20, 2000, 200_000
AVERAGE_REACH = 0.0005  # half of the 95% interval of the average of MOST_OPENINGS
PRIOR = 1.0  # the luck's weight starts at 1, as firmly as the squared luck of some eight games


def luck_along(engine: Engine, games: Games, lines: Sequence[Sequence[int]]) -> Array:
    """Play each game's actions. Returns a row for each game, with the luck of each action."""
    actions = np.full((len(lines), max(map(len, lines), default=0)), -1)
    for row, line in zip(actions, lines, strict=True):
        row[: len(line)] = line
    luck, after = np.zeros(actions.shape), games.views()
    for step, column in enumerate(actions.T):
        games.play(column)
        before, after = after, games.views()
        luck[:, step] = engine.luck(before, column, after)
    return luck


def average_opening(engine: Engine, games: int) -> float:
    """The chance that an opening gives, closely enough for a run of so many games."""
    count = min(max(OPENINGS_A_GAME * games, FEWEST_OPENINGS), MOST_OPENINGS)
    others = Games(range(FIRST_OTHER_DEAL, FIRST_OTHER_DEAL + count), engine.rules)
    return float(engine.values(others.views()).mean())


def opening_luck(engine: Engine, openings: Views) -> Array:
    """How much better than the average each deal's seven face-up cards look."""
    return engine.values(openings) - average_opening(engine, len(openings))


def without_luck(won: Array, luck: Array) -> Array:
    """Each result, less as much of its luck as the player makes use of.

    A weak player wastes good cards, so the whole of the planner's luck would add noise. A game's
    weight is fitted to the other games alone, which leaves what is subtracted zero on average.
    """
    others_rate = (won.sum() - won) / max(len(won) - 1, 1)
    products = (luck @ won - luck * won) - others_rate * (luck.sum() - luck)
    weights = (products + PRIOR) / (luck @ luck - luck**2 + PRIOR)
    return won - np.clip(weights, 0, 2) * luck


def adjusted_mean(first: Array, second: Array | None = None) -> tuple[float, list[float]]:
    """A win rate or, with `second`, a paired difference, and its 95% interval.

    Each holds results `without_luck`, as runs by deals. With few games, or with no wins, their
    spread alone would promise too much, so three games' worth is added to it.
    """
    sides = [first] if second is None else [first, -second]
    by_deal = np.sum([side.mean(axis=0) for side in sides], axis=0)
    reach = math.hypot(
        mean_interval(by_deal)[1] - by_deal.mean(),
        3 / len(by_deal),
        AVERAGE_REACH if second is None else 0,  # it cancels in a difference
        *(seeds_reach(side, 0.05) for side in sides),
    )
    ends = by_deal.mean() + np.array([-reach, 0, reach])
    low, mean, high = ends.clip(0 if second is None else -1, 1).tolist()
    return mean, [low, high]
