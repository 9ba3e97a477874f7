"""Checks on values from users, made before compiled code can trust them."""

import operator
import reprlib
from collections.abc import Collection
from typing import Any

import numpy as np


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
