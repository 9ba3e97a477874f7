"""How far from a win a position looks. This orders the search, and can change no verdict."""

import numpy as np

from easthaven_env.core.cardsets import CARDS, RANK, SUIT, only, size_of
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import can_build_on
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

_BIT = 1 << np.arange(CARDS, dtype=np.int64)
_is_higher = RANK[:, None] < RANK[None, :]
HIGHER = _is_higher @ _BIT
HIGHER_IN_SUIT = (_is_higher & (SUIT[:, None] == SUIT[None, :])) @ _BIT

WEIGHTS = np.array([4, 6, 4, 4, 4, 8, 0, 0, 4, 0, 2, 1, 0, 0])


@compiled
def cost_of(position: Position, deal: Array, w: Array) -> int:
    breaks = over_lower = over_own_suit = pairs = buried = 0
    for column in range(COLUMNS):
        above = 0
        for slot in range(STOCK_START + position.dealt + column, CARDS, COLUMNS):
            above |= only(deal[slot])
        card = position.top[column]
        heads = 0
        while is_card(card):
            over_lower |= heads & HIGHER[card]
            over_own_suit |= above & HIGHER_IN_SUIT[card]
            pairs += size_of(heads & HIGHER[card])
            buried += size_of(heads)
            above |= only(card)
            beneath = position.beneath[card]
            if not can_build_on(card, beneath):
                heads |= only(card)
                breaks += is_card(beneath)
            card = beneath
        for depth in range(position.face_down[column] - 1, -1, -1):
            card = deal[COLUMN_CARDS * column + depth]
            over_lower |= heads & HIGHER[card]
            over_own_suit |= above & HIGHER_IN_SUIT[card]
            pairs += size_of(heads & HIGHER[card])
            buried += size_of(heads)
            above |= only(card)
            heads |= only(card)
    return (
        w[0] * (CARDS - cards_home(position))
        + w[1] * cards_face_down(position)
        + w[2] * breaks
        + w[3] * size_of(over_lower)
        + w[4] * size_of(over_own_suit)
        + w[5] * (COLUMNS - empty_columns(position))
        + (w[6] * pairs + w[7] * buried) // 4
    )
