"""Which games of a batch an index means."""

import reprlib
from typing import Any

import numpy as np

from easthaven_env.core.position import Array


def rows_of(index: Any, count: int) -> Array:
    """For a slice, a list of rows, or one boolean a game, as NumPy reads them."""
    if not isinstance(index, slice):
        given, index = index, np.asarray(index)
        if index.ndim != 1 or (index.size and index.dtype.kind not in "biu"):
            raise TypeError(
                "a batch is indexed by a row, a slice, a list of rows or one boolean a game, "
                f"not {reprlib.repr(given)}"
            )
        if index.size == 0 and index.dtype != np.bool_:
            return np.empty(0, np.int64)
    return np.arange(count)[index]


def is_one_row(index: Any) -> bool:
    return isinstance(index, int | np.integer) and not isinstance(index, bool)
