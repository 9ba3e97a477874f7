"""`advise`: the few best lines of a position."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from threading import Event
from typing import Any, Literal

import numpy as np

from easthaven_agents import Engine, Line
from easthaven_agents.engine import check_stop, is_exact, reaches_card, standard_error
from easthaven_agents.planner import PlannerAgent
from easthaven_agents.playing import batches_for, play_batch
from easthaven_env import Game, Verdict, View, solve
from easthaven_env.checks import named_amount
from easthaven_env.kernels import Array, count_unknown, every_game
from easthaven_evaluation.luck import luck_along
from easthaven_evaluation.parallel.scheduler import progress_bar
from easthaven_evaluation.tables import board_html, percent, percent_range, sections_html

Certain = Literal["won", "lost"] | None

EFFORTS = {"low": 0, "normal": 0, "high": 1024}  # the most full rollouts for each line
MOST_ROLLOUTS = 1_000_000
FEW_QUICK, QUICK = 8, 48  # the engine's rollouts for each line, at low effort and at any other
BATCH = 32  # full rollouts for each line, between two looks at the results
APART = 2.6  # standard errors; more than a 95% interval's, since it looks again and again
TIE = 0.005  # lines that are surely this close are as good as each other
NEARLY_SURE = 0.02  # a proof is tried only this near to 0 or 1
MOST_UNKNOWN = 6  # for trying every order of them: 720
MOST_POSITIONS = 20_000  # for each search of a proof


@dataclass(frozen=True, repr=False)
class Advice:
    """`print` it for the lines in words.

    Attributes:
        view: the position that was asked about.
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
        """What `easthaven advise --json` prints."""
        return {
            "rules": str(self.view.rules),
            "position": str(self.view),
            "certain": self.certain,
            "rollouts": self.rollouts,
            "settled": self.settled,
            "lines": [line.to_dict() for line in self.lines],
        }

    def __repr__(self) -> str:
        parts = [self._verdict()]
        for number, line in enumerate(self.lines, 1):
            head = f"{number}. Wins {percent(line.chance)}"
            if self.certain is None:
                head += f" (95% interval {percent_range(line.interval)})"
            parts.append("\n     ".join([head, *line.moves]))
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        cells = [["line", "wins", "95% interval"]] + [
            ["; ".join(line.moves), percent(line.chance), percent_range(line.interval)]
            for line in self.lines
        ]
        return board_html(self.view) + sections_html([(self._verdict(), cells * bool(self.lines))])

    def _verdict(self) -> str:
        if known := np.count_nonzero(self.view.known):
            return f"Known hidden cards that it counts on: {known}.\n{self._finding('other')}"
        return self._finding("unseen")

    def _finding(self, unknown: str) -> str:
        if self.view.won:
            return "The game is won."
        if self.certain == "won":
            return f"This position is won for certain, however the {unknown} cards lie."
        if self.certain == "lost":
            return f"This position is lost for certain, however the {unknown} cards lie."
        if not self.lines:
            return "The planner finds no way on, though the position is not proven lost."
        if not self.rollouts:
            return "The best lines up to the next new card, with the planner playing on after them:"
        standing = (
            "no other line is better" if self.settled else "the best does not stand apart yet"
        )
        return f"After {self.rollouts:,} rollouts by the planner, {standing}:"


def advise(
    view: View,
    effort: int | str = "normal",
    *,
    weights: str | os.PathLike[str] | None = None,
    progress: bool = False,
    stop: Event | None = None,
) -> Advice:
    """The best lines that really differ, up to the next new card, each with its chance of a win.

    Args:
        effort: "low" and "normal" estimate the chances by quick rollouts. With "high" or a number,
            the planner plays imagined deals to the end until the best line stands apart, up to
            that many for each line; "high" is 1,024.
        weights: a file from `easthaven train planner`, in place of the shipped ones.
        progress: show a bar on standard error during those rollouts.
        stop: another thread may set this event, to end the call with an exception.
    """
    if not isinstance(view, View):
        raise TypeError(f"advise takes a View, such as game.view(), not {type(view).__name__}")
    full = named_amount(effort, "effort", EFFORTS, MOST_ROLLOUTS, "rollouts")
    planner = PlannerAgent(view.rules, weights=weights)
    if view.won:
        return Advice(view, [], "won")
    engine = planner.engine
    lines = engine.lines(view, rollouts=FEW_QUICK if effort == "low" else QUICK, stop=stop)
    chance = lines[0].chance if lines else 0
    if chance < NEARLY_SURE and _is_surely_lost(view, stop):
        return Advice(view, [], "lost")
    if chance > 1 - NEARLY_SURE and _is_surely_won(engine, view, stop):
        return Advice(view, [Line.of(view, engine.best_line(view), 1, 0)], "won")
    if not full or not lines or is_exact(view):
        return Advice(view, lines)
    return _rolled_out(planner, view, [line.actions for line in lines], full, progress, stop)


