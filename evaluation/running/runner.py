"""Running a job over many deals."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from easthaven_env.internal import require_extra, whole_number
from easthaven_env.solver import check_budget
from easthaven_evaluation.deal_numbers import describe_deals
from easthaven_evaluation.referee import Job
from easthaven_evaluation.rows import Table
from easthaven_evaluation.running.journal import Journal
from easthaven_evaluation.running.lanes import Lane, ThisProcess
from easthaven_evaluation.running.provenance import code_digest, file_digests, versions
from easthaven_evaluation.running.schedule import Schedule
from easthaven_evaluation.running.workers import Worker

MOST_WORKERS = 1024
_LOG_SECONDS = 5  # between two progress lines, where standard error is not a terminal


@dataclass(frozen=True)
class RunOptions:
    """How a job is run. None of it changes the results.

    Attributes:
        workers: processes on this machine.
        progress: whether to show a bar on standard error.
        timeout: the seconds that someone's own agent may take over a move. With a timeout, such an
            agent never runs in the calling process.
        journal: where results are kept as they come, and found again after an interruption.
        ray: the address of a Ray cluster, to use in place of `workers`.
    """

    workers: int = 1
    progress: bool = False
    timeout: float | None = None
    journal: Journal | None = None
    ray: str | None = None


def run_job(job: Job, deals: Sequence[int], options: RunOptions) -> Table:
    workers = min(whole_number(options.workers, "workers", 1, MOST_WORKERS), len(deals))
    if options.ray is not None:
        require_extra("ray")
    elif job.budget is not None:
        check_budget(job.budget, workers)
    table = np.zeros((len(deals), job.row_width), np.int64)
    missing = np.ones(len(deals), bool)
    journal = options.journal
    files = [] if journal is None and options.ray is None else _users_files(job, options.timeout)

    if journal is not None:
        journal.begin(_settings(job, deals, files))
        for place, row in journal.rows(*table.shape):
            table[place], missing[place] = row, False
    left = int(missing.sum())
    if not left:
        return table

    def keep(places: list[int], rows: list[list[int]]) -> None:
        table[places] = rows
        if journal is not None:
            journal.append(zip(places, rows, strict=True))
        bar.update(len(places))

    with (
        _lanes(job, min(workers, left), files, options) as lanes,
        _progress_bar(len(deals), left, options.progress) as bar,
    ):
        Schedule(deals, np.flatnonzero(missing), keep).complete(lanes)
    return table


@contextmanager
def _lanes(job: Job, count: int, files: list[Path], options: RunOptions) -> Iterator[list[Lane]]:
    if options.ray is not None:
        from easthaven_evaluation.running.cluster import cluster_lanes

        with cluster_lanes(options.ray, job, files, options.timeout) as remote:
            yield remote
        return
    works_here = job.all_built_in or (options.workers == 1 and options.timeout is None)
    with ExitStack() as stack:
        # Workers do their imports while this process compiles, once for all of them.
        lanes: list[Lane] = [
            stack.enter_context(closing(Worker(job, options.timeout)))
            for _ in range(count - works_here)
        ]
        if works_here:
            lanes.insert(0, ThisProcess(job))
        if len(lanes) > works_here:
            job.rehearse()
        yield lanes


def _progress_bar(total: int, left: int, shown: bool) -> tqdm:
    pace = {} if sys.stderr.isatty() else {"delay": _LOG_SECONDS, "mininterval": _LOG_SECONDS}
    return tqdm(
        total=total, initial=total - left, unit="deal", leave=False, disable=not shown, **pace
    )


def _users_files(job: Job, timeout: float | None) -> list[Path]:
    if job.all_built_in and not any(spec.files() for spec in job.specs):
        return []
    with closing(Worker(job, timeout)) as worker:
        return worker.files_read()


def _settings(job: Job, deals: Sequence[int], files: list[Path]) -> dict[str, Any]:
    """What a stored run must share with this one. The first difference is the one reported."""
    return {
        "agents": list(job.names),
        "rules": str(job.rules),
        "deals": describe_deals(deals),
        "budget": job.budget,
        "seed": job.seed,
        "hindsight": job.hindsight,
        "files": file_digests(files),
        "versions": versions(),
        "code": code_digest(job),
    }
