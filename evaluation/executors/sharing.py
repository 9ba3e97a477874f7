"""Sharing a list of calls out among executors."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from easthaven_evaluation.executors.opening import Executor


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
