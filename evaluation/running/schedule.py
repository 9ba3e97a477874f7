"""Sharing deals out among lanes, in batches sized by the time that they take."""

import threading
import warnings
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from easthaven_evaluation.running.lanes import Batch, Lane

_BATCH_SECONDS = 0.25  # long enough to make messages cheap, short enough to lose little


class Schedule:
    """The work on `deals[place]` for each of `places`. `keep` gets places with their rows."""

    def __init__(
        self,
        deals: Sequence[int],
        places: NDArray[np.intp],
        keep: Callable[[list[int], list[list[int]]], None],
    ) -> None:
        self._deals, self._waiting, self._keep = deals, places, keep
        self._failures: dict[int, Exception] = {}
        self._warned: set[str] = set()
        self._lock = threading.Lock()

    def complete(self, lanes: Sequence[Lane]) -> None:
        """The first lane runs in the calling thread, where Ctrl-C can reach it.

        After an error the other lanes finish their batches, so that the one raised is that of
        the earliest deal, however many lanes there are.
        """
        threads = [
            threading.Thread(target=self._work, args=(lane, len(lanes)), daemon=True)
            for lane in lanes[1:]
        ]
        try:
            for thread in threads:
                thread.start()
            self._work(lanes[0], len(lanes))
            _wait_for(threads)
        finally:
            self._waiting = self._waiting[:0]
            for lane in lanes:
                lane.close()
            _wait_for(threads)
        if self._failures:
            raise self._failures[min(self._failures)]

    def _work(self, lane: Lane, lanes: int) -> None:
        size = 1
        while places := self._take(size, lanes):
            try:
                batch = lane.run([self._deals[place] for place in places])
                self._record(places, batch)
            except Exception as error:
                self._failures[places[0]] = error
                return
            fitting = int(len(places) * _BATCH_SECONDS / max(batch.seconds, 1e-6))
            size = max(1, min(2 * size, fitting))

    def _take(self, size: int, lanes: int) -> list[int]:
        with self._lock:
            if self._failures:
                return []
            # Batches shrink towards the end, so that all lanes finish together.
            size = min(size, 1 + len(self._waiting) // (2 * lanes))
            places, self._waiting = self._waiting[:size], self._waiting[size:]
            return places.tolist()

    def _record(self, places: list[int], batch: Batch) -> None:
        with self._lock:
            self._keep(places, batch.rows)
            for message in batch.warnings:
                if message not in self._warned:
                    self._warned.add(message)
                    warnings.warn(message, stacklevel=1)


def _wait_for(threads: list[threading.Thread]) -> None:
    for thread in threads:
        while thread.is_alive():
            thread.join(0.5)  # on Windows, a join without a limit ignores Ctrl-C
