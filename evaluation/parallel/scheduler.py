"""Sharing calls out among executors."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from typing import Any, TypeVar

from tqdm import tqdm

from easthaven_evaluation.parallel.executors import Executor
from easthaven_evaluation.parallel.worker import TICK

Key = TypeVar("Key")

_CHUNK_SECONDS = 0.25  # long enough to make messages cheap, short enough to lose little
_LOG_SECONDS = 5  # between two progress lines, where standard error is not a terminal


def share_out(
    executors: Sequence[Executor], calls: Iterable[tuple[Key, Sequence[Any]]]
) -> Iterator[tuple[Key, Any]]:
    """Each call's key and result, as it comes. A call is a method's name, then its arguments.

    A call is drawn only when an executor is idle, so it may depend on the results so far. After
    an error the running calls finish, and the error of the earliest is raised.
    """
    numbered, idle = enumerate(calls), [*executors]
    running: dict[Future[Any], tuple[int, Key, Executor]] = {}
    errors: dict[int, BaseException] = {}
    while True:
        for number, (key, call) in islice(numbered, 0 if errors else len(idle)):
            executor = idle.pop()
            running[executor.submit(*call)] = number, key, executor
        if not running:
            break
        # On Windows, Ctrl-C cannot break into a wait that has no timeout.
        for future in wait(running, TICK, FIRST_COMPLETED).done:
            number, key, executor = running.pop(future)
            if (error := future.exception()) is None:
                idle.append(executor)
                yield key, future.result()
            else:
                errors[number] = error
    if errors:
        raise errors[min(errors)]


def in_order(
    executors: Sequence[Executor], method: str, calls: Iterable[tuple[Any, ...]]
) -> Iterator[Any]:
    """The results of one method for each tuple of arguments, in their order."""
    early, due = {}, 0
    for number, result in share_out(executors, enumerate((method, *each) for each in calls)):
        early[number] = result
        while due in early:
            yield early.pop(due)
            due += 1


class Chunks:
    """Cuts items into chunks that take about a quarter of a second, and hold at most `most`."""

    def __init__(self, items: Any, executors: int = 1, most: int = 8192) -> None:
        self.left, self._executors, self._most, self._size = items, executors, most, 1

    def take(self) -> Any:
        """They shrink towards the end, so that all executors finish together."""
        size = min(self._size, 1 + len(self.left) // (2 * self._executors))
        chunk, self.left = self.left[:size], self.left[size:]
        return chunk

    def note_time(self, items: int, seconds: float) -> None:
        fitting = int(items * _CHUNK_SECONDS / max(seconds, 1e-6))
        self._size = max(1, min(2 * items, fitting, self._most))


def progress_bar(total: int | None, done: int, shown: bool, unit: str = "deal") -> tqdm:
    if not shown or sys.stderr is None:  # pythonw has none
        return tqdm(total=total, initial=done, disable=True)
    pace = {} if sys.stderr.isatty() else {"delay": _LOG_SECONDS, "mininterval": _LOG_SECONDS}
    return tqdm(total=total, initial=done, unit=unit, leave=False, **pace)
