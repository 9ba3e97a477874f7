"""`tune`: fit an agent's numeric options, and confirm the gain on other deals."""

import os
import time
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from easthaven_agents.internal import ENDINGS, AgentSpec, Ending, Numbers, numeric_options
from easthaven_env import Rules
from easthaven_env.internal import InputError, one_of, real_number, whole_number
from easthaven_env.kernels import Array
from easthaven_evaluation.internal import (
    Interval,
    format_table,
    paired_difference,
    percent,
    percent_range,
    wilson_interval,
)
from easthaven_evaluation.parallel import (
    TIMEOUT,
    Executor,
    check_timeout,
    in_order,
    open_executors,
    progress_bar,
)
from easthaven_evaluation.runs import Referee, RunConfig
from easthaven_training.cma_es import Generation, History, Optimiser, open_history

TUNING_DEALS = range(10_000, 80_000)
HELD_OUT_DEALS = range(80_000, 100_000)
GENERATIONS = 30  # that the games of a trial are sized for
FEWEST_GAMES, MOST_GAMES = 32, 20_000  # in a trial
CONFIRMING = 0.15  # the share of the minutes that goes to the held-out deals
FEWEST_HELD_OUT = 200
HELD_OUT_TASK = 2048  # deals, at most
FAILED = -1.0  # in place of a win rate


@dataclass(frozen=True)
class Tuning:
    """`print` it for a summary.

    Attributes:
        agent: with the tuned options, as `evaluate` and `make_agent` take it.
        before, after: the win rates on `held_out` deals that the optimiser never met.
        interval: the paired 95% interval of their difference.
    """

    agent: str
    rules: str
    start: Numbers
    options: Numbers
    generations: int
    games: int
    held_out: int
    before: float
    after: float
    interval: Interval

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"gain": self.after - self.before, "interval": [*self.interval]}

    def __str__(self) -> str:
        rows = [[name, f"{self.start[name]:g}", f"{new:g}"] for name, new in self.options.items()]
        low, high = (100 * end for end in self.interval)
        verdict = (
            "a gain" if low > 0 else "a loss: keep the old values" if high < 0 else "no clear gain"
        )
        return (
            f"Rules {self.rules}, {self.generations:,} generations, {self.games:,} games.\n\n"
            f"{format_table([['option', 'before', 'after'], *rows])}\n\n"
            f"On {self.held_out:,} other deals it won {self._rate(self.before)} before\n"
            f"and {self._rate(self.after)} after. The difference is "
            f"{100 * (self.after - self.before):+z.1f} points\n"
            f"(paired 95% interval {low:+z.1f} to {high:+z.1f}), which is {verdict}."
            f"\n\n{self.agent}"
        )

    def _rate(self, rate: float) -> str:
        interval = wilson_interval(round(rate * self.held_out), self.held_out)
        return f"{percent(rate)} (95% interval {percent_range(interval)})"


