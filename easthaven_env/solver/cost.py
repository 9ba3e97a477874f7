"""How far from a win a position looks. This orders the search, and can make no verdict false."""

import numpy as np

from easthaven_env.core.cardsets import (
    CARDS,
    CHILDREN,
    PARENTS,
    RANK,
    SUIT,
    contains,
    next_home,
    only,
    size_of,
)
from easthaven_env.core.jit import compiled
from easthaven_env.core.position import (
    COLUMN_CARDS,
    COLUMNS,
    SINGLE_CARDS,
    STOCK_START,
    Array,
    Position,
    Record,
    cards_face_down,
    empty_columns,
    home_cards,
    is_card,
)

_BIT = 1 << np.arange(CARDS, dtype=np.int64)
_is_higher = RANK[:, None] < RANK[None, :]
HIGHER = _is_higher @ _BIT
HIGHER_OF_SUIT = (_is_higher & (SUIT[:, None] == SUIT[None, :])) @ _BIT


@compiled
def cost_of(position: Position, deal: Array, tuning: Record) -> int:
    """tuning.py says what each weight is for."""
    home = home_cards(position)
    due, singly = next_home(home), position.rules & SINGLE_CARDS != 0
    all_heads = in_stock = 0
    over_lower = over_own_suit = over_parents = over_next_home = 0
    for column in range(COLUMNS):
        stock = heads = over_a_parent = 0
        slot = STOCK_START + position.dealt + column
        while slot < CARDS:
            stock |= only(deal[slot])
            slot += COLUMNS
        above = stock
        card, hidden = position.top[column], position.face_down[column]
        while is_card(card):
            over_lower |= above & HIGHER[card]
            over_own_suit |= above & HIGHER_OF_SUIT[card]
            over_parents |= over_a_parent & CHILDREN[card]
            over_a_parent |= (heads | stock) & CHILDREN[card]
            over_next_home += size_of(above ^ stock if singly else heads) * contains(due, card)
            beneath = position.beneath[card]
            above |= only(card)
            heads |= only(card) * (not contains(PARENTS[card], beneath))
            # The same loop goes on through the face-down cards, to end only once.
            goes_down = (not is_card(beneath)) & (hidden > 0)
            hidden -= goes_down
            next_hidden = deal[COLUMN_CARDS * column + hidden]
            card = next_hidden if goes_down else beneath
        all_heads |= heads
        in_stock |= stock
    face_down, in_use = cards_face_down(position), COLUMNS - empty_columns(position)
    return int(
        tuning.not_home * (CARDS - size_of(home))
        + tuning.face_down * face_down
        + tuning.column_in_use * in_use
        + tuning.breaks * (size_of(all_heads) - face_down - in_use)
        + tuning.head_over_lower * size_of(over_lower & all_heads)
        + tuning.run_over_lower * size_of(over_lower & ~all_heads & ~in_stock)
        + tuning.stock_over_lower * size_of(over_lower & in_stock)
        + tuning.over_own_suit * size_of(over_own_suit & ~in_stock)
        + tuning.stock_over_own_suit * size_of(over_own_suit & in_stock)
        + tuning.over_parents * size_of(over_parents)
        + tuning.over_next_home * over_next_home
    )


@compiled
def penalty_of(rounds: int, tuning: Record) -> int:
    """The longer the relaxed game held out against a win, the less a real win is likely.

    A position takes this cost from the last deal that led to it.
    """
    return min(int(tuning.penalty * np.log2(np.float32(max(rounds, 1)))), 255)
