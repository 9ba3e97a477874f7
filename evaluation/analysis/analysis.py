"""`analyse`: the games of an agent, or of a log, split into skill and luck."""

import copy
import hashlib
import heapq
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from easthaven_agents import Engine, Line
from easthaven_agents.engine import reaches_card
from easthaven_agents.loading.specs import BUILT_IN
from easthaven_agents.people import second_chances_of
from easthaven_agents.planner import PlannerAgent
from easthaven_env import RESTART, UNDO, Games, InputError, Rules
from easthaven_env.checks import true_or_false, whole_number
from easthaven_env.deals import opening_cards
from easthaven_env.kernels import ROUNDS, Array
from easthaven_evaluation.advice import full_error, full_values
from easthaven_evaluation.analysis import summary as summaries
from easthaven_evaluation.analysis.games import MOST_GAMES, Course, Log, PlayedGame, read_log
from easthaven_evaluation.analysis.judge import (
    ROLLOUTS,
    TALLY,
    Decision,
    Judge,
    points_between,
    tally,
)
from easthaven_evaluation.analysis.kinds import KINDS
from easthaven_evaluation.evaluation import evaluate
from easthaven_evaluation.luck import luck_along, opening_luck
from easthaven_evaluation.parallel.executors import MOST_WORKERS, TIMEOUT, Executor, open_executors
from easthaven_evaluation.parallel.scheduler import in_order, progress_bar
from easthaven_evaluation.reports import out_path, prepare_analysis, write_analysis
from easthaven_evaluation.runs.experiment import (
    Deals,
    Label,
    Lineup,
    RunConfig,
    checked_deals,
    describe_deals,
)
from easthaven_evaluation.runs.journal import code_digest, versions
from easthaven_evaluation.runs.referee import Referee
from easthaven_evaluation.tables import Summary

DEALS = range(500)
# Quick rollouts for each line. Over many games their noise averages out, so they can be fewer.
ROLLOUTS_IN_ALL, FEWEST_ROLLOUTS = 8000, 4
GAMES_A_TASK = 4
SPARE_SUSPECTS = 3  # since rollouts clear some of the decisions that looked worst
CONFIRMING_ROLLOUTS = 64  # for each line
_FRESH_DEALS = 1  # a seed, so that the noise which made a decision look bad does not confirm it


@dataclass(frozen=True, repr=False)
class Analysis:
    """`print` it for the tables and the worst decisions. `to_dict` has every figure."""

    _summary: Summary
    _columns: dict[str, Any] = field(compare=False)

    @property
    def win_rate(self) -> float:
        """With any second chances that were used."""
        return float(self._summary["win_rate"])

    @property
    def adjusted_win_rate(self) -> float:
        """With the luck of the cards taken out."""
        return float(self._summary["adjusted_win_rate"])

    @property
    def points_lost(self) -> float:
        """In hundredths of a game, against the planner."""
        return float(self._summary["points_lost"])

    def to_dict(self) -> Summary:
        """What `easthaven analyse --json` prints."""
        return copy.deepcopy(self._summary)

    def to_frame(self) -> Any:
        """A pandas frame with a row for each game. pandas is not installed with Easthaven."""
        import pandas

        return pandas.DataFrame(self._columns)

    def __repr__(self) -> str:
        return summaries.as_text(self._summary)

    def _repr_html_(self) -> str:
        return summaries.as_html(self._summary)


