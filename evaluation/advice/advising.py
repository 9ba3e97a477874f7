"""`advise`: the few best lines of a position."""

import math
import reprlib
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np

from easthaven_agents.appraisal import Appraiser, reaches_card
from easthaven_env import View
from easthaven_env.internal import InputError
from easthaven_env.kernels import ROUNDS, Array
from easthaven_evaluation.advice.certainty import Certain, is_surely_lost, is_surely_won
from easthaven_evaluation.advice.lines import (
    Line,
    is_exact,
    quick_error,
    quick_values,
    standard_error,
)
from easthaven_evaluation.advice.rollouts import full_error, full_values
from easthaven_evaluation.advice.stopping import check_stop
from easthaven_evaluation.parallel.scheduler import progress_bar
from easthaven_evaluation.tables import percent, percent_range

# The quick rollouts for each line, and the most full ones.
EFFORTS = {"low": (8, 0), "normal": (48, 0), "high": (48, 1024)}
MOST_ROLLOUTS = 1_000_000
MOST_LINES = 4
BATCH = 32  # full rollouts for each line, between two looks at the results
APART = 2.6  # standard errors; more than a 95% interval's, since it looks again and again
TIE = 0.005  # lines that are surely this close are as good as each other
_SLICE = 16  # quick rollouts, between two looks at `stop`
NEARLY_SURE = 0.02  # a proof is tried only this near to 0 or 1


@dataclass(frozen=True)
class Advice:
    """`print` it for the lines in words.

    Attributes:
        lines: best first. There are none if the game is over, or if no way on was found.
        certain: "won" or "lost" if that is proven for every order of the unseen cards, or None.
        rollouts: how many imagined deals the planner played to the end after the best line.
        settled: those rollouts show that no other line is more than half a point better.
    """

    view: View
    lines: list[Line]
    certain: Certain = None
    rollouts: int = 0
    settled: bool = False

    def to_dict(self) -> dict[str, Any]:
        return {
            "rules": str(self.view.rules),
            "position": str(self.view),
            "certain": self.certain,
            "rollouts": self.rollouts,
            "settled": self.settled,
            "lines": [line.to_dict() for line in self.lines],
        }

    def __str__(self) -> str:
        parts = [self._verdict()]
        for number, line in enumerate(self.lines, 1):
            head = f"{number}. Wins {percent(line.chance)}"
            if self.certain is None:
                head += f" (95% interval {percent_range(line.interval)})"
            parts.append("\n     ".join([head, *line.moves]))
        return "\n\n".join(parts)

    def _verdict(self) -> str:
        if self.view.won:
            return "The game is won."
        if self.certain == "won":
            return "This position is won for certain, however the unseen cards lie."
        if self.certain == "lost":
            return "This position is lost for certain, however the unseen cards lie."
        if not self.lines:
            return "The planner finds no way on, though the position is not proven lost."
        if not self.rollouts:
            return "The best lines up to the next new card, with the planner playing on after them:"
        standing = (
            "no other line is better" if self.settled else "the best does not stand apart yet"
        )
        return f"After {self.rollouts:,} rollouts by the planner, {standing}:"


def advise(
    view: View, effort: int | str = "normal", *, progress: bool = False, stop: Event | None = None
) -> Advice:
    """The best lines that really differ, up to the next new card, each with its chance of a win.

    Args:
        effort: "low" and "normal" estimate the chances by quick rollouts. With "high" or a number,
            the planner plays imagined deals to the end until the best line stands apart, up to
            that many for each line; "high" is 1,024.
        progress: show a bar on standard error during those rollouts.
        stop: another thread may set this event, to end the call with an exception.
    """
    if not isinstance(view, View):
        raise TypeError(f"advise takes a View, such as game.view(), not {type(view).__name__}")
    quick, full = _rollouts_for(effort)
    if view.won:
        return Advice(view, [], "won")
    appraiser = Appraiser(view.rules)
    lines = _quick_lines(appraiser, view, quick, stop)
    chance = lines[0].chance if lines else 0
    if chance < NEARLY_SURE and is_surely_lost(view, stop):
        return Advice(view, [], "lost")
    if chance > 1 - NEARLY_SURE and is_surely_won(appraiser, view, stop):
        return Advice(view, [Line.of(view, appraiser.planners_line(view), 1, 0)], "won")
    if not full or not lines or is_exact(view):
        return Advice(view, lines)
    return _rolled_out(appraiser, view, [line.actions for line in lines], full, progress, stop)


