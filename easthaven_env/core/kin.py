"""From a set of cards to a related set, in a few instructions."""

from easthaven_env.core.cardsets import KING, KINGS
from easthaven_env.core.jit import compiled

ACES = KINGS >> (KING - 1)
CLUBS = (1 << KING) - 1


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
