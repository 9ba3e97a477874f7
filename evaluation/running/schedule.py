"""Sharing a sheet's missing cells out among executors, in tasks sized by the time they take."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from easthaven_env.kernels import Array
from easthaven_evaluation.executors.opening import Executor
from easthaven_evaluation.referee import Measured
from easthaven_evaluation.running.sheet import Sheet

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
