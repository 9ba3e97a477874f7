"""How far from a win a position looks. This orders the search, and can make no verdict false."""

import numpy as np

from easthaven_env.core.cardsets import CARDS, PARENTS, RANK, SUIT, contains, only, size_of
from easthaven_env.core.jit import compiled
from easthaven_env.core.position import (
    COLUMN_CARDS,
    COLUMNS,
    STOCK_START,
    Array,
    Position,
    cards_face_down,
    cards_home,
    empty_columns,
    is_card,
)

# What each of these adds. Tuned on deals 10000..39999.
NOT_HOME = 2
FACE_DOWN = 4
COLUMN_IN_USE = 4
BREAK = 6  # a card on a face-up card that it does not build on
OVER_LOWER = 6  # a run's deepest card, somewhere above a lower card
OVER_OWN_SUIT = 4  # a card that lies, or will be dealt, above a lower one of its suit

_BIT = 1 << np.arange(CARDS, dtype=np.int64)
_is_higher = RANK[:, None] < RANK[None, :]
HIGHER = _is_higher @ _BIT
HIGHER_OF_SUIT = (_is_higher & (SUIT[:, None] == SUIT[None, :])) @ _BIT


@compiled
def cost_of(position: Position, deal: Array) -> int:
    breaks = over_lower = over_own_suit = 0
    for column in range(COLUMNS):
        above = heads = 0
        slot = STOCK_START + position.dealt + column
        while slot < CARDS:
            above |= only(deal[slot])
            slot += COLUMNS
        card = position.top[column]
        while is_card(card):
            over_lower |= heads & HIGHER[card]
            over_own_suit |= above & HIGHER_OF_SUIT[card]
            beneath = position.beneath[card]
            is_head = not contains(PARENTS[card], beneath)
            breaks += is_head & is_card(beneath)
            above |= only(card)
            heads |= only(card) * is_head
            card = beneath
        for depth in (1, 0):  # products, since branches here would be mispredicted
            card = deal[COLUMN_CARDS * column + depth]
            is_there = depth < position.face_down[column]
            over_lower |= (heads & HIGHER[card]) * is_there
            over_own_suit |= (above & HIGHER_OF_SUIT[card]) * is_there
            above |= only(card) * is_there
            heads |= only(card) * is_there
    return (
        NOT_HOME * (CARDS - cards_home(position))
        + FACE_DOWN * cards_face_down(position)
        + COLUMN_IN_USE * (COLUMNS - empty_columns(position))
        + BREAK * breaks
        + OVER_LOWER * size_of(over_lower)
        + OVER_OWN_SUIT * size_of(over_own_suit)
    )
