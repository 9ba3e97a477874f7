"""`analyse`: an agent's games, split into skill and luck."""

import copy
import heapq
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from easthaven_agents import Engine
from easthaven_env import Games, Rules
from easthaven_env.internal import InputError, whole_number
from easthaven_evaluation.analysis.analyst import Analyst, Judged, PlayedGame
from easthaven_evaluation.analysis.summary import summarise
from easthaven_evaluation.analysis.text import analysis_text
from easthaven_evaluation.luck import opening_luck
from easthaven_evaluation.parallel.executors import (
    MOST_WORKERS,
    TIMEOUT,
    Executor,
    check_timeout,
    open_executors,
)
from easthaven_evaluation.parallel.scheduler import in_order, progress_bar
from easthaven_evaluation.reports import prepare_place, write_analysis
from easthaven_evaluation.runs.experiment import Lineup, RunConfig, checked_deals, describe_deals
from easthaven_evaluation.runs.journal import code_digest, versions
from easthaven_evaluation.tables import Summary

MOST_DEALS = 100_000
# Quick rollouts for each line. Over many games their noise averages out, so they can be fewer.
ROLLOUTS_IN_ALL, FEWEST_ROLLOUTS, MOST_ROLLOUTS = 8000, 16, 64
GAMES_A_TASK = 4
SPARE_SUSPECTS = 3  # since rollouts clear some of the decisions that looked worst


class PlayedGames(NamedTuple):
    """Games that were played elsewhere, such as a person's. `analyse` takes them for an agent."""

    name: str
    games: Sequence[PlayedGame]


@dataclass(frozen=True)
class Analysis:
    """`print` it for the tables and the worst decisions. `to_dict` has every figure."""

    _summary: Summary

    @property
    def win_rate(self) -> float:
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
        return copy.deepcopy(self._summary)

    def __str__(self) -> str:
        return analysis_text(self._summary)


def analyse(
    agent: Any,
    deals: Iterable[int] | int = range(500),
    rules: Rules | str = "standard",
    seed: int = 0,
    workers: int = 1,
    *,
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
        worst: how many of the worst decisions to confirm by rollouts and show.
        weights: a file from `easthaven train planner`, for the planner that judges.
        out: a folder for report.html and analysis.json, or an .html file for the report alone.

    Raises:
        ValueError: for a bad argument, or an agent that fails.
    """
    rules, seed = Rules.parse(rules), whole_number(seed, "the seed")
    worst = whole_number(worst, "worst", most=100)
    engine, path = Engine(rules, weights), None if weights is None else Path(weights).absolute()
    given = agent.games if isinstance(agent, PlayedGames) else None
    numbers = checked_deals(deals if given is None else [game.deal for game in given])
    if len(numbers) > MOST_DEALS:
        raise InputError(f"an analysis takes at most {MOST_DEALS:,} deals")
    name, player = Lineup.single(agent) if given is None else (agent.name, None)
    job = RunConfig(rules, None, (name,), () if player is None else (player,), seed)
    subject = {
        "agent": name,
        "rules": str(rules),
        "deals": len(numbers),
        "deal_numbers": describe_deals(numbers),
        "seed": seed,
    }
    place = None if out is None else prepare_place(out, subject)

    rollouts = min(max(ROLLOUTS_IN_ALL // len(numbers), FEWEST_ROLLOUTS), MOST_ROLLOUTS)
    asked = whole_number(workers, "workers", 1, MOST_WORKERS)
    with open_executors(
        partial(Analyst, job, rollouts, path),
        min(asked, -(-len(numbers) // GAMES_A_TASK)),
        isolate=(isolate or asked > 1) and not job.all_built_in,
        timeout=check_timeout(timeout),
    ) as executors:
        batch_sizes, files = executors[0].submit("describe").result()
        if given is None:  # in whole batches, as `evaluate` plays them
            size = batch_sizes[0] * -(-GAMES_A_TASK // batch_sizes[0])
            given = [*_shared(executors, "play", numbers, size, progress, "game")]
        judged = [*_shared(executors, "judge", given, GAMES_A_TASK, progress, "review")]
        confirmed = _confirm(executors, numbers, judged, worst, progress)

    summary = {
        **subject,
        **summarise(judged, opening_luck(engine, Games(numbers, rules).views())),
        "worst": confirmed,
    }
    if place is not None:
        origin = {"versions": versions(), "code_sha256": code_digest(), "agent_files": files}
        write_analysis(place, summary | {"rule_fields": asdict(rules)} | origin)
    return Analysis(summary)


def _shared(
    executors: Sequence[Executor],
    method: str,
    items: Sequence[Any],
    size: int,
    progress: bool,
    unit: str,
) -> Iterator[Any]:
    calls = ((items[first : first + size],) for first in range(0, len(items), size))
    with progress_bar(len(items), 0, progress, unit) as bar:
        for results in in_order(executors, method, calls):
            bar.update(len(results))
            yield from results


def _confirm(
    executors: Sequence[Executor],
    deals: Sequence[int],
    games: list[Judged],
    count: int,
    progress: bool,
) -> list[Summary]:
    suspects = heapq.nlargest(
        count and count + SPARE_SUSPECTS,
        [(deal, game.worst) for deal, game in zip(deals, games, strict=True) if game.worst],
        key=lambda suspect: suspect[1].interval[0],
    )
    suspects = [suspect for suspect in suspects if suspect[1].better]
    results = _shared(executors, "confirm", suspects, 1, progress, "decision")
    confirmed = [result for result in results if result["interval"][0] > 0]
    return sorted(confirmed, key=lambda result: -result["points"])[:count]
