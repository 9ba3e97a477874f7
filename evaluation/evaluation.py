"""`evaluate` and `study`: agents beside the ceiling, and the ceiling alone."""

import os
import warnings
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any, TypeVar

from easthaven_agents import Engine
from easthaven_env import InputError, Rules
from easthaven_env.checks import true_or_false, whole_number
from easthaven_env.kernels import MAX_ACTIONS
from easthaven_evaluation import reports
from easthaven_evaluation.luck import average_opening
from easthaven_evaluation.parallel.executors import TIMEOUT
from easthaven_evaluation.results import Results, Study
from easthaven_evaluation.runs.experiment import Deals, Experiment, Lineup, RunConfig, checked_deals
from easthaven_evaluation.runs.journal import Journal
from easthaven_evaluation.runs.runner import run_experiment

Folder = str | os.PathLike[str]
Outcome = TypeVar("Outcome", Results, Study)

UNLIKELY_LUCK = 4.0  # standard errors


def evaluate(
    agents: Iterable[Any] | Mapping[str, Any],
    deals: Deals = range(3000),
    rules: Rules | str = "standard",
    budget: int | None = 100_000,
    seed: int = 0,
    workers: int = 1,
    *,
    hindsight: bool | None = None,
    without_luck: bool = False,
    progress: bool = False,
    timeout: float | None = TIMEOUT,
    isolate: bool = False,
    out: Folder | None = None,
    ray: str | None = None,
) -> Results:
    """Let every agent play the same deals, and solve those deals for the ceiling.

    Args:
        agents: AGENT names as on the command line, objects with `act` or `act_batch`,
            Stable-Baselines3 models, or arrays of wins on these deals. A list of them, or a folder
            of seeds, is a group. A dict gives them names of your choice.
        deals: different deals in any order, each a number, a `Deal` or a label such as "pysol:7".
            Or a count from 0, or a file with one deal a line.
        budget: the most positions that the solver stores for a deal. None skips the solver.
        seed: with a deal's face-up cards, it decides each game's seed.
        workers: 1 runs in this process. More give the same results, on copies of the agents.
        hindsight: also find the move that lost each game. It takes several solves a game, and is
            on by default only with `out`.
        without_luck: also give the win rates and their differences with the luck of the cards
            taken out, which narrows their intervals. The deals must not be picked by their cards.
        progress: show a bar on standard error.
        timeout: in a worker, the seconds that an agent of your own may take over a move.
        isolate: run agents of your own in a worker even where `workers` is 1.
        out: a folder that keeps the results as they come, and gets a report. The same call goes on
            with an interrupted run.
        ray: the address of a Ray cluster, to use in place of `workers`.

    Raises:
        ValueError: for a bad argument, or an agent that raises, picks an illegal action, or
            hangs or crashes in a worker.
        ImpossibleWinError: if an agent wins a deal that the solver proved impossible.
    """
    labels = checked_deals(deals)
    lineup = Lineup(agents, len(labels))
    if hindsight is None:
        hindsight = out is not None and budget is not None
    if true_or_false(hindsight, "hindsight") and budget is None:
        raise InputError("hindsight needs the solver, so it needs a budget")
    config = RunConfig(
        rules=Rules.parse(rules),
        budget=None if budget is None else whole_number(budget, "the budget", least=1),
        names=tuple(lineup.names),
        players=tuple(lineup.players),
        seed=whole_number(seed, "the seed"),
        hindsight=bool(hindsight),
        without_luck=true_or_false(without_luck, "without_luck"),
    )
    if without_luck:
        average = average_opening(Engine(config.rules), len(labels))
        config = replace(config, average_opening=average)
    experiment = Experiment(config, labels, lineup.external, lineup.groups, lineup.curves)
    results = _run(Results, experiment, out, workers, progress, ray, timeout, isolate)
    _warn_of_circles(results)
    _warn_of_picked_deals(results)
    return results


def study(
    deals: Deals = range(3000),
    rules: Rules | str = "standard",
    budget: int = 100_000,
    workers: int = 1,
    *,
    progress: bool = False,
    out: Folder | None = None,
    ray: str | None = None,
) -> Study:
    """Solve each deal, and take its opening statistics. The arguments are those of `evaluate`."""
    config = RunConfig(Rules.parse(rules), whole_number(budget, "the budget", least=1))
    return _run(Study, Experiment(config, checked_deals(deals)), out, workers, progress, ray)


def _run(outcome: type[Outcome], experiment: Experiment, out: Folder | None, *how: Any) -> Outcome:
    if out is None:
        return outcome(*run_experiment(experiment, None, *how))
    with closing(Journal(reports.out_path(out), reports.FILES)) as journal:
        try:
            results = outcome(*run_experiment(experiment, journal, *how))
            reports.write_report(journal.folder, results, journal.settings)
        except (KeyboardInterrupt, OSError) as stop:
            if journal.has_results:
                stop.add_note(f"finished deals are kept in {out}, and the same command goes on")
            raise
    return results


def _warn_of_circles(results: Results) -> None:
    for agent in results.agents:
        if 2 * (capped := int((agent.endings == "capped").sum())) > len(agent.won):
            warnings.warn(
                f"agent {agent.name!r} was capped at {MAX_ACTIONS:,} actions in {capped:,} of "
                f"{len(agent.won):,} games, so it goes round in circles. Give a PolicyAgent the "
                "options that it was trained with, such as avoid_repeats=True; a heuristic can use "
                "moves.best or a Trail",
                stacklevel=3,
            )


def _warn_of_picked_deals(results: Results) -> None:
    """The luck of shuffled deals is 0 on average, for any agent."""
    for luck in (agent.luck for agent in results.agents if agent.luck is not None):
        if luck.sum() ** 2 > UNLIKELY_LUCK**2 * (luck @ luck):
            warnings.warn(
                "these deals are too lucky or unlucky to be shuffled ones. If they were picked, "
                "such as for being winnable, the figures without luck do not hold for them",
                stacklevel=3,
            )
