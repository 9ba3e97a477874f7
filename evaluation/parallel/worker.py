"""A worker process, watched so that an agent which hangs or crashes cannot hang the run.

It is a plain subprocess, with pickles on its standard input and output. The process pools of
multiprocessing and loky import from the working folder, cannot start inside another pool's
process, and outlive a parent that is killed.
"""

import mmap
import os
import pickle
import subprocess
import sys
import sysconfig
import tempfile
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from numba.core import event

from easthaven_agents.playing import AgentError
from easthaven_env.kernels import cache
from easthaven_evaluation.parallel.shipment import Shipment

Call = Callable[..., Any]  # takes the name of a method of the worker's state, and its arguments
Reply = tuple[Any, list[str]]  # a method's result, and the warnings that it gave

LOADING = -1  # for a step; 0 is the agent's reset
LOADING_FACTOR = 4  # building an agent may take this many times as long as one move
TICK = 0.1  # seconds between two looks at a worker

_HEARTBEAT = np.dtype(
    [
        ("beats", np.int64),
        ("step", np.int64),
        ("in_numba", np.int64),  # how many calls of its compiler are under way
        ("has_compiled", np.int64),  # whether the cache has lacked any code of ours
        ("who", "U4000"),
    ]
)
_LIBRARIES = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMBA_NUM", "NUMEXPR_NUM", "VECLIB_MAXIMUM")
_READY = b"ready\n"
_SERVE = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(sys.argv[1])"
# A guard ends its worker when the parent is gone, as no thread could in one that is stuck in C.
_GUARD = "import os, sys; sys.stdin.read(); getattr(os, 'killpg', os.kill)(int(sys.argv[1]), 9)"


class Heartbeat(event.Listener):
    """A few numbers that say what this process is doing. A worker shares them with its parent."""

    def __init__(self) -> None:
        self.keep_in(bytearray(_HEARTBEAT.itemsize))

    def keep_in(self, memory: Any) -> None:
        self._record = record = np.ndarray((), _HEARTBEAT, memory)
        self._beats, self._step, self._who = record["beats"], record["step"], record["who"]

    def beat(self, step: int | None = None) -> None:
        self._beats[()] += 1
        if step is not None:
            self._step[()] = step

    @contextmanager
    def watched(self, who: str, step: int = 0) -> Iterator[None]:
        """Someone's own code runs: a stop of the beats is its hang, and a death its crash."""
        self.beat(step)
        self._who[()] = who
        try:
            yield
        finally:
            self._who[()] = ""

    def on_start(self, _: event.Event) -> None:
        """Compiling is no hang, and nor is waiting for another process that compiles."""
        self._record["in_numba"] += 1

    def on_end(self, _: event.Event) -> None:
        self._record["in_numba"] -= 1

    def note_compiling(self) -> None:
        self._record["has_compiled"] = True


heartbeat = Heartbeat()


class _DeathError(Exception):
    """Its arguments are the cause in words, and the last heartbeat's `who` and `step`."""


