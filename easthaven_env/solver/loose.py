"""Once the stock is gone, it no longer matters how the runs in reach are arranged.

A card is *loose* if only a run lies on it, and it lies on a card that it builds on, or in a space
that any card may fill. Two cards of one rank and colour hold the same cards, and nothing will be
dealt onto either. So in every arrangement of the same loose cards, after `gathering_action` has
freed what spaces it can, there is room for the same cards. One of them can be sent home in one
arrangement if it can in any other: first the run on it goes to its twin, or to a space.

A search therefore stores all those arrangements as one position, and moves a loose card to a column
only to send the card under it home. All this needs runs to move as one, and nothing else to.
"""

from easthaven_env.core.cardsets import (
    PARENTS,
    children_of,
    contains,
    first_of,
    only,
    without_first,
)
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import NO_ACTION, action_of, can_build_on
from easthaven_env.core.position import (
    COLUMNS,
    DEAL_WITH_GAPS,
    KINGS_ONLY,
    TAKE_BACK,
    Position,
    is_card,
    keeps_to,
    stock_left,
)

HOLDS_FOR = KINGS_ONLY | DEAL_WITH_GAPS | TAKE_BACK


@compiled
def loose_cards(position: Position) -> int:
    """No card is loose while stock remains, or unless runs alone move as one."""
    if stock_left(position) > 0 or not keeps_to(position, HOLDS_FOR):
        return 0
    loose = 0
    for column in range(COLUMNS):
        card = position.top[column]
        if not is_card(card):
            continue
        while can_build_on(card, position.beneath[card]):
            loose |= only(card)
            card = position.beneath[card]
        in_space = (not is_card(position.beneath[card])) & (position.face_down[column] == 0)
        loose |= only(card) * (in_space & (not position.rules & KINGS_ONLY))
    return loose


@compiled
def _best_column_for(position: Position, card: int) -> int:
    """A column whose top card it builds on, or else a space. One of them must exist."""
    holders = spaces = 0
    for column in range(COLUMNS):
        holders |= contains(PARENTS[card], position.top[column]) << column
        spaces |= (not is_card(position.top[column])) << column
    return first_of(holders if holders else spaces)


@compiled
def arrange(position: Position, loose: int) -> None:
    """Lay loose cards on a table that lacks them, in as few spaces as will do."""
    while loose:
        cards = loose & ~children_of(loose)  # the others wait for the cards that could hold them
        loose &= ~cards
        while cards:
            card = first_of(cards)
            column = _best_column_for(position, card)
            position.beneath[card] = position.top[column]
            position.top[column] = card
            cards = without_first(cards)


@compiled
def gathering_action(position: Position) -> int:
    """A move of a loose run out of its space and onto a card, or NO_ACTION."""
    loose = loose_cards(position)
    while loose:
        card = first_of(loose)
        for column in range(COLUMNS):
            if not is_card(position.beneath[card]) and can_build_on(card, position.top[column]):
                return action_of(card, column)
        loose = without_first(loose)
    return NO_ACTION
