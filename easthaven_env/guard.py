"""Keeping two threads out of arrays that compiled code changes without the interpreter's lock."""

import threading
from typing import Any


class OneThread:
    """A context that refuses a second thread, which would corrupt the games and could hang."""

    def __init__(self, what: str) -> None:
        self._what, self._lock = what, threading.RLock()

    def __enter__(self) -> None:
        if not self._lock.acquire(blocking=False):
            raise RuntimeError(f"two threads are using one {self._what}; give each its own")

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def __reduce__(self) -> tuple[Any, ...]:
        return OneThread, (self._what,)
