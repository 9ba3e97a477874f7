"""A worker process, watched so that an agent which hangs or crashes cannot hang the run.

Workers are fresh interpreters. Unlike those of `multiprocessing`, they do not run the main script
again, so a script needs no `__main__` guard, and cloudpickle brings a notebook's classes along.
"""

import io
import mmap
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from easthaven_agents.internal import AgentError
from easthaven_env.internal import InputError
from easthaven_evaluation.referee import PLACE, PLAYER, PULSE_FIELDS, STEP, Job
from easthaven_evaluation.rows import NONE
from easthaven_evaluation.running.lanes import Batch

LOADING_FACTOR = 4  # building an agent may take this many times as long as one move
_TICK = 0.1  # seconds between two looks at the pulse

# Ctrl-C reaches the whole process group, and is the parent's to handle.
_BOOTSTRAP = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[2:];"
    "from easthaven_evaluation.running.worker_process import serve; serve(sys.argv[1])"
)
_ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
} | {"VECLIB_MAXIMUM_THREADS": "1"}


class _Died(Exception):
    pass


class Worker:
    """A lane in a process of its own, which is started again if it dies.

    Args:
        timeout: the seconds that someone's own agent may take over one move, or None.
        folder: the working folder, if not ours.
        search_also: folders to add to the module search path.
    """

    def __init__(
        self,
        job: Job,
        timeout: float | None,
        folder: Path | None = None,
        search_also: Sequence[Path] = (),
    ) -> None:
        self._job, self._timeout, self._folder = job, timeout, folder
        self._pickled_job = _pickled(job)
        self._search_path = [*sys.path, *map(str, search_also)]
        self._process: subprocess.Popen[bytes] | None = None
        self._has_job = self._closed = False
        self._lock = threading.Lock()
        self._start()

    def run(self, numbers: list[int]) -> Batch:
        return self._ask(numbers)

    def files_read(self) -> list[Path]:
        """Build the agents, and list the user's files that they are made of."""
        return self._ask(None)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._stop()

    def _ask(self, numbers: list[int] | None) -> Any:
        try:
            with suppress(_Died):
                return self._exchange(numbers)
            # One death may have come from outside, as when memory is short. Two have a cause.
            return self._exchange(numbers)
        except _Died as death:
            raise self._blame(numbers, f"crashed its worker twice ({death})") from None

    def _exchange(self, numbers: list[int] | None) -> Any:
        process = self._process or self._start()
        assert process.stdin is not None
        try:
            with suppress(OSError, ValueError):  # a dead worker is noticed below
                if not self._has_job:
                    self._has_job = True
                    pickle.dump(self._pickled_job, process.stdin)
                pickle.dump(numbers, process.stdin)
                process.stdin.flush()
            reply = self._wait(process, numbers)
            if isinstance(reply, BaseException):
                raise reply
        except BaseException:
            self._stop()
            raise
        return reply

    def _start(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise RuntimeError("the worker is closed")
            with tempfile.NamedTemporaryFile(prefix="easthaven-", delete=False) as file:
                self._pulse_file = Path(file.name)
                file.write(NONE.to_bytes(8, signed=True) * len(PULSE_FIELDS))
                file.flush()
                self._pulse = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOTSTRAP, file.name, *self._search_path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd=self._folder,
                env=os.environ | _ONE_THREAD,
            )
        self._has_job = False
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=_relay, args=(process.stdout, self._replies), daemon=True).start()
        return process

    def _wait(self, process: subprocess.Popen[bytes], numbers: list[int] | None) -> Any:
        # Counting ticks, and not the clock, leaves out any time that we were suspended.
        last_pulse, still = None, 0.0
        while True:
            with suppress(queue.Empty):
                return self._replies.get(timeout=_TICK)
            if (status := process.poll()) is not None:
                raise _Died(f"signal {-status}" if status < 0 else f"exit status {status}")
            pulse = self._pulse.tolist()
            last_pulse, still = pulse, (still + _TICK if pulse == last_pulse else 0.0)
            if self._timeout and pulse[PLAYER] != NONE and not self._job.is_built_in(pulse[PLAYER]):
                limit = self._timeout * (LOADING_FACTOR if pulse[PLACE] == NONE else 1)
                if still > limit:
                    raise self._blame(
                        numbers, f"hung for {limit:g} s", "; is the timeout too short?"
                    )

    def _blame(self, numbers: list[int] | None, fault: str, advice: str = "") -> Exception:
        place, player, step = (self._pulse[field] for field in (PLACE, PLAYER, STEP))
        deal = f" on deal {numbers[place]}" if numbers and place != NONE else ""
        if player == NONE:
            return ChildProcessError(f"the work{deal} {fault}; is memory short?")
        moment = f"at step {step}" if step > 0 else "in reset" if deal else "while loading"
        return AgentError(f"agent {self._job.names[player]!r}{deal} {fault} {moment}{advice}")

    def _stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process is not None:
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()  # type: ignore[union-attr]
            self._pulse_file.unlink(missing_ok=True)


def _pickled(job: Job) -> bytes:
    try:
        with ExitStack() as registered:
            for module in _unimportable_modules(job):
                cloudpickle.register_pickle_by_value(module)
                registered.callback(cloudpickle.unregister_pickle_by_value, module)
            return cloudpickle.dumps(job)
    except Exception as error:
        raise InputError(
            f"an agent cannot be sent to a worker ({error}); use workers=1, or give file.py:Class"
        ) from error


def _unimportable_modules(job: Job) -> list[ModuleType]:
    """Agents' modules that were run from a file, so that a worker could not import them by name."""
    names = {type(player).__module__ for player in job.players}
    names |= {name for name in list(sys.modules) if name.startswith("easthaven_user_")}
    return [
        sys.modules[name]
        for name in names & set(sys.modules)
        if not name.startswith("easthaven_agents")
        and PathFinder.find_spec(name.partition(".")[0]) is None
    ]


def _relay(pipe: io.BufferedReader, replies: queue.SimpleQueue[Any]) -> None:
    with pipe:
        try:
            while pipe.peek(1):
                replies.put(pickle.load(pipe))
        except Exception:  # as when something prints while Python starts
            replies.put(_Died("a garbled reply"))
