"""Sharing a list of calls out among executors."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from tqdm import tqdm

from easthaven_evaluation.parallel.executors import Executor

_LOG_SECONDS = 5  # between two progress lines, where standard error is not a terminal


def progress_bar(total: int, done: int, shown: bool, unit: str = "deal") -> tqdm:
    pace = {} if sys.stderr.isatty() else {"delay": _LOG_SECONDS, "mininterval": _LOG_SECONDS}
    return tqdm(total=total, initial=done, unit=unit, leave=False, disable=not shown, **pace)


def in_order(
    executors: Sequence[Executor], method: str, calls: Iterable[tuple[Any, ...]]
) -> Iterator[Any]:
    """The results, in the order of the calls. Each call goes to the next executor that is idle."""
    idle, busy, waiting = [*executors], dict[Future[Any], Executor](), list[Future[Any]]()
    for arguments in calls:
        if not idle:
            idle += [busy.pop(each) for each in wait(busy, return_when=FIRST_COMPLETED).done]
        while waiting and waiting[0].done():
            yield waiting.pop(0).result()
        executor = idle.pop()
        waiting.append(executor.submit(method, *arguments))
        busy[waiting[-1]] = executor
    for future in waiting:
        yield future.result()
