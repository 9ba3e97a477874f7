"""Checks on what users give for the rows of a batch: indices, actions, cards and other batches."""

import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from easthaven_env.cards import CARD_NAMES
from easthaven_env.checks import InputError
from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.position import COLUMNS, UNSEEN, Array, Record
from easthaven_env.core.retry import RESTART, UNDO


class IllegalActionError(ValueError):
    """`index` is the place of the first illegal action among those given."""

    def __init__(self, text: str, index: int = 0) -> None:
        super().__init__(text)
        self.index = index


def why_no_going_back(retry: Record, action: int) -> str:
    name = "undo" if action == UNDO else "restart"
    if not retry[f"{name}s"]:
        return f"No {name} is left. A game has as many as its option `{name}s` says."
    return "The game is won." if retry["lines"] or action == RESTART else "No card has shown yet."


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


def members_of(parts: Any, one: type, many: type) -> list[Any]:
    """The things that are to be joined into one batch."""
    kinds = f"{one.__name__} and {many.__name__} objects"
    if isinstance(parts, many):
        parts = [parts]
    if not isinstance(parts, Iterable):
        raise TypeError(f"{many.__name__}.of takes a list of {kinds}, not {type(parts).__name__}")
    if not (members := list(parts)):
        raise InputError(f"{many.__name__}.of needs at least one part, to know the rules")
    for member in members:
        if not isinstance(member, one | many):
            raise TypeError(f"{many.__name__}.of joins {kinds}, not {type(member).__name__}")
    if len(rules := {member.rules for member in members}) > 1:
        listed = " and ".join(sorted(map(str, rules)))
        raise InputError(f"a batch has one set of rules, and these have {listed}")
    return members


def check_actions(given: Any, count: int) -> Array:
    """A fresh int64 array of one whole number a game."""
    return _whole_numbers(given, "actions", (count,), "one a game")


def _whole_numbers(given: Any, what: str, shape: tuple[int, ...], meaning: str) -> Array:
    try:
        numbers = np.asarray(given)
    except ValueError:  # a ragged list
        numbers = np.asarray(None)
    if numbers.size and numbers.dtype.kind not in "iu":
        raise TypeError(f"{what} must be whole numbers, not {reprlib.repr(given)}")
    if numbers.shape != shape:
        raise InputError(f"{what} must have shape {shape}, {meaning}, not {numbers.shape}")
    if numbers.dtype == np.uint64:  # the largest would wrap round to -1
        numbers = np.minimum(numbers, np.iinfo(np.int64).max)
    return numbers.astype(np.int64)


def check_cards(given: Any, states: Array, first_slots: Array, due: Array) -> Array:
    """The cards that are to show in some afterstates, if they can."""
    cards = _whole_numbers(given, "cards", (len(states), COLUMNS), "padded with -1")
    places = np.arange(COLUMNS)
    is_due = places < due[:, None]
    if (wrong := np.where(is_due, (cards < 0) | (cards >= CARDS), cards != -1).any(axis=1)).any():
        row = int(wrong.argmax())
        raise InputError(
            f"row {row} must hold {due[row]} card{'s' * int(due[row] != 1)} from 0 to {CARDS - 1}, "
            f"and then -1, not {cards[row].tolist()}"
        )
    known = states["retry"]["known"].astype(np.int64) - 1
    slots = np.minimum(first_slots[:, None] + places, CARDS - 1)
    expected = np.take_along_axis(known, slots, axis=1)
    is_known = (cards[:, :, None] == known[:, None]).any(axis=2)
    beneath = np.take_along_axis(states["position"]["beneath"], cards, axis=1)
    faults = {
        "has been seen already": beneath != UNSEEN,
        "shows twice": (cards[:, :, None] == cards[:, None]).sum(axis=2) > 1,
        "cannot show where another card is known to lie": (expected >= 0) & (cards != expected),
        "is known to lie elsewhere": is_known & (cards != expected),
    }
    for fault, found in faults.items():
        for row, place in np.argwhere(found & is_due)[:1]:
            raise InputError(f"in row {row}, {CARD_NAMES[cards[row, place]]} {fault}")
    return cards.astype(np.int8)
