"""The compact observation: the whole View in 239 bytes. Frozen with Easthaven-v0."""

import numpy as np

from easthaven_env.core.cardsets import CARDS, KING, RANK, SUITS
from easthaven_env.core.jit import compiled
from easthaven_env.core.position import (
    ANY_PILE,
    COLUMNS,
    DEAL_WITH_GAPS,
    KINGS_ONLY,
    ROUNDS,
    SINGLE_CARDS,
    TAKE_BACK,
    Position,
    Record,
    is_card,
    rounds_left,
)

# Each field is one byte, given with its upper bound. A field that does not apply is 0.
CARD_FIELDS = {"face_up": 1, "home": 1, "column": COLUMNS - 1, "depth": CARDS - 1}
COLUMN_FIELDS = {"face_down": 2, "face_up": CARDS, "top_rank": KING}
TABLE_FIELDS = {
    "rounds_left": ROUNDS,
    "clubs": KING,
    "diamonds": KING,
    "hearts": KING,
    "spades": KING,
    "single_cards": 1,
    "any_pile": 1,
    "kings_only": 1,
    "deal_with_gaps": 1,
    "take_back": 1,
}


def record_type(*groups: dict[str, int]) -> np.dtype:
    card, column, table = (np.dtype([(name, np.uint8) for name in group]) for group in groups)
    return np.dtype([("cards", card, CARDS), ("columns", column, COLUMNS), ("table", table)])


COMPACT = record_type(CARD_FIELDS, COLUMN_FIELDS, TABLE_FIELDS)


@compiled
def write_compact(position: Position, seen: Record) -> None:
    """Fill the compact fields of a zeroed observation of either kind."""
    for column in range(COLUMNS):
        card = top = position.top[column]
        depth = 0
        while is_card(card):
            row = seen.cards[card]
            row.face_up = 1
            row.column = column
            row.depth = depth
            depth += 1
            card = position.beneath[card]
        pile = seen.columns[column]
        pile.face_down = position.face_down[column]
        pile.face_up = depth
        pile.top_rank = RANK[top] if is_card(top) else 0

    for suit in range(SUITS):
        for card in range(suit * KING, suit * KING + position.foundation[suit]):
            seen.cards[card].home = 1

    table = seen.table
    table.rounds_left = rounds_left(position)
    table.clubs = position.foundation[0]
    table.diamonds = position.foundation[1]
    table.hearts = position.foundation[2]
    table.spades = position.foundation[3]
    table.single_cards = position.rules & SINGLE_CARDS != 0
    table.any_pile = position.rules & ANY_PILE != 0
    table.kings_only = position.rules & KINGS_ONLY != 0
    table.deal_with_gaps = position.rules & DEAL_WITH_GAPS != 0
    table.take_back = position.rules & TAKE_BACK != 0
