"""An executor holds a state, such as built agents, and calls its methods on request."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Protocol

from easthaven_env import InputError
from easthaven_env.checks import require_extra, whole_number
from easthaven_evaluation.parallel.shipment import Shipment
from easthaven_evaluation.parallel.worker import Call, Worker

MOST_WORKERS = 1024
TIMEOUT = 20  # seconds


class Executor(Protocol):
    def submit(self, method: str, *arguments: Any) -> Future[Any]:
        """Call a method of the state. The calls of one executor run in order."""


@contextmanager
def open_executors(
    make_state: Callable[[], Any],
    workers: int = 1,
    ray: str | None = None,
    *,
    isolate: bool = False,
    timeout: float | None = None,
    files: Iterable[Path] = (),
    check: Callable[[Call], None] | None = None,
) -> Iterator[list[Executor]]:
    """Leaving the context ends the workers, and any calls that they are in.

    Args:
        make_state: runs once in each worker, and again in one that replaces it.
        workers: processes on this machine. One means this process, unless `isolate`.
        ray: the address of a cluster, to have an executor for each of its CPUs instead.
        timeout: the seconds that code under `heartbeat.watched` may take between two beats.
        files: the files and folders that a cluster's nodes need.
        check: is given each worker that replaces a dead one here, and raises if it must not.
    """
    workers, timeout = whole_number(workers, "workers", 1, MOST_WORKERS), check_timeout(timeout)
    if ray is None and workers == 1 and not isolate:
        yield [_ThisProcess(make_state())]
        return
    shipment, warned = Shipment.of(make_state), set[str]()
    with ExitStack() as stack:
        remotes: list[Any] = [Worker(shipment, timeout, check) for _ in range(workers)]
        if ray is not None:
            require_extra("ray")
            from easthaven_evaluation.parallel.cluster import cluster_slots

            remotes = stack.enter_context(cluster_slots(ray, shipment, timeout, files))
        executors = [stack.enter_context(closing(_Threaded(each, warned))) for each in remotes]
        stack.callback(lambda: [each.cancelled.set() for each in remotes])  # all at once
        yield [*executors]


def check_timeout(timeout: float | None) -> float | None:
    if timeout is not None and not timeout > 0:
        raise InputError(f"the timeout must be more than 0 seconds, not {timeout}")
    return timeout


class _ThisProcess:
    def __init__(self, state: Any) -> None:
        self._state = state

    def submit(self, method: str, *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(getattr(self._state, method)(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


class _Threaded:
    """A thread waits on a worker or a cluster's slot, and passes on each of its warnings once."""

    def __init__(self, remote: Worker, warned: set[str]) -> None:
        self._remote, self._warned = remote, warned
        self._thread = ThreadPoolExecutor(1, "easthaven-executor")

    def submit(self, method: str, *arguments: Any) -> Future[Any]:
        return self._thread.submit(self._call, method, arguments)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._remote.stop()

    def _call(self, method: str, arguments: tuple[Any, ...]) -> Any:
        value, messages = self._remote.call(method, arguments)
        for message in messages:
            if message not in self._warned:
                self._warned.add(message)
                warnings.warn(message, stacklevel=1)
        return value
