"""The figures of an analysis, from its judged games."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from easthaven_env.kernels import Array
from easthaven_evaluation.analysis.analyst import Judged
from easthaven_evaluation.analysis.kinds import KINDS
from easthaven_evaluation.luck import without_luck
from easthaven_evaluation.statistics import wilson_interval
from easthaven_evaluation.tables import Summary

_ANY_POINTS = [-100.0, 100.0]  # the interval from a single game


def summarise(games: Sequence[Judged], opening_luck: Array) -> Summary:
    won = np.array([game.won for game in games], float)
    luck = opening_luck + [game.luck for game in games]
    points = np.array([game.points for game in games])
    counts = np.sum([game.counts for game in games], axis=0)
    kinds = [
        {"kind": kind, "meaning": meaning, "decisions": int(count), **_mean_points(points[:, at])}
        for at, ((kind, meaning), count) in enumerate(zip(KINDS.items(), counts, strict=True))
        if count
    ]
    rounds = [
        {"round": dealt, **_mean_points(points[:, :, dealt])} for dealt in range(points.shape[2])
    ]
    total = _mean_points(points)
    return {
        "wins": int(won.sum()),
        "win_rate": float(won.mean()),
        "interval": [*wilson_interval(won.sum(), len(won))],
        **_adjusted(won, luck),
        "luck": float(luck.mean()),
        "decisions": sum(game.decisions for game in games),
        "points_lost": total["points"],
        "points_interval": total["interval"],
        "kinds": sorted(kinds, key=lambda kind: -kind["points"]),
        "rounds": rounds,
    }


def _adjusted(won: Array, luck: Array) -> dict[str, Any]:
    values = without_luck(won, luck)
    # With few games, or with no wins, their spread alone would promise too much.
    reach = math.hypot(_reach(values), 3 / len(won))
    low, rate, high = np.clip(values.mean() + np.array([-reach, 0, reach]), 0, 1).tolist()
    return {
        "adjusted_win_rate": rate,
        "adjusted_interval": [low, high],
        "variance_ratio": float(values.var() / won.var()) if won.var() else None,
    }


def _mean_points(points: Array) -> dict[str, Any]:
    """From each game's points. Games are independent, though the decisions of one are not."""
    totals = points.reshape(len(points), -1).sum(axis=1)
    mean, reach = float(totals.mean()), _reach(totals)
    interval = [mean - reach, mean + reach] if len(totals) > 1 else _ANY_POINTS
    return {"points": mean, "interval": interval}


def _reach(values: Array) -> float:
    """Half of Student's 95% interval, since a person may have played only a few games."""
    from scipy.special import stdtrit

    if len(values) < 2:
        return math.inf
    return float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values)))