class Worker:
    """It starts with the first call, and again after a failure. One thread makes all the calls.

    Args:
        timeout: the seconds that someone's own agent may take over one move, or None.
        check: is given a worker that takes a dead one's place, and raises if it must not.
    """

    def __init__(
        self, shipment: Shipment, timeout: float | None, check: Callable[[Call], None] | None = None
    ) -> None:
        self._shipment, self._timeout, self._check = shipment, timeout, check
        self._held, self._is_running = ExitStack(), False
        self.cancelled = threading.Event()  # another thread may set it, to end a call

    def call(self, method: str, arguments: tuple[Any, ...]) -> Reply:
        try:
            return self._call_once(method, *arguments)
        except _DeathError as death:
            news = f"a worker died ({death.args[0]}), and a new one took over its work"
        # One death may have come from outside, as when memory is short. Two have a cause.
        try:
            if self._check is not None:
                self._check(lambda *call: self._call_once(*call)[0])
            value, messages = self._call_once(method, *arguments)
        except _DeathError as death:
            cause, who, step = death.args
            if who:
                raise _blame(who, f"crashed its worker twice ({cause})", step) from None
            advice = "; is memory short?" if cause == "signal 9" else ""
            raise ChildProcessError(
                f"the work crashed its worker twice ({cause}){advice}"
            ) from None
        return value, [news, *messages]

    def stop(self) -> None:
        self._is_running = False
        self._held.close()

    def _call_once(self, *call: Any) -> Reply:
        try:
            if not self._is_running:
                self._start()
                self._ask(self._shipment)
            return self._ask(call)
        except BaseException as error:
            self.stop()
            if isinstance(error, MemoryError):
                message = "a worker ran out of memory; lower --budget or --workers"
                raise ChildProcessError(message) from None
            raise

    def _start(self) -> None:
        """What is held is let go in reverse: the processes first, and the mapped file last."""
        held = self._held
        with tempfile.NamedTemporaryFile(prefix="easthaven-", delete=False) as file:
            held.callback(_remove, file.name)
            file.write(bytes(_HEARTBEAT.itemsize))
            file.flush()
            self._memory = held.enter_context(mmap.mmap(file.fileno(), 0))
        self._thread = held.enter_context(ThreadPoolExecutor(1, "easthaven-worker"))
        search_path = sysconfig.get_path("stdlib"), *map(os.path.abspath, sys.path)
        self._process = _python(held, "-Pc", _SERVE, file.name, *search_path)
        _python(held, "-ISc", _GUARD, str(self._process.pid))
        self._is_running = True
        # Python's own start-up may print something first.
        self._wait(lambda: any(line.endswith(_READY) for line in self._process.stdout))

    def _ask(self, request: Any) -> Reply:
        def exchange(pickled: bytes) -> bytes | None:
            with suppress(EOFError, OSError, pickle.UnpicklingError):
                _send(self._process.stdin, pickled)
                return pickle.load(self._process.stdout)
            return None

        reply, trace = pickle.loads(self._wait(exchange, cloudpickle.dumps(request)))
        if trace:
            raise reply from ChildProcessError(trace)
        return reply

    def _wait(self, read: Callable[..., Any], *arguments: Any) -> Any:
        """`read` gives nothing if the worker is gone."""
        future = self._thread.submit(read, *arguments)
        # Counting ticks, and not the clock, leaves out any time that we were suspended.
        last, still = None, 0.0
        while not (wait([future], TICK).done and future.result()):
            if self.cancelled.is_set():
                raise CancelledError
            pulse = np.frombuffer(self._memory[:], _HEARTBEAT).tolist()[0]
            beats, step, in_numba, has_compiled, who = pulse
            if has_compiled:
                cache.announce()
            with suppress(subprocess.TimeoutExpired):
                code = self._process.wait(TICK if future.done() else 0)
                raise _DeathError(
                    f"signal {-code}" if code < 0 else f"exit status {code}", who, step
                )
            last, still = beats, (still + TICK if beats == last and not in_numba else 0.0)
            limit = (self._timeout or 0) * (LOADING_FACTOR if step == LOADING else 1)
            if who and 0 < limit < still:
                raise _blame(who, f"hung for {limit:g} s", step, "; is the timeout too short?")
        return future.result()


def _blame(who: str, fault: str, step: int, advice: str = "") -> AgentError:
    moment = {LOADING: "while loading", 0: "in reset"}.get(step, f"at step {step}")
    return AgentError(f"{who} {fault} {moment}{advice}")


def _python(held: ExitStack, *arguments: str) -> Any:
    """It has a process group of its own, which Ctrl-C does not reach, and which ends with it."""
    process = subprocess.Popen(
        [sys.executable, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if sys.__stderr__ and _GUARD not in arguments else subprocess.DEVNULL,
        env=os.environ | {f"{library}_THREADS": "1" for library in _LIBRARIES},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )

    @held.callback
    def end() -> None:
        with suppress(OSError):  # it has ended already
            getattr(os, "killpg", os.kill)(process.pid, 9)
        with suppress(OSError), process:  # its pipes are closed, and may be broken
            pass

    return process


def _remove(name: str) -> None:
    with suppress(OSError):  # Windows keeps a file for as long as any process maps it
        Path(name).unlink()


def _send(pipe: Any, pickled: bytes) -> None:
    """Wrapped once more, so that a broken pipe can be told from what does not unpickle."""
    pickle.dump(pickled, pipe)
    pipe.flush()


def serve(heartbeat_file: str) -> None:
    """The worker's side. The first request is a shipment, and the others call its state."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever an agent prints goes to standard error, and it has no input to read.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    heartbeat.keep_in(np.memmap(heartbeat_file, _HEARTBEAT, shape=(1,)))
    _remove(heartbeat_file)  # now not even a kill leaves it behind
    event.register("numba:compiler_lock", heartbeat)
    cache.on_compile = heartbeat.note_compiling
    messages: dict[str, None] = {}
    warnings.showwarning = lambda message, *_, **__: messages.setdefault(str(message))
    replies.write(_READY)
    replies.flush()

    while requests.peek():
        try:
            request = pickle.loads(pickle.load(requests))
            if isinstance(request, Shipment):
                state, reply = request.unpack(), cloudpickle.dumps((None, ""))
            else:
                value = getattr(state, request[0])(*request[1:])
                reply = cloudpickle.dumps(((value, [*messages]), ""))
                messages.clear()
        except BaseException as error:
            reply = cloudpickle.dumps((error, traceback.format_exc()))
        _send(replies, reply)
