"""What runs inside a worker process."""

import ctypes
import faulthandler
import math
import os
import signal
import sys
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from loky import process_executor
from numba.core import event

from easthaven_evaluation.parallel import heartbeat
from easthaven_evaluation.parallel.shipment import Shipment

_PR_SET_PDEATHSIG = 1

_state: list[Any] = []
_warned: list[str] = []


class Reply(NamedTuple):
    value: Any
    warnings: list[str]


def begin(heartbeat_file: str, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    if sys.platform == "linux":  # the kernel ends us with our parent, even if we are stuck in C
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(0)
    # Whatever an agent prints goes to standard error, and it has no input to read.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    heartbeat.share(np.asarray(np.memmap(heartbeat_file, heartbeat.HEARTBEAT, shape=())))
    Path(heartbeat_file).unlink()  # now not even a kill leaves it behind
    event.register("numba:compile", _BeatWhileCompiling())
    warnings.showwarning = lambda message, *_, **__: _warned.append(str(message))
    # loky would quietly replace a worker whose memory grows, and the new one could differ.
    process_executor._MAX_MEMORY_LEAK_SIZE = math.inf


def build(surroundings: Shipment, root: Path | None) -> None:
    faulthandler.disable()  # the parent tells of a crash, in one line
    _state[:] = [surroundings.build(root)]


def call(method: str, arguments: tuple[Any, ...]) -> Reply:
    value = getattr(_state[0], method)(*arguments)
    reply = Reply(value, list(dict.fromkeys(_warned)))
    _warned.clear()
    return reply


class _BeatWhileCompiling(event.Listener):
    def on_start(self, _: event.Event) -> None:
        heartbeat.beat()

    on_end = on_start
