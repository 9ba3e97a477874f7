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
ACES = int(_BIT[RANK == ACE].sum())
KINGS = int(_BIT[RANK == KING].sum())
CLUBS = int(_BIT[SUIT == 0].sum())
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


# From a set of cards to a related set, in a few instructions


@compiled
def _other_colour(cards: int) -> int:
    """The cards of the same ranks and the other colour. The suits lie in the order CDHS."""
    black = (cards | cards >> 3 * KING) & CLUBS
    red = (cards >> KING | cards >> 2 * KING) & CLUBS
    return red | black << KING | black << 2 * KING | red << 3 * KING


@compiled
def children_of(cards: int) -> int:
    """The cards that build on any of these."""
    return _other_colour(cards & ~ACES) >> 1


@compiled
def parents_of(cards: int) -> int:
    """The cards that any of these builds on."""
    return _other_colour(cards & ~KINGS) << 1


@compiled
def next_home(home: int) -> int:
    """The cards that the foundations take next."""
    return ((home & ~KINGS) << 1 | ACES) & ~home


@compiled
def twins_of(cards: int) -> int:
    """The other cards of the same ranks and colours."""
    black = (cards & CLUBS) << 3 * KING | cards >> 3 * KING
    return black | (cards & CLUBS << KING) << KING | cards >> KING & CLUBS << KING
