"""Tables about cards, and sets of cards as the bits of one integer."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from easthaven_env.core.jit import compiled

CARDS = 52
SUITS = 4
ACE, KING = 1, 13
NO_CARD = -1

RANK = np.arange(CARDS) % KING + 1
SUIT = np.arange(CARDS) // KING
IS_RED = np.isin(SUIT, (1, 2))
# By suit: the other suit of its colour, and the two suits of the other colour.
TWIN_SUIT = np.array([3, 2, 1, 0])
OPPOSITE_SUITS = np.array([[1, 2], [0, 3], [0, 3], [1, 2]])

_BIT = 1 << np.arange(CARDS, dtype=np.int64)
_builds_on = (RANK[:, None] + 1 == RANK[None, :]) & (IS_RED[:, None] != IS_RED[None, :])

ALL_CARDS = int(_BIT.sum())
KINGS = int(_BIT[RANK == KING].sum())
# By card: the set that it may be built on, and the set that may be built on it.
PARENTS = _builds_on @ _BIT
CHILDREN = _builds_on.T @ _BIT
LOWER_RANKED = (RANK[:, None] > RANK[None, :]) @ _BIT
LOWER_OF_SUIT = LOWER_RANKED & (SUIT[:, None] == SUIT[None, :]) @ _BIT


@compiled
def card_of(suit: int, rank: int) -> int:
    return suit * KING + rank - 1


@compiled
def only(card: int) -> int:
    return 1 << card


@compiled
def contains(cards: int, card: int) -> bool:
    return (cards >> card) & 1 == 1


@compiled
def first_of(cards: int) -> int:
    return size_of(~cards & (cards - 1))


@compiled
def without_first(cards: int) -> int:
    return cards & (cards - 1)


@compiled
def size_of(cards: int) -> int:
    return _count_bits(cards)


def _one_instruction(context: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, arguments: builder.ctpop(arguments[0])


_count_bits: Any = intrinsic(_one_instruction)
