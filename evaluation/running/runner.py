"""Running a plan, from its first deal or from where its journal stops."""

import sys
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from tqdm import tqdm

from easthaven_env.internal import InputError, whole_number
from easthaven_env.kernels import Array
from easthaven_env.solver import Verdict, check_budget
from easthaven_evaluation.executors.opening import MOST_WORKERS, open_executors
from easthaven_evaluation.executors.worker import Call
from easthaven_evaluation.plan import Plan
from easthaven_evaluation.provenance import code_digest, versions
from easthaven_evaluation.referee import Measured, Referee
from easthaven_evaluation.results import ImpossibleWinError
from easthaven_evaluation.rows import VERDICTS, Table
from easthaven_evaluation.running.journal import Journal
from easthaven_evaluation.running.replaying import find_change
from easthaven_evaluation.running.schedule import complete
from easthaven_evaluation.running.sheet import SOLVER, Sheet

_LOG_SECONDS = 5  # between two progress lines, where standard error is not a terminal


@dataclass(frozen=True)
class RunOptions:
    """How a plan is run, as in `evaluate`. None of it changes the results."""

    workers: int = 1
    progress: bool = False
    ray: str | None = None
    timeout: float | None = None
    isolate: bool = False


def run_plan(plan: Plan, options: RunOptions, journal: Journal | None) -> Table:
    return _Run(plan, journal).complete(options)


def progress_bar(total: int, done: int, shown: bool, unit: str = "deal") -> tqdm:
    pace = {} if sys.stderr.isatty() else {"delay": _LOG_SECONDS, "mininterval": _LOG_SECONDS}
    return tqdm(total=total, initial=done, unit=unit, leave=False, disable=not shown, **pace)


class _Run:
    def __init__(self, plan: Plan, journal: Journal | None) -> None:
        self._plan, self._journal, self._sheet = plan, journal, Sheet(plan)
        self._files: list[str] | None = None
        # By place, for rows that are not whole yet: each winner, and its actions.
        self._wins: dict[int, list[tuple[int, list[int]]]] = {}

    def complete(self, options: RunOptions) -> Table:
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
                job.warm_up()  # once for all the workers, while they do their imports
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
