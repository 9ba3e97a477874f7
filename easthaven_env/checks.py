"""Checks on what users give and have installed, made before any code relies on it."""

import operator
import reprlib
import threading
from collections.abc import Collection, Mapping
from importlib.util import find_spec
from typing import Any

import numpy as np

_EXTRAS = {
    "train": ("torch", "sb3_contrib", "tensorboard", "onnx", "onnxscript"),
    "web": ("starlette", "uvicorn"),
    "ray": ("ray",),
    "datasets": ("minari", "h5py"),
}


class InputError(ValueError):
    """Something that a user gave is wrong. Any other ValueError is a fault of ours."""


def whole_number(value: Any, what: str, least: int = 0, most: int | None = None) -> int:
    try:
        if isinstance(value, bool):
            raise TypeError
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{what} must be a whole number, not {reprlib.repr(value)}") from None
    if number < least or (most is not None and number > most):
        bounds = f"at least {least}" if most is None else f"from {least} to {most}"
        raise InputError(f"{what} must be {bounds}, not {reprlib.repr(number)}")
    return number


def real_number(value: Any, what: str, least: float, most: float) -> float:
    is_number = isinstance(value, int | float | np.integer | np.floating)
    if isinstance(value, bool) or not is_number or not least <= value <= most:
        raise InputError(
            f"{what} must be a number from {least:g} to {most:g}, not {reprlib.repr(value)}"
        )
    return float(value)


def true_or_false(value: Any, what: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{what} must be true or false, not {reprlib.repr(value)}")
    return bool(value)


def one_of(value: Any, what: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"unknown {what} {reprlib.repr(value)}; choose from {', '.join(choices)}")
    return value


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


def named_amount(value: Any, what: str, names: Mapping[str, int], most: int, unit: str) -> int:
    """An amount that is given by one of its names, or as a number from 1 up."""
    if isinstance(value, str) and value in names:
        return names[value]
    if isinstance(value, int | np.integer) and not isinstance(value, bool) and 1 <= value <= most:
        return int(value)
    raise InputError(
        f"{what} must be {', '.join(names)} or from 1 to {most:,} {unit}, not {reprlib.repr(value)}"
    )


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def require_extra(extra: str, *modules: str) -> None:
    """If `modules` are named, the rest of the extra is not needed."""
    if any(find_spec(module) is None for module in modules or _EXTRAS[extra]):
        raise MissingExtraError(
            f"this needs the '{extra}' extra: in Easthaven's folder, run pip install \".[{extra}]\""
        )
