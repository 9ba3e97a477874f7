"""Chance: shuffling, and imagining the cards that a player has not seen.

A *generator* is an array of one uint64, advanced by SplitMix64. `known` is laid out as a deal is,
with 1 + each hidden card that the player knows, and 0 elsewhere. Nothing here reads a real deal.
"""

import numpy as np

from easthaven_env.core.cardsets import CARDS, contains, only
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import NO_COLUMN
from easthaven_env.core.position import (
    COLUMN_CARDS,
    COLUMNS,
    STOCK_START,
    UNSEEN,
    Array,
    Position,
    Record,
    cards_unseen,
    is_hidden_slot,
    stock_left,
)

# The unknown cards of one position, and a deal that is imagined from them.
PACK = np.dtype(
    [
        ("seed", np.int64),  # names a series of outcomes
        ("generator", np.uint64, 1),
        ("size", np.int64),
        ("left", np.int64),  # outcomes before the next shuffle; set it to 0 to begin a series
        ("known", np.uint8, CARDS),
        ("cards", np.int8, CARDS),
        ("deal", np.int8, CARDS),
    ],
    align=True,
)


def new_generator(rng: np.random.Generator) -> Array:
    if not isinstance(rng, np.random.Generator):
        raise TypeError(f"rng must be a numpy Generator, not {type(rng).__name__}")
    return rng.integers(2**64, size=1, dtype=np.uint64)


@compiled
def random_below(generator: Array, bound: int) -> int:
    generator[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = generator[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return int(np.int64(bits % np.uint64(bound)))


@compiled
def random_fraction(generator: Array) -> float:
    """From 0 to below 1."""
    return random_below(generator, 2**53) / 2**53


@compiled
def shuffle(generator: Array, cards: Array) -> None:
    for last in range(len(cards) - 1, 0, -1):
        other = random_below(generator, last + 1)
        cards[last], cards[other] = cards[other], cards[last]


@compiled
def shuffle_new_deal(generator: Array, deal: Array) -> None:
    for card in range(CARDS):
        deal[card] = card
    shuffle(generator, deal)


# What is unknown


@compiled
def cards_unknown(position: Position, known: Array) -> int:
    count = cards_unseen(position)
    for slot in range(CARDS):
        if known[slot]:
            count -= is_hidden_slot(position, slot)
    return count


@compiled
def _gather_unknown(position: Position, known: Array, cards: Array) -> int:
    """List the unknown cards from the start, and the seen ones from the end. Returns the former."""
    placed = unknown = 0
    for entry in known:
        placed |= only(entry)
    seen = CARDS
    for card in range(CARDS):
        if position.beneath[card] != UNSEEN:
            seen -= 1
            cards[seen] = card
        elif not contains(placed, 1 + card):
            cards[unknown] = card
            unknown += 1
    return unknown


@compiled
def imagine_deal(
    generator: Array, position: Position, known: Array, deal: Array, room: Array
) -> None:
    """Write a deal that fits the position, with its unknown cards in random order.

    The seen cards fill the slots that are never read again. `room` is for 52 cards.
    """
    unknown, seen = _gather_unknown(position, known, room), cards_unseen(position)
    shuffle(generator, room[:unknown])
    for slot in range(CARDS):
        if not is_hidden_slot(position, slot):
            deal[slot] = room[seen]
            seen += 1
        elif known[slot]:
            deal[slot] = known[slot] - 1
        else:
            unknown -= 1
            deal[slot] = room[unknown]


# The outcomes of an afterstate: a position, and the column whose card turns, or NO_COLUMN to deal


@compiled
def slots_due(position: Position, turning: int) -> tuple[int, int]:
    """Where the cards that are about to show start and stop in a deal."""
    if turning == NO_COLUMN:
        first = STOCK_START + position.dealt
        return first, first + min(COLUMNS, stock_left(position))
    stop = COLUMN_CARDS * turning + position.face_down[turning]
    return stop - 1, stop


@compiled
def count_outcomes(position: Position, known: Array, turning: int) -> int:
    count, unknown = 1, cards_unknown(position, known)
    for slot in range(*slots_due(position, turning)):
        if not known[slot]:
            count, unknown = count * unknown, unknown - 1
    return count


@compiled
def pick_outcome(pack: Record, position: Position, turning: int, number: int) -> None:
    """Fill the slots that are due. Each number below `count_outcomes` gives other cards."""
    cards, left = pack.cards, _gather_unknown(position, pack.known, pack.cards)
    for slot in range(*slots_due(position, turning)):
        pack.deal[slot] = pack.known[slot] - 1
        if not pack.known[slot]:
            number, at = divmod(number, left)
            left -= 1
            pack.deal[slot], cards[at] = cards[at], cards[left]


@compiled
def imagine_outcome(pack: Record, position: Position, turning: int, number: int) -> None:
    """Imagine one of a numbered series of outcomes, which are taken in order.

    It fills the one slot that turns or, with NO_COLUMN, all the hidden ones. One shuffle is rotated
    through all its places, so each card comes equally often to each, and averages settle sooner.
    """
    if pack.left == 0:
        pack.size = max(_gather_unknown(position, pack.known, pack.cards), 1)
        pack.generator[0] = pack.seed + (number // pack.size << 32)
        shuffle(pack.generator, pack.cards[: pack.size])
        pack.left = pack.size - number % pack.size
    at = pack.left = pack.left - 1
    first, stop = (0, CARDS) if turning == NO_COLUMN else slots_due(position, turning)
    for slot in range(stop - 1, first - 1, -1):
        if pack.known[slot]:
            pack.deal[slot] = pack.known[slot] - 1
        elif is_hidden_slot(position, slot):
            pack.deal[slot] = pack.cards[at]
            at = (at if at else pack.size) - 1
