"""Slow work, done in the background: once for all who ask, and only while somebody does."""

import threading
import time
from collections.abc import Callable, Generator, Hashable
from typing import Any, NamedTuple, TypeVar

Value = TypeVar("Value")

LEASE = 2.0  # seconds for which a job goes on after it was last asked for
MOST_JOBS = 500


class Progress(NamedTuple):
    done: int
    total: int


Steps = Generator[Progress, None, Value]  # a job can be paused wherever it yields


class Job:
    def __init__(self, steps: Steps[Any]) -> None:
        self._steps = steps
        self.progress = Progress(0, 0)
        self.finished = False
        self.value: Any = None
        self.error: BaseException | None = None
        self.error_told = False
        self.asked_at = self.stepped_at = 0.0

    @property
    def wanted(self) -> bool:
        return time.monotonic() - self.asked_at < LEASE

    def step(self) -> None:
        try:
            self.progress = next(self._steps)
        except StopIteration as end:
            self.value, self.finished = end.value, True
        except BaseException as error:
            self.error, self.finished = error, True
        self.stepped_at = time.monotonic()


class Pending(Exception):
    """The answer is still being worked out. Ask again, or the work stops."""

    def __init__(self, job: Job) -> None:
        self.job = job


class Jobs:
    """One thread takes the wanted jobs in turn, a step at a time. The latest results are kept."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, Job] = {}  # the one asked for longest ago comes first
        self._lock = threading.Lock()
        self._working = False

    def result(self, key: Hashable, steps: Callable[[], Steps[Value]]) -> Value:
        """Never waits: until the job named `key` has finished, this raises `Pending`."""
        with self._lock:
            job = self._jobs.pop(key, None)
            if job is None or (job.error_told and not job.wanted):  # a failure gets another try
                job = Job(steps())
            self._jobs[key], job.asked_at = job, time.monotonic()
            if len(self._jobs) > MOST_JOBS:
                del self._jobs[next(iter(self._jobs))]
            if not job.finished:
                if not self._working:
                    self._working = True
                    threading.Thread(target=self._work, daemon=True).start()
                raise Pending(job)
            if job.error is not None:
                job.error_told = True
                raise job.error
            return job.value

    def call(self, function: Callable[..., Value], *arguments: Hashable) -> Value:
        """Like `result`, for work that is a single step."""

        def steps() -> Steps[Value]:
            yield from ()
            return function(*arguments)

        return self.result((function, *arguments), steps)

    def _work(self) -> None:
        while job := self._next_job():
            job.step()

    def _next_job(self) -> Job | None:
        with self._lock:
            waiting = [job for job in self._jobs.values() if job.wanted and not job.finished]
            self._working = bool(waiting)
            return min(waiting, key=lambda job: job.stepped_at, default=None)