def tune(
    agent: str | os.PathLike[str],
    minutes: float = 5,
    rules: Rules | str = "standard",
    *,
    only: Iterable[str] | None = None,
    spread: float = 0.4,
    generations: int | None = None,
    games: int | None = None,
    seed: int = 0,
    workers: int = 1,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
    timeout: float | None = TIMEOUT,
) -> Tuning:
    """Fit an agent's numeric options with CMA-ES. The trials of a generation share their deals.

    Args:
        agent: an AGENT of the command line. Options given in it are the starting values.
        minutes: for the whole run, with what an earlier call has done in `out`.
        only: the options to fit; by default all.
        spread: how far the first trials stray, as a share of each option's size.
        generations: run this many, whatever the time. With `games`, such a run repeats exactly.
        games: for each trial; by default as many as leave time for about 30 generations.
        out: a folder that keeps each generation. The same call goes on with an interrupted run.
        timeout: the seconds that an agent of your own may take over a move. With None and one
            worker it runs in this process, unwatched.

    Raises:
        ValueError: for a bad argument, or an agent that has nothing to tune or fails as given.
    """
    spec, rules = AgentSpec.parse(agent), Rules.parse(rules)
    budget = _Budget(
        60 * real_number(minutes, "minutes", 1e-6, 1e6),
        generations if generations is None else whole_number(generations, "generations", least=1),
        games if games is None else whole_number(games, "games", 1, len(TUNING_DEALS)),
    )
    spread, seed = real_number(spread, "the spread", 0.001, 10), whole_number(seed, "the seed")
    if out is not None and not os.fspath(out):
        raise InputError("the folder's name is empty")
    isolate = check_timeout(timeout) is not None and spec.kind != "built-in"
    state = partial(Trials, spec, rules, seed)
    with open_executors(state, workers, isolate=isolate, timeout=timeout) as executors:
        offered, files = executors[0].submit("describe").result()
        start = _chosen(spec, offered, only)
        settings = {"agent": spec.text, "rules": str(rules), "options": start, "files": files}
        settings |= {"spread": spread, "seed": seed}
        with open_history(None if out is None else Path(out), settings) as history:
            run = _Run(executors, Optimiser(start, spread, seed), history, budget, seed)
            values = run.optimise(progress)
            before, after = run.confirm(values, progress)
            tuning = Tuning(
                agent=agent_with(spec, values),
                rules=str(rules),
                start=start,
                options=values,
                generations=len(history.generations),
                games=sum(each.games * len(each.points) for each in history.generations),
                held_out=len(before),
                before=float(before.mean()),
                after=float(after.mean()),
                interval=paired_difference(after, before).interval,
            )
            history.save(tuning.to_dict())
    return tuning


def _chosen(spec: AgentSpec, offered: Numbers, only: Iterable[str] | None) -> Numbers:
    if not offered:
        raise InputError(
            f"agent {spec.text!r} has no numeric options to tune. A class offers them as keywords "
            "with numbers for defaults, as in __init__(self, turn=3.0, home=2.0); or give starting "
            "values after its name, as in mine.py:Mine:turn=3.0"
        )
    names = [*offered] if only is None else [only] if isinstance(only, str) else [*only]
    if not names:
        raise InputError(f"name an option to tune: {', '.join(offered)}")
    return {name: offered[one_of(name, "numeric option", offered)] for name in names}


class Trial(NamedTuple):
    won: Array | None  # None if the agent failed with these values
    failure: str = ""


class Trials:
    """The state of a worker."""

    def __init__(self, spec: AgentSpec, rules: Rules, seed: int) -> None:
        self._spec, self._rules, self._seed = spec, rules, seed

    def describe(self) -> tuple[Numbers, list[str]]:
        """The options on offer, and the digests of the agent's own files."""
        files = self._referee(self._spec).describe().files
        return numeric_options(self._spec, self._rules), files

    def play(self, values: Numbers, deals: range) -> Trial:
        try:
            referee = self._referee(AgentSpec.parse(agent_with(self._spec, values)))
            endings = referee.measure(0, [*deals], False).rows[:, 0]
        except InputError as error:
            return Trial(None, failure=str(error))
        return Trial(endings == ENDINGS.index(Ending.WON))

    def _referee(self, spec: AgentSpec) -> Referee:
        return Referee(RunConfig(self._rules, None, (spec.text,), (spec,), self._seed))


def agent_with(spec: AgentSpec, values: Numbers) -> str:
    """The AGENT of the command line, with these values among its options."""
    target = spec.text.strip().rpartition(":")[0] if spec.options else spec.text.strip()
    options = [
        f"{name}={str(value).lower() if isinstance(value, bool) else value}"
        for name, value in (spec.options | values).items()
    ]
    return f"{target}:{','.join(options)}" if options else target


@dataclass(frozen=True)
class _Budget:
    seconds: float
    generations: int | None
    games: int | None


