"""95% intervals and tests for counts of won games."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

Interval = tuple[float, float]

Z = NormalDist().inv_cdf(0.975)


class PairedDifference(NamedTuple):
    """How much more often the first player won than the second, on the same deals."""

    difference: float
    interval: Interval
    p_value: float
    only_first: int
    only_second: int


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
    padded_deals = first.size + 2
    centre = (only_first - only_second) / padded_deals
    variance = ((only_first + only_second + 1) / padded_deals - centre**2) / padded_deals
    reach = Z * math.sqrt(variance)
    return PairedDifference(
        difference=(only_first - only_second) / first.size,
        interval=(max(-1.0, centre - reach), min(1.0, centre + reach)),
        p_value=_sign_test(only_first, only_second),
        only_first=only_first,
        only_second=only_second,
    )


def mean_interval(values: ArrayLike) -> Interval | None:
    """The normal approximation for a mean, or None where one value shows no spread."""
    sample = np.asarray(values)
    if sample.size < 2:
        return None
    mean, reach = float(sample.mean()), Z * float(sample.std(ddof=1)) / math.sqrt(sample.size)
    return mean - reach, mean + reach


def _sign_test(heads: int, tails: int) -> float:
    """How often a fair coin gives a split at least this uneven."""
    tosses, fewer = heads + tails, min(heads, tails)
    log_scale = math.lgamma(tosses + 1) - tosses * math.log(2)
    tail = math.fsum(
        math.exp(log_scale - math.lgamma(count + 1) - math.lgamma(tosses - count + 1))
        for count in range(fewer + 1)
    )
    return min(1.0, 2 * tail)
