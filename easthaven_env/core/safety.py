"""Foundation moves that can never lose a winnable game.

`auto_foundation` plays exactly these, so they are part of the frozen behaviour of Easthaven-v0.
"""

from easthaven_env.core.cardsets import ACE, OPPOSITE_SUITS, RANK, SUIT, TWIN_SUIT
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import FOUNDATION, NO_ACTION, action_of, is_next_home
from easthaven_env.core.position import (
    ANY_PILE,
    COLUMNS,
    DEAL_WITH_GAPS,
    KINGS_ONLY,
    SINGLE_CARDS,
    TAKE_BACK,
    Position,
    is_card,
    keeps_to,
    stock_left,
)

HOLDS_FOR = SINGLE_CARDS | ANY_PILE | KINGS_ONLY | DEAL_WITH_GAPS | TAKE_BACK


@compiled
def is_safe_home(position: Position, card: int) -> bool:
    """Whether the table has no more use for a card that could go to its foundation."""
    if not keeps_to(position, HOLDS_FOR):
        return False
    any_pile = position.rules & ANY_PILE != 0
    # While stock remains, any card can be needed: to fill a gap that would lock the stock, or,
    # where any pile moves, to carry off the card that is dealt onto it.
    if stock_left(position) > 0 and (any_pile or not position.rules & DEAL_WITH_GAPS):
        return False

    # Otherwise a card serves only to hold another. An Ace holds none. A Two holds an Ace, which
    # could go home instead, unless it has a pile on it.
    rank, suit = RANK[card], SUIT[card]
    if rank == ACE or (rank == ACE + 1 and not any_pile):
        return True
    for opposite in range(2):
        if position.foundation[OPPOSITE_SUITS[suit, opposite]] < rank - 1:
            return False
    # Both cards that it could hold are home. They could come back to hold one of its own colour.
    return not position.rules & TAKE_BACK or position.foundation[TWIN_SUIT[suit]] >= rank - 2


@compiled
def safe_action(position: Position) -> int:
    """The leftmost safe foundation move, or NO_ACTION."""
    for column in range(COLUMNS):
        card = position.top[column]
        if is_card(card) and is_next_home(position, card) and is_safe_home(position, card):
            return action_of(card, FOUNDATION)
    return NO_ACTION