def analyse(
    agent: Any = None,
    deals: Deals = DEALS,
    rules: Rules | str = "standard",
    seed: int = 0,
    workers: int = 1,
    *,
    games: str | os.PathLike[str] | Iterable[Sequence[Any]] | None = None,
    skip_illegal: bool = False,
    worst: int = 5,
    weights: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
    timeout: float | None = TIMEOUT,
    isolate: bool = False,
) -> Analysis:
    """Let an agent play, and judge each of its decisions against the planner's, from its view.

    The arguments are those of `evaluate`, and the games are the ones that it would count.

    Args:
        games: in place of an agent and deals, games that were played elsewhere: a CSV file with the
            columns player, deal and moves, or a list of (deal, moves) or (player, deal, moves).
        skip_illegal: leave out those of them that have an illegal move, and count them.
        worst: how many of the worst decisions to confirm by rollouts and show.
        weights: a file from `easthaven train planner`, for the planner that judges.
        out: a folder for the report and its figures, or an .html file for the report alone.

    Raises:
        ValueError: for a bad argument, an illegal move, or an agent that fails.
    """
    rules, seed = Rules.parse(rules), whole_number(seed, "the seed")
    worst = whole_number(worst, "worst", most=100)
    workers = whole_number(workers, "workers", 1, MOST_WORKERS)
    engine, path = Engine(rules, weights), None if weights is None else Path(weights).absolute()
    if (agent is None) == (games is None) or (games is not None and deals != DEALS):
        raise InputError("give an agent and its deals, or games that were played, but not both")
    if games is not None:
        agent = read_log(games, rules, true_or_false(skip_illegal, "skip_illegal"), progress)
    if isinstance(agent, Log):
        played, job = agent.games, RunConfig(rules, None, (agent.name,), (), seed)
        labels, places = _different_deals(played)
    else:
        name, player = Lineup.single(agent)
        played, job = [], RunConfig(rules, None, (name,), (player,), seed)
        if len(labels := checked_deals(deals)) > MOST_GAMES:
            raise InputError(f"an analysis takes at most {MOST_GAMES:,} deals")
    summary: Summary = {
        "agent": job.names[0],
        "rules": str(rules),
        "deals": len(labels),
        "deal_numbers": describe_deals(labels),
        "seed": seed,
        "weights": None if weights is None else os.fspath(weights),
        "weights_sha256": path and hashlib.sha256(path.read_bytes()).hexdigest(),
    }
    if out is not None:
        prepare_analysis(out_path(out), summary)

    with open_executors(
        partial(Analyst, job, path),
        min(workers, math.ceil(len(played or labels) / GAMES_A_TASK)),
        isolate=(isolate or workers > 1) and not job.all_built_in,
        timeout=timeout,
    ) as executors:
        share = partial(_shared, executors, progress)
        batch_sizes, files, _ = executors[0].submit("describe").result()
        if not played:  # in whole batches, as `evaluate` plays them
            size = batch_sizes[0] * math.ceil(GAMES_A_TASK / batch_sizes[0])
            played = [*share("game", "play", labels, size)]
        judged = share("review", "judge", played, GAMES_A_TASK, _rollouts_for(played))
        tallies, luck, suspects = _gather(played, judged, worst and worst + SPARE_SUSPECTS)
        confirmed = [*share("decision", "confirm", suspects, 1, games is not None)]

    luck += opening_luck(engine, Games([game.deal for game in played], rules).views())
    summary |= summaries.standing(tallies) | summaries.luck_figures(tallies["won"], luck)
    confirmed = [each for each in confirmed if each["interval"][0] > 0]
    summary["worst"] = heapq.nlargest(worst, confirmed, key=lambda each: each["points"])
    if games is not None:
        results = evaluate([*BUILT_IN], labels, rules, None, seed, workers, progress=progress)
        wins = {each.name: each.won for each in results.agents}
        summary |= _players(agent, tallies, wins, places)
    columns = _columns(played, tallies, luck)
    if out is not None:
        origin = {"versions": versions(), "code_sha256": code_digest(), "agent_files": files}
        write_analysis(Path(out), summary | {"rule_fields": asdict(rules)} | origin, columns)
    return Analysis(summary, columns)


