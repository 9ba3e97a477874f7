"""Slow work, done in the background: once for all who ask, and only while somebody does."""

import threading
import time
from collections.abc import Callable, Generator, Hashable
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

Value = TypeVar("Value")

LEASE = 2.0  # seconds for which a task goes on after it was last asked for
MOST_TASKS = 500


class Progress(NamedTuple):
    done: int
    total: int


Steps = Generator[Progress, None, Value]  # a task can be paused wherever it yields


class Task(Future[Any]):
    def __init__(self, steps: Steps[Any]) -> None:
        super().__init__()
        self._steps, self.progress = steps, Progress(0, 0)
        self.error_told = False
        self.asked_at = self.stepped_at = 0.0

    @property
    def wanted(self) -> bool:
        return time.monotonic() - self.asked_at < LEASE

    def step(self) -> None:
        try:
            self.progress = next(self._steps)
        except StopIteration as end:
            self.set_result(end.value)
        except BaseException as error:
            self.set_exception(error)
        self.stepped_at = time.monotonic()


class Pending(Exception):
    """The answer is still being worked out. Ask again, or the work stops."""

    def __init__(self, task: Task) -> None:
        self.task = task


class Tasks:
    """One thread takes the wanted tasks in turn, a step at a time. The latest results are kept."""

    def __init__(self) -> None:
        self._tasks: dict[Hashable, Task] = {}  # the one asked for longest ago comes first
        self._lock = threading.Lock()
        self._working = False

    def result(self, key: Hashable, steps: Callable[[], Steps[Value]]) -> Value:
        """Never waits: until the task named `key` has finished, this raises `Pending`."""
        with self._lock:
            task = self._tasks.pop(key, None)
            if task is None or (task.error_told and not task.wanted):  # a failure gets another try
                task = Task(steps())
            self._tasks[key], task.asked_at = task, time.monotonic()
            if len(self._tasks) > MOST_TASKS:
                del self._tasks[next(iter(self._tasks))]
            if not task.done():
                if not self._working:
                    self._working = True
                    threading.Thread(target=self._work, daemon=True).start()
                raise Pending(task)
            task.error_told = task.exception() is not None
            return task.result()

    def call(self, function: Callable[..., Value], *arguments: Hashable) -> Value:
        """Like `result`, for work that is a single step."""

        def steps() -> Steps[Value]:
            yield from ()
            return function(*arguments)

        return self.result((function, *arguments), steps)

    def _work(self) -> None:
        while task := self._next_task():
            task.step()

    def _next_task(self) -> Task | None:
        with self._lock:
            waiting = [task for task in self._tasks.values() if task.wanted and not task.done()]
            self._working = bool(waiting)
            return min(waiting, key=lambda task: task.stepped_at, default=None)
