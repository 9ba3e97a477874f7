"""A few numbers that say what a worker is doing, for the process that watches it."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from easthaven_env.kernels import Array

LOADING = -1  # for a step; 0 is the agent's reset
HEARTBEAT = np.dtype([("beats", np.int64), ("step", np.int64), ("who", "U4000")])

_heartbeat = np.zeros((), HEARTBEAT)  # nobody reads it, unless `share` is called
_beats, _step = _heartbeat["beats"], _heartbeat["step"]


def share(heartbeat: Array) -> None:
    global _heartbeat, _beats, _step
    _heartbeat, _beats, _step = heartbeat, heartbeat["beats"], heartbeat["step"]


def beat(step: int | None = None) -> None:
    _beats[()] += 1
    if step is not None:
        _step[()] = step


@contextmanager
def watched(who: str, step: int = 0) -> Iterator[None]:
    """Someone's own code runs: a stop of the beats is its hang, and a death its crash."""
    beat(step)
    _heartbeat["who"] = who
    try:
        yield
    finally:
        _heartbeat["who"] = ""
