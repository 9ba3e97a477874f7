"""Compiled shuffling. A generator is an array of one uint64, advanced by SplitMix64."""

import numpy as np

from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.jit import compiled
from easthaven_env.core.position import (
    COLUMN_CARDS,
    STOCK_START,
    UNSEEN,
    Array,
    Position,
)


def new_generator(rng: np.random.Generator) -> Array:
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
def shuffle(generator: Array, cards: Array) -> None:
    for last in range(len(cards) - 1, 0, -1):
        other = random_below(generator, last + 1)
        cards[last], cards[other] = cards[other], cards[last]


@compiled
def shuffle_new_deal(generator: Array, deal: Array) -> None:
    for card in range(CARDS):
        deal[card] = card
    shuffle(generator, deal)


@compiled
def is_hidden_slot(position: Position, slot: int) -> bool:
    if slot >= STOCK_START:
        return slot >= STOCK_START + position.dealt
    return slot % COLUMN_CARDS < position.face_down[slot // COLUMN_CARDS]


@compiled
def imagine_deal(generator: Array, position: Position, deal: Array, pack: Array) -> None:
    """Write a deal that fits the position, with its unseen cards in random order.

    The seen cards fill the slots that are never read again. `pack` is room for 52 cards.
    """
    unseen, seen = 0, CARDS
    for card in range(CARDS):
        if position.beneath[card] == UNSEEN:
            pack[unseen] = card
            unseen += 1
        else:
            seen -= 1
            pack[seen] = card
    shuffle(generator, pack[:unseen])
    for slot in range(CARDS):
        if is_hidden_slot(position, slot):
            unseen -= 1
            deal[slot] = pack[unseen]
        else:
            deal[slot] = pack[seen]
            seen += 1
