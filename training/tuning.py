"""`tune`: fit an agent's numeric options, and confirm the gain on other deals."""

import hashlib
import inspect
import os
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from easthaven_agents.loading.makers import Numbers, numeric_options
from easthaven_agents.loading.specs import AgentSpec
from easthaven_agents.playing import describe_error
from easthaven_env import InputError, Rules
from easthaven_env.checks import one_of, real_number, whole_number
from easthaven_env.files import locked_folder
from easthaven_env.kernels import CARDS, Array
from easthaven_evaluation.parallel import (
    TIMEOUT,
    Executor,
    check_timeout,
    in_order,
    open_executors,
    progress_bar,
)
from easthaven_evaluation.runs import GameRow, Referee, RunConfig
from easthaven_evaluation.statistics import Interval, paired_difference, wilson_interval
from easthaven_evaluation.tables import format_table, percent, percent_range
from easthaven_training.cma_es import Generation, Optimiser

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
        agent: with the tuned options, as `evaluate` takes it: an AGENT, or a class's instance.
        start, options: the values before and after.
        generations, games: how many the optimiser played.
        before, after: the win rates on `held_out` deals that the optimiser never met.
        interval: the paired 95% interval of their difference.
        cards_home: in a mean game on those deals, before and after.
    """

    agent: Any
    rules: str
    start: Numbers
    options: Numbers
    generations: int
    games: int
    held_out: int
    before: float
    after: float
    interval: Interval
    cards_home: tuple[float, float]
    _text: str = field(repr=False)  # of the agent

    def to_dict(self) -> dict[str, Any]:
        """What `easthaven tune --json` prints."""
        plain = vars(self) | {"interval": [*self.interval], "cards_home": [*self.cards_home]}
        return plain | {"agent": plain.pop("_text"), "gain": self.after - self.before}

    def __str__(self) -> str:
        rows = [[name, f"{self.start[name]:g}", f"{new:g}"] for name, new in self.options.items()]
        low, high = (100 * end for end in self.interval)
        verdict = (
            "a gain" if low > 0 else "a loss: keep the old values" if high < 0 else "no clear gain"
        )
        if not self.before and not self.after:
            before, after = self.cards_home
            verdict += f".\nIt sent {before:.1f} cards home a game before, and {after:.1f} after"
        return (
            f"Rules {self.rules}, {self.generations:,} generations, {self.games:,} games.\n\n"
            f"{format_table([['option', 'before', 'after'], *rows])}\n\n"
            f"On {self.held_out:,} other deals it won {self._rate(self.before)} before\n"
            f"and {self._rate(self.after)} after. The difference is "
            f"{100 * (self.after - self.before):+z.1f} points\n"
            f"(paired 95% interval {low:+z.1f} to {high:+z.1f}), which is {verdict}."
            f"\n\n{self._text}"
        )

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _rate(self, rate: float) -> str:
        interval = wilson_interval(round(rate * self.held_out), self.held_out)
        return f"{percent(rate)} (95% interval {percent_range(interval)})"


def tune(
    agent: str | os.PathLike[str] | type,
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
        agent: an AGENT of the command line, whose options are the starting values, or a class.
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
    subject = _Class(agent) if isinstance(agent, type) else _Named(AgentSpec.parse(agent))
    rules = Rules.parse(rules)
    budget = _Budget(
        60 * real_number(minutes, "minutes", 1e-6, 1e6),
        generations if generations is None else whole_number(generations, "generations", least=1),
        games if games is None else whole_number(games, "games", 1, len(TUNING_DEALS)),
    )
    spread, seed = real_number(spread, "the spread", 0.001, 10), whole_number(seed, "the seed")
    if out is not None and not os.fspath(out):
        raise InputError("the folder's name is empty")
    isolate = check_timeout(timeout) is not None and not subject.is_built_in
    state = partial(_Trials, subject, rules, seed)
    with open_executors(state, workers, isolate=isolate, timeout=timeout) as executors:
        offered, files = executors[0].submit("describe").result()
        start = _chosen(subject.name, offered, only)
        settings = {"agent": subject.name, "rules": str(rules), "options": start, "files": files}
        settings |= {"spread": spread, "seed": seed}
        with _file_in(out) as file:
            optimiser = Optimiser(settings, file, one_unit=subject.is_built_in)
            run = _Run(executors, optimiser, budget, seed)
            values = run.optimise(progress)
            before, after = run.confirm(values, progress)
            text, tuned = subject.text(values), subject.player(values)
            tuning = Tuning(
                agent=text if isinstance(tuned, AgentSpec) else tuned,
                rules=str(rules),
                start=start,
                options=values,
                generations=len(optimiser.generations),
                games=sum(each.games * len(each.points) for each in optimiser.generations),
                held_out=len(before),
                before=_win_rate(before),
                after=_win_rate(after),
                interval=paired_difference(after == CARDS, before == CARDS).interval,
                cards_home=(float(before.mean()), float(after.mean())),
                _text=text,
            )
            optimiser.save(tuning.to_dict())
    return tuning


@contextmanager
def _file_in(out: str | os.PathLike[str] | None) -> Iterator[Path | None]:
    if out is None:
        yield None
        return
    with locked_folder(Path(out)):
        try:
            yield Path(out, "tuning.json")
        except (KeyboardInterrupt, OSError) as stop:
            stop.add_note(f"finished generations are kept in {out}, and the same command goes on")
            raise


def _chosen(agent: str, offered: Numbers, only: Iterable[str] | None) -> Numbers:
    if not offered:
        raise InputError(
            f"agent {agent!r} has no numeric options to tune. A class offers them as keywords "
            "with numbers for defaults, as in __init__(self, turn=3.0, home=2.0); or give starting "
            "values after its name, as in mine.py:Mine:turn=3.0"
        )
    names = [*offered] if only is None else [only] if isinstance(only, str) else [*only]
    if not names:
        raise InputError(f"name an option to tune: {', '.join(offered)}")
    return {name: offered[one_of(name, "numeric option", offered)] for name in names}


class _Named:
    """An AGENT of the command line, to be played with other values for its options."""

    def __init__(self, spec: AgentSpec) -> None:
        self.source, self.name, self.is_built_in = spec, spec.text, spec.kind == "built-in"

    def text(self, values: Numbers) -> str:
        options = [
            f"{name}={str(value).lower() if isinstance(value, bool) else value}"
            for name, value in (self.source.options | values).items()
        ]
        return f"{self.source.target}:{','.join(options)}" if options else self.source.target

    def player(self, values: Numbers) -> Any:
        return AgentSpec.parse(self.text(values))


class _Class:
    """The same for a class that no file holds, as in a notebook."""

    is_built_in = False

    def __init__(self, source: type) -> None:
        self.source, self.name = source, source.__name__

    def text(self, values: Numbers) -> str:
        return f"{self.name}({', '.join(f'{name}={value}' for name, value in values.items())})"

    def player(self, values: Numbers) -> Any:
        try:
            return self.source(**values)
        except Exception as error:
            raise InputError(f"{self.text(values)} failed: {describe_error(error)}") from error

    def digests(self) -> list[str]:
        """Of its methods, so that a run does not go on after they were edited."""
        codes = [
            method.__code__ for _, method in inspect.getmembers(self.source, inspect.isfunction)
        ]
        numbers = [
            each for code in codes for each in code.co_consts if isinstance(each, int | float)
        ]
        content = [(code.co_code, code.co_names) for code in codes], numbers
        return [hashlib.sha256(repr(content).encode()).hexdigest()]


class _Trials:
    """The state of a worker. It plays as `evaluate` would."""

    def __init__(self, subject: _Named | _Class, rules: Rules, seed: int) -> None:
        self._subject, self._rules, self._seed = subject, rules, seed

    def describe(self) -> tuple[Numbers, list[str]]:
        """The options on offer, and the digests of the agent's own code."""
        subject, files = self._subject, self._referee({}).describe().files
        digests = subject.digests() if isinstance(subject, _Class) else files
        return numeric_options(subject.source, self._rules), digests

    def play(self, values: Numbers, deals: range) -> Array | str:
        """The cards home in each game, or why the agent failed with these values."""
        try:
            return GameRow(*self._referee(values).measure(0, [*deals], False).rows.T).cards_home
        except InputError as error:
            return str(error)

    def _referee(self, values: Numbers) -> Referee:
        name, player = self._subject.text(values), self._subject.player(values)
        return Referee(RunConfig(self._rules, None, (name,), (player,), self._seed))