class _Run:
    def __init__(
        self,
        executors: Sequence[Executor],
        optimiser: Optimiser,
        history: History,
        budget: _Budget,
        seed: int,
    ) -> None:
        self._executors, self._optimiser, self._history = executors, optimiser, history
        self._budget, self._seed, self._warned = budget, seed, False
        # Every worker loads or compiles the agent now, so that the clock need not count it.
        warm_up = [each.submit("play", {}, TUNING_DEALS[:2]) for each in executors]
        for future in warm_up:
            _wins_in(future.result())
        for generation in history.generations:
            optimiser.ask()
            optimiser.tell(generation.points, generation.win_rates)

    def optimise(self, progress: bool) -> Numbers:
        budget, history = self._budget, self._history
        total = budget.generations or budget.seconds * (1 - CONFIRMING)

        def done() -> float:
            return len(history.generations) if budget.generations else history.seconds

        unit = "generation" if budget.generations else "s"
        with progress_bar(int(total), int(min(done(), total)), progress, unit) as bar:
            while done() < total:
                history.generations.append(generation := self._next_generation())
                history.save()
                rate = np.mean([rate for rate in generation.win_rates if rate != FAILED])
                bar.set_postfix_str(f"trials win {percent(float(rate))}", refresh=False)
                bar.update(int(min(done(), total)) - bar.n)
        return self._optimiser.best()

    def _next_generation(self) -> Generation:
        optimiser, budget, began = self._optimiser, self._budget, time.perf_counter()
        share = (1 - CONFIRMING) / (budget.generations or GENERATIONS) / optimiser.population
        games = budget.games or min(max(self._games_in(share), FEWEST_GAMES), MOST_GAMES)
        rng = np.random.default_rng([self._seed, len(self._history.generations)])
        deals = TUNING_DEALS[rng.integers(len(TUNING_DEALS) - games + 1) :][:games]
        points = optimiser.ask()
        calls = [(optimiser.values_at(point), deals) for point in points]
        trials: list[Trial] = [*in_order(self._executors, "play", calls)]
        if failures := [trial.failure for trial in trials if trial.won is None]:
            if len(failures) == len(trials):
                raise InputError(f"every trial failed, so try a smaller spread: {failures[0]}")
            if not self._warned:
                self._warned = True
                warnings.warn(f"trials that fail count as the worst: {failures[0]}", stacklevel=4)
        rates = [FAILED if trial.won is None else float(trial.won.mean()) for trial in trials]
        optimiser.tell(points, rates)
        return Generation(points, rates, games, time.perf_counter() - began)

    def _games_in(self, share: float) -> int:
        """How many fit in a share of the minutes, at the pace of the last generation."""
        if not self._history.generations:
            return 0
        last = self._history.generations[-1]
        return int(share * self._budget.seconds * last.games * len(last.points) / last.seconds)

    def confirm(self, values: Numbers, progress: bool) -> tuple[Array, Array]:
        """The wins on held-out deals, of the agent as it was given and with the values."""
        budget = self._budget
        count = 10 * budget.games if budget.games else self._games_in(CONFIRMING / 2)
        deals = HELD_OUT_DEALS[: max(count, FEWEST_HELD_OUT)]
        size = min(len(deals) // 4, HELD_OUT_TASK)
        tasks = [deals[first : first + size] for first in range(0, len(deals), size)]
        calls = [(each, task) for task in tasks for each in ({}, values)]
        wins = []
        with progress_bar(2 * len(deals), 0, progress, "game") as bar:
            for trial in in_order(self._executors, "play", calls):
                wins.append(_wins_in(trial))
                bar.update(len(wins[-1]))
        return np.concatenate(wins[::2]), np.concatenate(wins[1::2])


def _wins_in(trial: Trial) -> Array:
    if trial.won is None:
        raise InputError(trial.failure)
    return trial.won
