"""A worker process, watched so that an agent which hangs or crashes cannot hang the run."""

import os
import re
import signal
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any

import loky
import numpy as np
from loky.process_executor import BrokenProcessPool

from easthaven_agents.internal import AgentError
from easthaven_evaluation.parallel import serving
from easthaven_evaluation.parallel.heartbeat import HEARTBEAT, LOADING
from easthaven_evaluation.parallel.serving import Reply
from easthaven_evaluation.parallel.shipment import Shipment

Call = Callable[..., Any]  # takes the name of a method of the worker's state, and its arguments

LOADING_FACTOR = 4  # building an agent may take this many times as long as one move
TICK = 0.1  # seconds between two looks at a worker
_ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
} | {"VECLIB_MAXIMUM_THREADS": "1"}


class Worker:
    """It starts with the first call, and again after a failure. One thread makes all the calls.

    Args:
        timeout: the seconds that someone's own agent may take over one move, or None.
        check: is given a worker that takes a dead one's place, and raises if it must not.
        root: on a cluster's node, the folder that holds copies of the caller's files.
    """

    def __init__(
        self,
        surroundings: Shipment,
        timeout: float | None,
        check: Callable[[Call], None] | None = None,
        root: Path | None = None,
    ) -> None:
        self._surroundings, self._root = surroundings, root
        self._timeout, self._check = timeout, check
        self._pool: loky.ProcessPoolExecutor | None = None
        self.cancelled = threading.Event()  # another thread may set it, to end a call

    def call(self, method: str, arguments: tuple[Any, ...]) -> Reply:
        try:
            return self._exchange(method, arguments)
        except BrokenProcessPool as death:
            news = f"a worker died ({_cause_of(death)}), and a new one took over its work"
        # One death may have come from outside, as when memory is short. Two have a cause.
        try:
            if self._check is not None:
                self._check(lambda method, *arguments: self._exchange(method, arguments).value)
            reply = self._exchange(method, arguments)
        except BrokenProcessPool as death:
            raise self._blame(f"crashed its worker twice ({_cause_of(death)})") from None
        return Reply(reply.value, [news, *reply.warnings])

    def stop(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.shutdown(kill_workers=True)
            self._heartbeat_file.unlink(missing_ok=True)

    def _exchange(self, method: str, arguments: tuple[Any, ...]) -> Reply:
        try:
            pool = self._pool or self._start()
            return self._wait(pool.submit(serving.call, method, arguments))
        except MemoryError:
            self.stop()
            message = "a worker ran out of memory; lower --budget or --workers"
            raise ChildProcessError(message) from None
        except BaseException:
            self.stop()
            raise

    def _start(self) -> loky.ProcessPoolExecutor:
        with tempfile.NamedTemporaryFile(prefix="easthaven-", delete=False) as file:
            self._heartbeat_file = Path(file.name)
        self._heartbeat = np.memmap(file.name, HEARTBEAT, "w+", shape=())
        self._pool = pool = loky.ProcessPoolExecutor(
            1, initializer=serving.begin, initargs=(file.name, os.getpid()), env=_ONE_THREAD
        )
        # Ctrl-C reaches the whole process group, and is ours to handle. The worker inherits this
        # thread's mask, so that it is safe while it still imports.
        if hasattr(signal, "pthread_sigmask"):
            resource_tracker.ensure_running()  # which would lift the mask
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        self._wait(pool.submit(serving.build, self._surroundings, self._root))
        return pool

    def _wait(self, future: Future[Any]) -> Any:
        # Counting ticks, and not the clock, leaves out any time that we were suspended.
        last, still = None, 0.0
        while not wait([future], TICK).done:
            if self.cancelled.is_set():
                raise CancelledError
            beats, step, who = self._heartbeat.item()
            last, still = beats, (still + TICK if beats == last else 0.0)
            limit = (self._timeout or 0) * (LOADING_FACTOR if step == LOADING else 1)
            if who and 0 < limit < still:
                raise self._blame(f"hung for {limit:g} s", "; is the timeout too short?")
        return future.result()

    def _blame(self, fault: str, advice: str = "") -> Exception:
        _, step, who = self._heartbeat.item()
        if not who:
            return ChildProcessError(f"the work {fault}; is memory short?")
        moment = {LOADING: "while loading", 0: "in reset"}.get(step, f"at step {step}")
        return AgentError(f"{who} {fault} {moment}{advice}")


def _cause_of(death: BrokenProcessPool) -> str:
    """loky gives the exit code in its text alone, as in {SIGKILL(-9)}."""
    code = re.search(r"\{\w+\((-?\d+)\)", str(death))
    if code is None:
        return "for no known cause"
    return f"signal {code[1][1:]}" if code[1].startswith("-") else f"exit status {code[1]}"
