"""Stopping a long call from another thread."""

from threading import Event


class StoppedError(Exception):
    """The call's `stop` event was set."""


def check_stop(stop: Event | None) -> None:
    if stop is not None and stop.is_set():
        raise StoppedError
