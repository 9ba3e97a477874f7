"""A run's table as it fills. The solver and each agent fill a *part* of every row, apart."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from tqdm import tqdm

from easthaven_agents.internal import ENDINGS, Ending
from easthaven_env.internal import InputError, whole_number
from easthaven_env.kernels import Array
from easthaven_env.solver import Verdict, check_budget
from easthaven_evaluation.parallel.executors import MOST_WORKERS, Executor, open_executors
from easthaven_evaluation.parallel.scheduler import progress_bar
from easthaven_evaluation.parallel.worker import Call
from easthaven_evaluation.results import ImpossibleWinError
from easthaven_evaluation.runs.experiment import Experiment
from easthaven_evaluation.runs.journal import (
    VERDICTS,
    DealRow,
    GameRow,
    Journal,
    Rows,
    code_digest,
    versions,
)
from easthaven_evaluation.runs.referee import Measured, Referee, warm_up

SOLVER = 0  # agent `i` fills part `i + 1`


class Sheet:
    def __init__(self, plan: Experiment) -> None:
        self.plan, self.parts = plan, 1 + len(plan.job.names)
        self.table = np.zeros((len(plan.deals), plan.row_width), np.int64)
        self.done = np.zeros((self.parts, len(plan.deals)), np.bool_)
        self.batch_sizes = [1] * self.parts

    def cells(self, part: int) -> Array:
        stop = len(DealRow._fields) + part * len(GameRow._fields)
        return self.table[:, 0 if part == SOLVER else stop - len(GameRow._fields) : stop]

    def batches_with(self, part: int, wanted: Array) -> Array:
        """The numbers of the part's batches that hold a wanted deal.

        A batch is always the same deals, because a game may depend on its neighbours: through a
        shared generator, or in how a network rounds.
        """
        return np.unique(np.flatnonzero(wanted) // self.batch_sizes[part])

    def places_in(self, part: int, batches: Array) -> Array:
        size, deals = self.batch_sizes[part], len(self.plan.deals)
        places = (np.sort(batches)[:, None] * size + np.arange(min(size, deals))).ravel()
        return places[places < deals]

    def request(self, part: int, places: Array, hindsight: bool) -> Sequence[Any]:
        """The call of a `Referee` that fills these cells."""
        numbers = [self.plan.deals[place] for place in places.tolist()]
        return ("solve", numbers) if part == SOLVER else ("measure", part - 1, numbers, hindsight)


_TASK_SECONDS = 0.25  # long enough to make messages cheap, short enough to lose little
_MOST_DEALS = 8192  # in a task of several batches, so that memory stays flat


def complete(
    sheet: Sheet, executors: Sequence[Executor], keep: Callable[[int, Array, Measured], None]
) -> None:
    """The part that is furthest behind goes next, so that whole rows come early.

    After an error the other tasks finish, and that of the earliest deal is raised.
    """
    parts = range(sheet.parts)
    waiting = [sheet.batches_with(part, ~sheet.done[part]) for part in parts]
    sizes, idle = [1 for _ in parts], list(executors)
    running: dict[Future[Measured], tuple[Executor, int, int, Array]] = {}
    failures: dict[tuple[int, int], BaseException] = {}

    def behind() -> list[tuple[int, int]]:
        return [(waiting[p][0] * sheet.batch_sizes[p], p) for p in parts if len(waiting[p])]

    while running or (behind() and not failures):
        while idle and behind() and not failures:
            _, part = min(behind())
            # Tasks shrink towards the end, so that all executors finish together.
            count = min(sizes[part], 1 + len(waiting[part]) // (2 * len(executors)))
            places = sheet.places_in(part, waiting[part][:count])
            waiting[part], executor = waiting[part][count:], idle.pop()
            request = sheet.request(part, places, sheet.plan.job.hindsight)
            running[executor.submit(*request)] = executor, part, count, places
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            executor, part, count, places = running.pop(future)
            if (error := future.exception()) is not None:
                failures[places[0], part] = error
                continue
            idle.append(executor)
            keep(part, places, future.result())
            fitting = int(count * _TASK_SECONDS / max(future.result().seconds, 1e-6))
            sizes[part] = max(1, min(2 * count, fitting, _MOST_DEALS // sheet.batch_sizes[part]))
    if failures:
        raise failures[min(failures)]


FEWEST_DEALS = 16  # for each part, however slow
SECONDS = 1.0  # for each part; ten times as long if an agent's file has changed


def find_change(sheet: Sheet, call: Call, files_changed: bool) -> str | None:
    """Who does otherwise than the sheet says, and on which deal; None if nobody does."""
    for part in range(sheet.parts):
        done = sheet.done[part].copy()
        batches = np.random.default_rng(0).permutation(sheet.batches_with(part, done))
        allowance = SECONDS * (10 if files_changed and part != SOLVER else 1)
        count, deals = 1, 0
        while len(batches) and (deals < FEWEST_DEALS or allowance > 0):
            places, batches = sheet.places_in(part, batches[:count]), batches[count:]
            found = call(*sheet.request(part, places, hindsight=False))
            was, now = (_gist(part, rows) for rows in (sheet.cells(part)[places], found.rows))
            if (differs := (was != now).any(axis=1) & done[places]).any():
                deal = sheet.plan.deals[places[differs.argmax()]]
                if part == SOLVER:
                    return f"the solver no longer does the same on deal {deal}"
                return f"agent {sheet.plan.job.names[part - 1]!r} plays deal {deal} differently now"
            deals, allowance = deals + len(places), allowance - found.seconds
            count = min(2 * count, 32)
    return None


def _gist(part: int, rows: np.ndarray) -> np.ndarray:
    """Times differ. So do two endings: the first release called a policy's dead end resigning."""
    if part == SOLVER:
        return rows
    return np.column_stack([rows[:, 0] == ENDINGS.index(Ending.WON), rows[:, 1:3]])


