"""A lane is somewhere to run one batch of deals after another."""

import random
import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from easthaven_evaluation.referee import Job, Pulse, Referee


class Batch(NamedTuple):
    """The rows of some deals, how long they took, and what was warned of meanwhile."""

    rows: list[list[int]]
    seconds: float
    warnings: Sequence[str] = ()


class Lane(Protocol):
    def run(self, numbers: list[int]) -> Batch: ...

    def close(self) -> None:
        """May be called twice. Where the lane runs elsewhere, it ends a `run` in any thread."""


class ThisProcess:
    """The lane that needs no other process. It leaves the global generators as it found them."""

    def __init__(self, job: Job, pulse: Pulse | None = None) -> None:
        self._callers_states = random.getstate(), np.random.get_state()
        self._referee = Referee(job, pulse)

    def run(self, numbers: list[int]) -> Batch:
        began = time.perf_counter()
        return Batch(self._referee.rows(numbers), time.perf_counter() - began)

    def close(self) -> None:
        random.setstate(self._callers_states[0])
        np.random.set_state(self._callers_states[1])
