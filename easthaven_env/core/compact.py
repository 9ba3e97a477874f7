"""The compact observation: the whole View in 239 bytes. Frozen with Easthaven-v0."""

from typing import Any

import numpy as np

from easthaven_env.core.cardsets import CARDS, KING, RANK, only
from easthaven_env.core.jit import compiled
from easthaven_env.core.position import (
    ANY_PILE,
    COLUMNS,
    DEAL_WITH_GAPS,
    HOME,
    KINGS_ONLY,
    ROUNDS,
    SINGLE_CARDS,
    TAKE_BACK,
    Array,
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
# What each field of a card is worth, where the four are read as one little-endian number.
_FACE_UP, _HOME, _COLUMN, _DEPTH = (256**field for field in range(len(CARD_FIELDS)))
_CARD_BYTES = CARDS * len(CARD_FIELDS)
_int32: Any = np.int32


@compiled
def write_compact(position: Position, seen: Record) -> None:
    """Fill a zeroed observation."""
    for column in range(COLUMNS):
        write_pile(position, column, seen)
    write_table(position, seen)


@compiled
def move_pile(position: Position, source: int, target: int, observation: Array) -> None:
    """Update an observation for a move between two columns that turned no card."""
    seen = observation.view(COMPACT)[0]
    left, top = position.top[source], position.top[target]
    count = seen.cards[left].depth if is_card(left) else seen.columns[source].face_up
    # A card's four fields are read as one number, so that this loop is a few vector instructions.
    rows = observation[:_CARD_BYTES].view(np.int32)
    in_source, in_target = _int32(_FACE_UP + source * _COLUMN), _int32(_FACE_UP + target * _COLUMN)
    moved, across = _int32(count * _DEPTH), _int32(in_target - in_source)
    for card in range(CARDS):
        row = rows[card]
        place = _int32(row & (_DEPTH - 1))
        change = across if row < moved else _int32(-moved)
        rows[card] += change if place == in_source else moved if place == in_target else _int32(0)
    seen.columns[source].face_up -= count
    seen.columns[target].face_up += count
    seen.columns[source].top_rank = RANK[left] if is_card(left) else 0
    seen.columns[target].top_rank = RANK[top]


@compiled
def write_pile(position: Position, column: int, seen: Record) -> int:
    """Fill the compact fields of a column, in either kind of observation. Returns its cards."""
    card = top = position.top[column]
    depth = cards = 0
    while is_card(card):
        row = seen.cards[card]
        row.face_up = 1
        row.column = column
        row.depth = depth
        depth += 1
        cards |= only(card)
        card = position.beneath[card]
    pile = seen.columns[column]
    pile.face_down = position.face_down[column]
    pile.face_up = depth
    pile.top_rank = RANK[top] if is_card(top) else 0
    return cards


@compiled
def write_table(position: Position, seen: Record) -> None:
    """Fill the other compact fields."""
    for card in range(CARDS):
        seen.cards[card].home = position.beneath[card] == HOME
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