@dataclass(frozen=True)
class RunOptions:
    """How a plan is run, as in `evaluate`. None of it changes the results."""

    workers: int = 1
    progress: bool = False
    ray: str | None = None
    timeout: float | None = None
    isolate: bool = False


def run_plan(plan: Experiment, options: RunOptions, journal: Journal | None) -> Rows:
    return _Run(plan, journal).complete(options)


class _Run:
    def __init__(self, plan: Experiment, journal: Journal | None) -> None:
        self._plan, self._journal, self._sheet = plan, journal, Sheet(plan)
        self._files: list[str] | None = None
        # By place, for rows that are not whole yet: each winner, and its actions.
        self._wins: dict[int, list[tuple[int, list[int]]]] = {}

    def complete(self, options: RunOptions) -> Rows:
        plan, job, sheet, journal = self._plan, self._plan.job, self._sheet, self._journal
        asked = whole_number(options.workers, "workers", 1, MOST_WORKERS)
        workers = min(asked, len(plan.deals))
        if options.ray is None and job.budget is not None:
            check_budget(job.budget, workers)
        if journal is not None:
            journal.begin(plan.settings())
            for place, row in journal.rows(*sheet.table.shape):
                sheet.table[place], sheet.done[:, place] = row, True

        with open_executors(
            partial(Referee, job),
            workers,
            options.ray,
            isolate=(options.isolate or asked > 1) and not job.all_built_in,
            timeout=options.timeout,
            files=job.files(),
            check=self._check_replacement,
        ) as executors:
            descriptions = [executor.submit("describe") for executor in executors]
            if workers > 1 and options.ray is None:
                warm_up(job)  # once for all the workers, while they do their imports
            sheet.batch_sizes[1:], self._files = descriptions[0].result()
            if journal is not None:
                self._join(journal, lambda *request: executors[0].submit(*request).result())
            whole = int(sheet.done[SOLVER].sum())
            with progress_bar(len(plan.deals), whole, options.progress) as bar:
                complete(sheet, executors, partial(self._keep, bar))
        return sheet.table

    def _join(self, journal: Journal, call: Call) -> None:
        if not journal.has_results:
            facts: dict[str, Any] = {"files": self._files, "curves": self._plan.curves}
            journal.settings |= facts | {"versions": versions(), "code": code_digest()}
        elif change := find_change(self._sheet, call, journal.settings.get("files") != self._files):
            raise InputError(
                f"{journal.folder} holds another run: {change}, so it has changed since or does "
                "not repeat; choose a new --out"
            )

    def _check_replacement(self, call: Call) -> None:
        """A new worker loads the agents' files as they are now."""
        gone = {*(self._files or ())} - {*call("describe").files}
        names = ", ".join(sorted(digest.partition(" ")[2] for digest in gone))
        change = f"{names} changed during the run" if names else None
        if change := change or find_change(self._sheet, call, files_changed=False):
            raise InputError(f"a worker died, and no new one can take over: {change}")

    def _keep(self, bar: tqdm, part: int, places: Array, measured: Measured) -> None:
        sheet = self._sheet
        new = ~sheet.done[part, places]
        places = places[new]
        sheet.cells(part)[places], sheet.done[part, places] = measured.rows[new], True
        for place in places.tolist() if measured.wins else ():
            if (actions := measured.wins.get(self._plan.deals[place])) is not None:
                self._wins.setdefault(place, []).append((part - 1, actions))

        whole = places[np.all(sheet.done[:, places], axis=0)].tolist()
        for place in whole if self._wins else ():
            self._check_wins(place)
        if self._journal is not None and whole:
            self._journal.append(zip(whole, sheet.table[whole].tolist(), strict=True))
        bar.update(len(whole))

    def _check_wins(self, place: int) -> None:
        for player, actions in self._wins.pop(place, ()):
            if self._sheet.table[place, 0] == VERDICTS.index(Verdict.IMPOSSIBLE):
                raise ImpossibleWinError(
                    f"agent {self._plan.job.names[player]!r} on deal {self._plan.deals[place]} won "
                    f"under the rules {self._plan.job.rules}, though the solver called the deal "
                    f"impossible. This is a fault in Easthaven; please report it, with {actions}"
                )
