"""95% intervals and tests for win rates, their differences, and means."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from easthaven_env.kernels import Array

Interval = tuple[float, float]

Z = NormalDist().inv_cdf(0.975)


class PairedDifference(NamedTuple):
    """How much more often the first player won than the second, on the same deals."""

    difference: float
    interval: Interval
    p_value: float
    only_first: int | None = None  # the deals that it alone won; None for groups
    only_second: int | None = None


def wilson_interval(successes: float, trials: float) -> Interval:
    """Wilson's score interval. With no trials it is all of 0..1."""
    if not 0 <= successes <= trials:
        raise ValueError(f"cannot have {successes} successes in {trials} trials")
    if trials == 0:
        return 0.0, 1.0
    centre = (successes + Z**2 / 2) / (trials + Z**2)
    reach = Z * math.sqrt(successes * (trials - successes) / trials + Z**2 / 4) / (trials + Z**2)
    return (
        0.0 if successes == 0 else centre - reach,
        1.0 if successes == trials else centre + reach,
    )


def mixed_interval(successes: Array, trials: Array, shares: Array) -> Interval:
    """For a weighted mean of independent rates, whose shares sum to 1.

    The distances to the ends of their Wilson intervals add as squares, as in Newcombe's interval.
    """
    rates, ends = successes / trials, np.array([*map(wilson_interval, successes, trials)])
    below, above = np.linalg.norm(shares * (ends.T - rates), axis=1).tolist()
    mean = float(np.sum(shares * successes / trials))
    return max(0.0, mean - below), min(1.0, mean + above)


def win_rate(won: Array) -> dict[str, Any]:
    wins, games = int(won.sum()), len(won)
    interval = [*wilson_interval(wins, games)]
    return {"wins": wins, "games": games, "win_rate": wins / games, "interval": interval}


def ceiling_interval(solved: int, undecided: int, deals: int) -> Interval:
    """From the lower bound if no undecided deal can be won, to the upper bound if all can."""
    return wilson_interval(solved, deals)[0], wilson_interval(solved + undecided, deals)[1]


def share_of_ceiling(wins: int, solved: int, undecided: int) -> tuple[float | None, Interval]:
    """Wins as a share of the ceiling's upper end, which is None if every deal is impossible.

    Every win falls on a deal not proven impossible, so the share is a win rate on those deals.
    """
    open_deals = solved + undecided
    return wins / open_deals if open_deals else None, wilson_interval(wins, open_deals)


def paired_difference(first_won: ArrayLike, second_won: ArrayLike) -> PairedDifference:
    """Takes one truth value a deal from each player. The p-value is McNemar's exact test's.

    The interval is Agresti and Min's (Statistics in Medicine 24, 2005): Wald's, with half a deal
    added to each of the four outcomes, so that it holds where the players rarely differ.
    """
    first, second = np.asarray(first_won, bool), np.asarray(second_won, bool)
    if first.ndim != 1 or first.shape != second.shape or not first.size:
        raise ValueError("a paired difference needs one result a deal from both players")
    only_first, only_second = int(np.sum(first & ~second)), int(np.sum(second & ~first))
    centre, error = _padded_mean(first.astype(float) - second)
    return PairedDifference(
        difference=(only_first - only_second) / first.size,
        interval=(max(-1.0, centre - Z * error), min(1.0, centre + Z * error)),
        p_value=_sign_test(only_first, only_second),
        only_first=only_first,
        only_second=only_second,
    )


def mean_interval(values: ArrayLike, within: Interval = (-math.inf, math.inf)) -> Interval:
    """Student's interval for the mean of independent values, cut to what the mean can be.

    One value shows no spread, so its interval is all of `within`.
    """
    from scipy.special import stdtrit

    sample = np.asarray(values, float)
    if sample.size < 2:
        return within
    reach = stdtrit(sample.size - 1, 0.975) * sample.std(ddof=1) / math.sqrt(sample.size)
    low, high = np.clip([sample.mean() - reach, sample.mean() + reach], *within).tolist()
    return low, high


def _padded_mean(differences: Array) -> tuple[float, float]:
    """The mean and its standard error, after Agresti and Min's two deals have been added."""
    deals = len(differences) + 2
    mean, mean_square = float(differences.sum()) / deals, (np.sum(differences**2) + 1) / deals
    return mean, math.sqrt((mean_square - mean**2) / deals)


def _sign_test(heads: int, tails: int) -> float:
    """How often a fair coin gives a split at least this uneven."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(heads, tails), heads + tails, 0.5)))


def group_interval(won: Array) -> Interval:
    """A 95% interval for the method's mean win rate. `won` is runs by deals.

    Two things vary, and add as squares. The deals' part is that of a single player whose result on
    a deal is the runs' mean. The seeds' part is the spread between the runs' win rates, less what
    the deals' luck explains, with Student's t because seeds are few.
    """
    by_deal = won.mean(axis=0)
    rate, variance = float(by_deal.mean()), float(by_deal.var())
    # Wilson's interval, for as many single games as would be this exact. It holds near 0 and 1.
    games = len(by_deal) * (rate * (1 - rate) / variance if variance > 1e-12 else 1)
    low, high = wilson_interval(rate * games, games)
    seeds = seeds_reach(won, 0.05)
    below, above = math.hypot(rate - low, seeds), math.hypot(high - rate, seeds)
    return max(0.0, rate - below), min(1.0, rate + above)


def group_difference(first: Array, second: Array) -> PairedDifference:
    """Paired by deal, and not by seed. The p-value is the level whose interval just reaches 0."""
    from scipy.optimize import brentq
    from scipy.special import ndtri

    by_deal = first.mean(axis=0) - second.mean(axis=0)
    difference, (_, deals_error) = float(by_deal.mean()), _padded_mean(by_deal)

    def reach(level: float) -> float:
        seeds = (seeds_reach(won, level) for won in (first, second))
        return math.hypot(ndtri(level / 2) * deals_error, *seeds)

    least, p_value = 1e-12, 1.0
    if reach(least) <= abs(difference):
        p_value = least
    elif abs(difference) > 1e-12:
        p_value = brentq(lambda level: reach(level) - abs(difference), least, 1)
    interval = max(-1.0, difference - reach(0.05)), min(1.0, difference + reach(0.05))
    return PairedDifference(difference, interval, float(p_value))


def seeds_reach(won: Array, level: float) -> float:
    """What the spread between runs adds to either side of an interval."""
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
