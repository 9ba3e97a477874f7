"""A position: all that a player knows, in 80 bytes, and never a hidden card."""

from typing import Any

import numpy as np

from easthaven_env.core.cardsets import ALL_CARDS, CARDS, KING, SUITS, only
from easthaven_env.core.jit import compiled

COLUMNS = 7
COLUMN_CARDS = 3
STOCK_START = COLUMNS * COLUMN_CARDS
STOCK_CARDS = CARDS - STOCK_START
ROUNDS = 5
LAST_ROUND_COLUMNS = STOCK_CARDS % COLUMNS

# What a card can lie on, besides another card (0..51).
BASE = CARDS  # BASE + j: the face-down cards of column j, or the bare table there
HOME = BASE + COLUMNS
UNSEEN = HOME + 1

# The bits of `position.rules`.
SINGLE_CARDS = 1
ANY_PILE = 2
KINGS_ONLY = 4
DEAL_WITH_GAPS = 8
TAKE_BACK = 16

POSITION = np.dtype(
    [
        ("key", np.int64),  # a hash of `beneath`, kept up to date by `lay`
        ("beneath", np.uint8, CARDS),  # unsigned places spare numba's test for a negative index
        ("top", np.uint8, COLUMNS),  # a card, or the column's base
        ("face_down", np.int8, COLUMNS),
        ("foundation", np.int8, SUITS),  # the rank reached
        ("dealt", np.int8),  # cards gone from the stock
        ("rules", np.int8),
    ],
    align=True,
)

Record = Any  # one element of a structured array; compiled code passes it by reference
Position = Record
Array = np.ndarray[Any, Any]

KEYS = np.random.PCG64(0).random_raw((CARDS, UNSEEN + 1)).view(np.int64)
KEYS[:, UNSEEN] = 0


def new_position() -> Position:
    return np.zeros(1, POSITION)[0]


@compiled
def keeps_to(position: Position, rules: int) -> bool:
    """Whether it has no rule but these. Each proof lists its own, so a new rule inherits none."""
    return position.rules & ~rules == 0


@compiled
def lay(position: Position, card: int, place: int) -> None:
    position.key ^= KEYS[card, position.beneath[card]] ^ KEYS[card, place]
    position.beneath[card] = place


@compiled
def is_card(place: int) -> bool:
    return place < BASE


@compiled
def column_of(position: Position, place: int) -> int:
    """The column of a face-up card or of a base."""
    while is_card(place):
        place = position.beneath[place]
    return place - BASE


@compiled
def is_empty(position: Position, column: int) -> bool:
    return not is_card(position.top[column]) and position.face_down[column] == 0


@compiled
def empty_columns(position: Position) -> int:
    count = 0
    for column in range(COLUMNS):
        count += is_empty(position, column)
    return count


@compiled
def stock_left(position: Position) -> int:
    return STOCK_CARDS - position.dealt


@compiled
def rounds_left(position: Position) -> int:
    return (stock_left(position) + COLUMNS - 1) // COLUMNS


@compiled
def cards_face_down(position: Position) -> int:
    count = 0
    for column in range(COLUMNS):
        count += position.face_down[column]
    return count


@compiled
def cards_unseen(position: Position) -> int:
    return cards_face_down(position) + stock_left(position)


@compiled
def is_hidden_slot(position: Position, slot: int) -> bool:
    """Whether the card that a deal has at this place is still face down or in the stock."""
    if slot >= STOCK_START:
        return slot >= STOCK_START + position.dealt
    return slot % COLUMN_CARDS < position.face_down[slot // COLUMN_CARDS]


@compiled
def cards_home(position: Position) -> int:
    count = 0
    for suit in range(SUITS):
        count += position.foundation[suit]
    return count


@compiled
def is_won(position: Position) -> bool:
    return cards_home(position) == CARDS


@compiled
def cards_in(position: Position, column: int) -> int:
    """The set of a column's face-up cards."""
    cards = 0
    card = position.top[column]
    while is_card(card):
        cards |= only(card)
        card = position.beneath[card]
    return cards


@compiled
def cards_on_top(position: Position) -> int:
    cards = 0
    for column in range(COLUMNS):
        cards |= only(position.top[column])
    return cards & ALL_CARDS


@compiled
def home_cards(position: Position) -> int:
    """The set of cards on the foundations."""
    cards = 0
    for suit in range(SUITS):
        cards |= (only(position.foundation[suit]) - 1) << (suit * KING)
    return cards