class Analyst(Referee):
    """The state of a worker, which plays games, judges them, and confirms the worst decisions."""

    def __init__(self, job: RunConfig, weights: Path | None) -> None:
        super().__init__(job)
        self._planner = PlannerAgent(job.rules, weights=weights)
        self._judge = Judge(self._planner.engine)

    def play(self, deals: Sequence[Label]) -> list[PlayedGame]:
        name, seed = self._config.names[0], self._config.seed
        allowed, lines = second_chances_of(self._agents[0]), self.lines(0, deals, "on deal", deals)
        return [
            PlayedGame(deal, line, name, allowed=allowed, seed=seed)
            for deal, (_, line) in zip(deals, lines, strict=True)
        ]

    def judge(self, games: Sequence[PlayedGame], rollouts: int) -> list[tuple[Any, ...]]:
        """Each game's tally, its luck after the opening, and its worst decision or None."""
        rules, judged = self._config.rules, []
        courses, self._judge.rollouts = [Course(game, rules) for game in games], rollouts
        # Cards that are met again are no fresh draw, so only the first try's luck averages zero.
        openings, lines = Games([g.deal for g in games], rules), [c.first_try for c in courses]
        lucks = luck_along(self._planner.engine, openings, lines).sum(axis=1)
        for course, luck in zip(courses, lucks, strict=True):
            decisions = self._judge.decisions(course)
            worst = max(decisions, key=lambda decision: decision.interval[0], default=None)
            judged.append((tally(course, decisions), luck, worst))
        return judged

    def confirm(
        self, suspects: Sequence[tuple[PlayedGame, Decision]], named: bool
    ) -> list[Summary]:
        return [
            {"deal": game.deal, **({"player": game.player} if named else {}), **self._afresh(each)}
            for game, each in suspects
        ]

    def _afresh(self, decision: Decision) -> Summary:
        """By the planner's own games after both lines."""
        step, view, own = decision.stretch
        values = [
            full_values(self._planner, view, line, CONFIRMING_ROLLOUTS, _FRESH_DEALS)
            for line in (decision.planners, own)
        ]
        better, played = (
            Line.of(view, line, each.mean(), full_error(view, each)).to_dict()
            for line, each in zip((decision.planners, own), values, strict=True)
        )
        points, interval = points_between(*values)
        return {
            "step": step,
            "round": ROUNDS - view.rounds_left,
            "kind": decision.kind,
            "position": str(view),
            "played": played["actions"],
            "better": better["actions"],
            "points": points,
            "interval": [*interval],
            "reaches_card": reaches_card(view, own),
            "played_line": played,
            "better_line": better,
        }


def _shared(
    executors: Sequence[Executor],
    progress: bool,
    unit: str,
    method: str,
    items: Sequence[Any],
    size: int,
    *arguments: Any,
) -> Iterator[Any]:
    calls = ((items[first : first + size], *arguments) for first in range(0, len(items), size))
    with progress_bar(len(items), 0, progress, unit) as bar:
        for results in in_order(executors, method, calls):
            bar.update(len(results))
            yield from results


def _rollouts_for(games: Sequence[PlayedGame]) -> int:
    """A restart brings about as many decisions as a game, and so do ten undos."""
    again = (game.actions.count(RESTART) + game.actions.count(UNDO) // 10 for game in games)
    size = sum(1 + min(each, 3) for each in again)
    return min(max(ROLLOUTS_IN_ALL // size, FEWEST_ROLLOUTS), ROLLOUTS)


def _gather(
    played: Sequence[PlayedGame], judged: Iterable[tuple[Any, ...]], most: int
) -> tuple[Array, Array, list[tuple[PlayedGame, Decision]]]:
    """The tallies, the luck, and so many of the decisions that most clearly lost points."""
    tallies, luck = np.zeros(len(played), TALLY), np.zeros(len(played))
    suspects: list[tuple[PlayedGame, Decision]] = []
    for row, (game, result) in enumerate(zip(played, judged, strict=True)):
        tallies[row], luck[row], worst = result
        tallies["won"][row] &= not game.helped
        if worst and worst.interval[0] > 0:
            suspects = heapq.nlargest(most, [*suspects, (game, worst)], lambda s: s[1].interval[0])
    return tallies, luck, suspects


def _different_deals(games: Sequence[PlayedGame]) -> tuple[Sequence[Label], Array]:
    """Those deals, and each game's place among them. Only their cards tell two labels apart."""
    found: dict[bytes, tuple[int, Label]] = {}
    places = [found.setdefault(opening_cards(g.deal), (len(found), g.deal))[0] for g in games]
    return [label for _, label in found.values()], np.array(places)


def _players(log: Log, tallies: Array, wins: dict[str, Array], places: Array) -> Summary:
    rows: dict[str, list[int]] = {}
    for row, game in enumerate(log.games):
        rows.setdefault(game.player, []).append(row)
    players = [
        {"player": name}
        | summaries.standing(tallies[own])
        | {"agents": summaries.agents_on(wins, places[own])}
        for name, own in rows.items()
    ]
    skipped = {"skipped": len(log.skipped), "skipped_games": [*log.skipped]}
    return {"players": players, "agents": summaries.agents_on(wins, places), **skipped}


def _columns(played: Sequence[PlayedGame], tallies: Array, luck: Array) -> dict[str, Any]:
    points = np.where(tallies["decisions"][:, None] > 0, tallies["kinds"], np.nan)
    return {
        "player": [game.player for game in played],
        "deal": [game.deal for game in played],
        **{name: tallies[name] for name in ("won", "undos", "restarts", "decisions")},
        "luck": luck,
        "points_lost": points.sum(axis=1),
        **dict(zip(KINDS, points.T, strict=True)),
    }
