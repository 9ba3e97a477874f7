"""What each decision of a game cost, against the line that the planner would have played."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from easthaven_agents import Engine
from easthaven_agents.engine import afterstate_of, follow, reaches_card
from easthaven_env import View
from easthaven_env.kernels import ROUNDS, Array
from easthaven_evaluation.analysis.games import Course, Stretch
from easthaven_evaluation.analysis.kinds import KINDS, kind_of
from easthaven_evaluation.statistics import Interval, mean_interval

ROLLOUTS = 64  # for each line, unless there are many games to average over
LEAST_MISTAKE = 2  # points; smaller losses count in the sums, but a review does not mark them
_LINES_KEPT = 4096  # since many players may meet the same opening

# What is kept of one game.
TALLY = np.dtype(
    [
        ("won", np.bool_),
        ("undos", np.int64),
        ("restarts", np.int64),
        ("decisions", np.int64),
        ("counts", np.int64, len(KINDS)),  # of the decisions that were not the planner's
        ("kinds", np.float64, len(KINDS)),  # points lost
        ("rounds", np.float64, ROUNDS + 1),  # the same, by the number of rounds dealt
    ]
)


class Decision(NamedTuple):
    """A stretch that does not come to the same as the planner's line.

    Attributes:
        chance: of a win after the planner's line.
        points: the hundredths of a game lost against that line; below 0 if it did better.
    """

    stretch: Stretch
    planners: list[int]
    chance: float
    points: float
    interval: Interval
    kind: str


class Judge:
    """Its engine is shown views and lines, and never a deal."""

    def __init__(self, engine: Engine, rollouts: int = ROLLOUTS) -> None:
        self.engine, self.rollouts = engine, rollouts
        self._best_line = lru_cache(_LINES_KEPT)(engine.best_line)

    def decisions(self, course: Course) -> list[Decision]:
        return [*filter(None, map(self._against_planner, course.stretches))]

    def review(self, course: Course) -> dict[str, Any]:
        """The chance of a win along the moves that stand, in plain values.

        A decision takes it from `before` to `after`, and its new cards on to `then`, where the next
        begins. So the opening's `chance`, less the `points`, plus the `luck`, is the result.
        """
        decisions = self.decisions(course)
        by_stretch = {decision.stretch: decision for decision in decisions}
        told: list[dict[str, Any]] = []
        chance = float(course.game.won)
        for stretch in reversed(course.kept):
            step, view, line = stretch
            decision, then = by_stretch.pop(stretch, None), chance
            chance = decision.chance if decision else float(self._values(view, line).mean())
            chance, points = min(max(chance, 0), 1), decision.points if decision else 0.0
            fall = {"before": chance, "after": chance - points / 100, "then": then}
            told.insert(0, {"step": step, "end": step + len(line), **fall})
            if decision and decision.interval[0] > 0 and points >= LEAST_MISTAKE:
                told[0] |= self._mistake(decision)
        return {
            "chance": chance if told else None,
            "points": 100 * sum(each["before"] - each["after"] for each in told),
            "luck": 100 * sum(each["then"] - each["after"] for each in told),
            "taken_back": sum(decision.points for decision in by_stretch.values()),
            "decisions": told,
            "tally": tally(course, decisions),
        }

    def _against_planner(self, stretch: Stretch) -> Decision | None:
        """The planner has chosen its line before either is valued.

        The best of many noisy values would be too high, and would charge even a perfect player.
        """
        _, view, line = stretch
        other = self._best_line(view)
        if _come_to_the_same(view, line, other):
            return None
        own, others = self._values(view, line), self._values(view, other)
        kind = kind_of(self.engine, view, line, other)
        return Decision(stretch, other, float(others.mean()), *points_between(others, own), kind)

    def _mistake(self, decision: Decision) -> dict[str, Any]:
        """The move after which the planner could not make good half of the loss, and what it would
        have played instead. The first move that differs from the planner's is often harmless.
        """
        step, view, line = decision.stretch
        views = follow(view, line)[0]

        @cache
        def mended(at: int) -> tuple[list[int], float]:
            better = [*line[:at], *self._best_line(views[at])]
            return better, float(self._values(view, better).mean())

        halfway = decision.chance - decision.points / 200
        better, chance = mended(
            bisect_left(range(1, len(views)), True, key=lambda at: mended(at)[1] < halfway)
        )
        at = next((at for at, action in enumerate(line) if better[at:][:1] != [action]), len(line))
        kind = kind_of(self.engine, view, line, better, at)
        return {"harm": step + at, "kind": kind, "better": better, "better_chance": chance}

    def _values(self, view: View, line: Sequence[int]) -> Array:
        return self.engine.roll_out(view, line, self.rollouts)


def tally(course: Course, decisions: Sequence[Decision]) -> tuple[Any, ...]:
    """The fields of `TALLY`, in plain values."""
    counts, kinds, rounds = [0] * len(KINDS), [0.0] * len(KINDS), [0.0] * (ROUNDS + 1)
    for decision in decisions:
        kind = [*KINDS].index(decision.kind)
        counts[kind] += 1
        kinds[kind] += decision.points
        rounds[ROUNDS - decision.stretch.view.rounds_left] += decision.points
    played = course.game.won, course.undos, course.restarts, len(course.stretches)
    return *played, counts, kinds, rounds


def points_between(better: Array, worse: Array) -> tuple[float, Interval]:
    """From paired values."""
    losses = 100 * (better - worse)
    return float(losses.mean()), mean_interval(losses)


def _come_to_the_same(view: View, line: Sequence[int], other: Sequence[int]) -> bool:
    if reaches_card(view, line) != reaches_card(view, other):
        return False
    if not reaches_card(view, line):  # both win, or both give up
        return follow(view, line)[0][-1].won == follow(view, other)[0][-1].won
    return afterstate_of(view, line).tobytes() == afterstate_of(view, other).tobytes()
