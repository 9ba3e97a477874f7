"""Intervals for a method that was trained several times, whose runs all played the same deals.

Two things vary: the deals, and the seeds. The deals' part is that of a single player whose result
on a deal is the runs' mean. The seeds' part is the spread between the runs' win rates, less what
the deals' luck explains, with Student's t because seeds are few. The two add as squares.
"""

import math
from typing import NamedTuple

import numpy as np

from easthaven_env.kernels import Array
from easthaven_evaluation.statistics import Interval, wilson_interval


class GroupDifference(NamedTuple):
    difference: float
    interval: Interval
    p_value: float


def group_interval(won: Array) -> Interval:
    """A 95% interval for the method's mean win rate. `won` is runs by deals."""
    by_deal = won.mean(axis=0)
    rate, variance = float(by_deal.mean()), float(by_deal.var())
    # Wilson's interval, for as many single games as would be this exact. It holds near 0 and 1.
    games = len(by_deal) * (rate * (1 - rate) / variance if variance > 1e-12 else 1)
    low, high = wilson_interval(rate * games, games)
    seeds = _seeds_reach(won, 0.05)
    below, above = math.hypot(rate - low, seeds), math.hypot(high - rate, seeds)
    return max(0.0, rate - below), min(1.0, rate + above)


def group_difference(first: Array, second: Array) -> GroupDifference:
    """Paired by deal, and not by seed. The p-value is the level whose interval just reaches 0."""
    from scipy.optimize import brentq
    from scipy.special import ndtri

    by_deal = first.mean(axis=0) - second.mean(axis=0)
    difference, padded_deals = float(by_deal.mean()), len(by_deal) + 2
    # Padded as in `paired_difference`, so that it holds where the two rarely differ.
    mean_square, centre = (np.sum(by_deal**2) + 1) / padded_deals, by_deal.sum() / padded_deals
    deals_error = math.sqrt((mean_square - centre**2) / padded_deals)

    def reach(level: float) -> float:
        seeds = (_seeds_reach(won, level) for won in (first, second))
        return math.hypot(ndtri(level / 2) * deals_error, *seeds)

    least, p_value = 1e-12, 1.0
    if reach(least) <= abs(difference):
        p_value = least
    elif abs(difference) > 1e-12:
        p_value = brentq(lambda level: reach(level) - abs(difference), least, 1)
    interval = max(-1.0, difference - reach(0.05)), min(1.0, difference + reach(0.05))
    return GroupDifference(difference, interval, float(p_value))


def _seeds_reach(won: Array, level: float) -> float:
    from scipy.special import stdtrit

    runs, deals = won.shape
    if runs < 2:
        return 0.0
    by_run = won.mean(axis=1)
    residuals = won - by_run[:, None] - won.mean(axis=0) + by_run.mean()
    luck = np.sum(residuals**2) / ((runs - 1) * max(deals - 1, 1)) / deals
    return -float(stdtrit(runs - 1, level / 2)) * math.sqrt(
        max(by_run.var(ddof=1) - luck, 0) / runs
    )