class _Budget(NamedTuple):
    seconds: float
    generations: int | None
    games: int | None


class _Run:
    def __init__(
        self, executors: Sequence[Executor], optimiser: Optimiser, budget: _Budget, seed: int
    ) -> None:
        self._executors, self._optimiser, self._history = (
            executors,
            optimiser,
            optimiser.generations,
        )
        self._budget, self._seed, self._warned = budget, seed, False
        # Every worker loads or compiles the agent now, so that the clock need not count it.
        for future in [each.submit("play", {}, TUNING_DEALS[:2]) for each in executors]:
            _unless_failed(future.result())

    def optimise(self, progress: bool) -> Numbers:
        budget, history = self._budget, self._history
        total = budget.generations or budget.seconds * (1 - CONFIRMING)

        def done() -> float:
            return len(history) if budget.generations else sum(each.seconds for each in history)

        unit = "generation" if budget.generations else "s"
        with progress_bar(int(total), int(min(done(), total)), progress, unit) as bar:
            while done() < total:
                self._optimiser.tell(generation := self._next_generation())
                self._optimiser.save()
                rate = np.mean([rate for rate in generation.win_rates if rate != FAILED])
                bar.set_postfix_str(f"trials win {percent(float(rate))}", refresh=False)
                bar.update(int(min(done(), total)) - bar.n)
        return self._optimiser.best()

    def _next_generation(self) -> Generation:
        optimiser, budget, began = self._optimiser, self._budget, time.perf_counter()
        share = (1 - CONFIRMING) / (budget.generations or GENERATIONS) / optimiser.population
        games = budget.games or min(max(self._games_in(share), FEWEST_GAMES), MOST_GAMES)
        rng = np.random.default_rng([self._seed, len(self._history)])
        deals = TUNING_DEALS[rng.integers(len(TUNING_DEALS) - games + 1) :][:games]
        points = optimiser.ask()
        calls = [(optimiser.values_at(point), deals) for point in points]
        trials = [*in_order(self._executors, "play", calls)]
        if failures := [trial for trial in trials if isinstance(trial, str)]:
            if len(failures) == len(trials):
                raise InputError(f"every trial failed, so try a smaller spread: {failures[0]}")
            if not self._warned:
                self._warned = True
                warnings.warn(f"trials that fail count as the worst: {failures[0]}", stacklevel=4)
        rates = [FAILED if isinstance(trial, str) else _win_rate(trial) for trial in trials]
        home = [0 if isinstance(trial, str) else float(trial.mean()) for trial in trials]
        return Generation(points, rates, games, time.perf_counter() - began, home)

    def _games_in(self, share: float) -> int:
        """How many fit in a share of the minutes, at the pace of the last generation."""
        if not self._history:
            return 0
        last = self._history[-1]
        return int(share * self._budget.seconds * last.games * len(last.points) / last.seconds)

    def confirm(self, values: Numbers, progress: bool) -> tuple[Array, Array]:
        """The cards home on held-out deals, of the agent as it was given and with the values."""
        budget = self._budget
        count = 10 * budget.games if budget.games else self._games_in(CONFIRMING / 2)
        deals = HELD_OUT_DEALS[: max(count, FEWEST_HELD_OUT)]
        size = min(len(deals) // 4, HELD_OUT_TASK)
        tasks = [deals[first : first + size] for first in range(0, len(deals), size)]
        calls = [(each, task) for task in tasks for each in ({}, values)]
        home = []
        with progress_bar(2 * len(deals), 0, progress, "game") as bar:
            for trial in in_order(self._executors, "play", calls):
                home.append(_unless_failed(trial))
                bar.update(len(trial))
        return np.concatenate(home[::2]), np.concatenate(home[1::2])


def _unless_failed(trial: Array | str) -> Array:
    if isinstance(trial, str):
        raise InputError(trial)
    return trial


def _win_rate(cards_home: Array) -> float:
    return float(np.mean(cards_home == CARDS))
