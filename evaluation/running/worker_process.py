"""What runs inside a worker: a job and batches come in on one pipe, replies leave on another."""

import mmap
import os
import pickle
import queue
import sys
import threading
import traceback
import warnings
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from numba.core import event

from easthaven_agents.internal import describe_error
from easthaven_env.internal import InputError
from easthaven_evaluation.referee import COMPILATIONS, ImpossibleWinError, Job, Pulse
from easthaven_evaluation.running.lanes import ThisProcess
from easthaven_evaluation.running.provenance import users_files


def serve(pulse_file: str) -> None:
    """Answer each list of deal numbers with a `Batch`, and None with the agents' files."""
    with Path(pulse_file).open("r+b") as file:
        pulse = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
    with suppress(OSError):  # where an open file can go, not even a kill leaves it behind
        Path(pulse_file).unlink()
    event.register("numba:compile", _CompilationCounter(pulse))
    requests, replies = _take_pipes()
    warned: list[str] = []
    warnings.showwarning = lambda message, *_, **__: warned.append(str(message))

    pickled_job, lane = requests.get(), None
    while True:
        numbers = requests.get()
        reply: object
        try:
            if numbers is None:
                reply = users_files(_unpickled(pickled_job), pulse)
            else:
                lane = lane or ThisProcess(_unpickled(pickled_job), pulse)
                reply = lane.run(numbers)._replace(warnings=list(dict.fromkeys(warned)))
                warned.clear()
        except Exception as error:
            reply = sendable(error)
        pickle.dump(reply, replies)
        replies.flush()


class _CompilationCounter(event.Listener):
    """Keeps the pulse going while an agent's first move waits for numba."""

    def __init__(self, pulse: Pulse) -> None:
        self._pulse = pulse

    def on_start(self, _: event.Event) -> None:
        self._pulse[COMPILATIONS] += 1

    on_end = on_start


def _take_pipes() -> tuple[queue.SimpleQueue[Any], IO[bytes]]:
    """Whatever an agent prints now goes to standard error, and it has no input to read."""
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(incoming))
        finally:
            os._exit(0)  # the parent is gone, and even a hung agent must not outlive it

    threading.Thread(target=listen, daemon=True).start()
    return requests, replies


def _unpickled(job: bytes) -> Job:
    try:
        return pickle.loads(job)
    except Exception as error:
        raise InputError(
            f"a worker cannot rebuild an agent ({describe_error(error)}); give file.py:Class"
        ) from error


def sendable(error: Exception) -> Exception:
    """The parent may not know an error's class, and a traceback does not pickle."""
    known = type(error).__module__.partition(".")[0] in ("builtins", "easthaven_agents")
    if isinstance(error, ImpossibleWinError) or (known and isinstance(error, ValueError | OSError)):
        return error
    if isinstance(error, MemoryError):
        return ChildProcessError("a worker ran out of memory; lower --budget or --workers")
    return RuntimeError(f"a worker failed:\n{''.join(traceback.format_exception(error))}")