# Full rollouts: after a line, the planner itself plays imagined deals to their end


def full_values(
    planner: PlannerAgent,
    view: View,
    line: Sequence[int],
    count: int,
    seed: int = 0,
    stop: Event | None = None,
) -> Array:
    """Each game's result less its luck. With one seed, all lines meet the same deals."""
    if is_exact(view) or not reaches_card(view, line):
        return planner.engine.roll_out(view, line, count)
    games = view.sample_games(count, np.random.default_rng([view.key % 2**64, seed]))
    copies, lines = games[:], []
    for action in line:
        games.play(np.full(count, action))
    for batch in batches_for(planner, count):
        played = play_batch(planner, games, batch, lambda _: check_stop(stop))
        lines += [[*line, *played.line(game)] for game in range(len(batch))]
    return games.won - luck_along(planner.engine, copies, lines).sum(axis=1)


def full_error(view: View, values: Array) -> float:
    """The standard error, allowing that the next rollout may be the first to go the other way."""
    spread = standard_error(values) if len(values) > 1 else 0
    return 0.0 if is_exact(view) else math.hypot(spread, 1 / len(values))


def _rolled_out(
    planner: PlannerAgent,
    view: View,
    lines: list[list[int]],
    most: int,
    progress: bool,
    stop: Event | None,
) -> Advice:
    """A line drops out once it cannot be much better than the leader."""
    values, racing = [np.empty(0)] * len(lines), [*range(len(lines))]
    with progress_bar(most, 0, progress, "rollout") as bar:
        for batch, done in enumerate(range(0, most, BATCH)):
            count = min(BATCH, most - done)
            for at in racing:
                more = full_values(planner, view, lines[at], count, batch, stop)
                values[at] = np.append(values[at], more)
            bar.update(count)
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


# Proofs that a position is won, or lost, however its unknown cards lie


def _is_surely_won(engine: Engine, view: View, stop: Event | None) -> bool:
    """The planner, which sees only views, wins with every order of the unseen cards."""
    planners_line = cache(engine.best_line)

    def wins(game: Game) -> bool:
        check_stop(stop)
        while not game.won:
            line, unseen = planners_line(game.view()), game.view().unseen
            for action in line:
                game.play(action)
            if game.view().unseen == unseen:
                break
        return game.won

    return count_unknown(view) <= MOST_UNKNOWN and all(map(wins, every_game(view)))


def _is_surely_lost(view: View, stop: Event | None) -> bool:
    """No move leads to a new card, or the solver proves every order of the unseen ones lost."""

    def is_lost(game: Game) -> bool:
        check_stop(stop)
        return solve(game, MOST_POSITIONS).verdict == Verdict.IMPOSSIBLE

    if count_unknown(view) <= MOST_UNKNOWN and all(map(is_lost, every_game(view))):
        return True
    return bool(view.unseen) and _is_shut_in(view, stop)


def _is_shut_in(view: View, stop: Event | None) -> bool:
    games, met = view.sample_games(1, np.random.default_rng(0)), {view.key}
    while len(games) and len(met) < MOST_POSITIONS:
        check_stop(stop)
        moves = games.views().moves()
        if (moves.deals | moves.turns_card).any():
            return False
        keys, firsts = np.unique(moves.key, return_index=True)
        new = firsts[[key not in met for key in keys.tolist()]] if len(keys) else firsts
        met.update(keys.tolist())
        games = games[moves.game[new]]
        games.play(moves.action[new])
    return not len(games)
