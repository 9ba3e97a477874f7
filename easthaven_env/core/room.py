"""Whether there is room for the cards that have moved, once nothing more will be dealt.

A card is *pinned* if it is the highest of its column that still lies where it was dealt, and
*covered* if it lies under such a card. All other cards in the columns are *loose*. Each loose card
needs a *holder*, which is a pinned or loose card that it builds on, or else a column of its own.
"""

import numpy as np

from easthaven_env.core.cardsets import ALL_CARDS, CARDS, KING, only, size_of
from easthaven_env.core.jit import compiled
from easthaven_env.core.kin import ACES, CLUBS
from easthaven_env.core.position import COLUMNS, Record

State = tuple[int, int, int]  # the cards that are covered, pinned and at home

# The fields of a record that say what lies under each card that is pinned, or will be.
UNDER_PINS = [
    ("uncovers", np.int64, CARDS),  # what comes into reach once it has left
    ("pins", np.int64, CARDS),  # what is pinned then, if anything
]

_KINDS = 2 * KING  # of card: a rank and a colour
_ONE_OF_EACH = (1 << _KINDS) - 1


@compiled
def _tally(first: int, second: int) -> int:
    """Two sets of kinds as counts: a low bit for one card of a kind, and a high bit for two."""
    return first | second | (first & second) << _KINDS


@compiled
def room_in(state: State) -> tuple[int, int]:
    """The cards that have a free card to lie on, and how many columns can be left empty."""
    covered, pinned, home = state
    in_reach = ALL_CARDS & ~(covered | home)
    # The suits lie in the order CDHS. Kinds are black and then red, and a holder counts as the
    # kind that it holds.
    loose, holders = in_reach & ~pinned, (in_reach & ~ACES) >> 1
    wanted = _tally(loose & _ONE_OF_EACH, loose >> 3 * KING | loose >> KING & CLUBS << KING)
    offered = _tally(holders >> _KINDS, holders >> KING & CLUBS | (holders & CLUBS) << KING)
    free = offered & ~wanted
    free = (free | free >> _KINDS) & _ONE_OF_EACH
    welcome = free | (free & ~CLUBS) << KING | (free & CLUBS) << 3 * KING
    return welcome, COLUMNS - size_of(pinned) - size_of(wanted & ~offered)


@compiled
def after(under: Record, state: State, card: int, going_home: int) -> State:
    """Move a card: home if it is one of `going_home`, or else to wherever there is room."""
    covered, pinned, home = state
    if pinned & only(card):
        covered &= ~under.uncovers[card]
        pinned ^= only(card) | under.pins[card]
    return covered, pinned, home | only(card) & going_home


@compiled
def hash_of(state: State) -> int:
    """Its high bits are well mixed."""
    covered, pinned, home = state
    return ((covered | pinned) * 0x1E3779B97F4A7C15 + home) * 0x2545F4914F6CDD1D