def _rollouts_for(effort: int | str) -> tuple[int, int]:
    if isinstance(effort, str) and effort in EFFORTS:
        return EFFORTS[effort]
    is_number = isinstance(effort, int | np.integer) and not isinstance(effort, bool)
    if is_number and 1 <= int(effort) <= MOST_ROLLOUTS:
        return EFFORTS["normal"][0], int(effort)
    raise InputError(
        f"effort must be {', '.join(EFFORTS)} or from 1 to {MOST_ROLLOUTS:,} rollouts, "
        f"not {reprlib.repr(effort)}"
    )


def _quick_lines(appraiser: Appraiser, view: View, count: int, stop: Event | None) -> list[Line]:
    candidates = [appraiser.planners_line(view)]
    if len(view.unseen) > 1 and reaches_card(view, candidates[0]):
        candidates += appraiser.other_lines(view, candidates[0], MOST_LINES - 1)
    elif len(view.unseen) > 1:
        return []
    values = []
    for actions in (candidates := [*filter(None, candidates)]):
        check_stop(stop)
        values.append(quick_values(appraiser, view, actions, count))
    if not values:
        return []

    # The best of several estimates is too high, and the network knows a weaker player than the
    # planner. So the best line's chance is taken afresh, through all the rounds.
    best, fresh = max(range(len(values)), key=lambda at: values[at].mean()), []
    for seed in range(1, 1 + 2 * count // _SLICE):
        check_stop(stop)
        fresh.append(quick_values(appraiser, view, candidates[best], _SLICE, ROUNDS, seed))
    level, lines = np.concatenate(fresh), []
    for actions, own in zip(candidates, values, strict=True):
        behind = values[best] - own
        error = math.hypot(quick_error(view, level), standard_error(behind))
        lines.append(Line.of(view, actions, level.mean() - behind.mean(), error))
    return sorted(lines, key=lambda line: -line.chance)


def _rolled_out(
    appraiser: Appraiser,
    view: View,
    lines: list[list[int]],
    most: int,
    progress: bool,
    stop: Event | None,
) -> Advice:
    """A line drops out once it cannot be much better than the leader."""
    values, racing, batches = [np.empty(0)] * len(lines), [*range(len(lines))], -(-most // BATCH)
    with progress_bar(batches * BATCH, 0, progress, "rollout") as bar:
        for batch in range(batches):
            for at in racing:
                more = full_values(appraiser, view, lines[at], BATCH, batch, stop)
                values[at] = np.append(values[at], more)
            bar.update(BATCH)
            leader = max(racing, key=lambda at: values[at].mean())
            if batch:  # one batch often misses the rare deals on which two lines part
                racing = [
                    at for at in racing if at == leader or _may_beat(values[at], values[leader])
                ]
                if len(racing) == 1:
                    break
    # A line that dropped out is placed against the leader on the deals that both played.
    best, told = values[leader], []
    for line, own in zip(lines, values, strict=True):
        chance = best.mean() + (own - best[: len(own)]).mean()
        told.append(Line.of(view, line, chance, full_error(view, own)))
    told.sort(key=lambda line: -line.chance)
    return Advice(view, told, None, len(best), settled=len(racing) == 1)


def _may_beat(values: Array, leaders: Array) -> bool:
    gains = values - leaders
    return bool(gains.mean() + APART * standard_error(gains) > TIE)
