"""A position as a key of 40 bytes: the place of every card, in six bits.

Two positions of a deal share a key only if they differ in the order of interchangeable columns,
or in the arrangement of loose cards. Either way, both can be won or neither.
"""

import numpy as np

from easthaven_env.core.cardsets import (
    ALL_CARDS,
    CARDS,
    CLUBS,
    KING,
    SUITS,
    contains,
    first_of,
    only,
    size_of,
    without_first,
)
from easthaven_env.core.jit import compiled
from easthaven_env.core.position import (
    ANY_PILE,
    BASE,
    COLUMN_CARDS,
    COLUMNS,
    DEAL_WITH_GAPS,
    HOME,
    KINGS_ONLY,
    SINGLE_CARDS,
    STOCK_CARDS,
    TAKE_BACK,
    UNSEEN,
    Array,
    Position,
    is_card,
    keeps_to,
    stock_left,
)
from easthaven_env.solver.loose import arrange, loose_cards

HOLDS_FOR = SINGLE_CARDS | ANY_PILE | KINGS_ONLY | DEAL_WITH_GAPS | TAKE_BACK
KEY_WORDS = 5
# Places that exist in keys alone.
ANY_BASE = UNSEEN + 1  # the bare table, in an interchangeable column
LOOSE = 0b111111  # every bit, so that it can be laid over any other place

PLACES = 64  # a byte for each card, read as whole words too
# The first 40 cards keep their bytes. The last 12 are spread over the spare pairs of bits.
_SIX_BITS = 0x3F3F3F3F3F3F3F3F
_PAIRS = 0x0303030303030303
# By a set of eight cards: the word that has LOOSE in their bytes.
_LOOSE_PLACES = LOOSE * np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view("<i8")


@compiled
def is_interchangeable(position: Position, column: int) -> bool:
    """Only its face-down cards, and the cards still to be dealt onto it, set a column apart."""
    is_plain = (column >= stock_left(position)) & (position.face_down[column] == 0)
    return is_plain & keeps_to(position, HOLDS_FOR)


@compiled
def _word_of(words: Array, loose: int, word: int) -> int:
    """The places of eight cards."""
    return words[word] | _LOOSE_PLACES[loose >> 8 * word & 0xFF]


@compiled
def pack(places: Array, position: Position, key: Array) -> None:
    """`places` is room to work in: PLACES bytes, zero at first and used for nothing else."""
    for card in range(CARDS):
        places[card] = position.beneath[card]
    for column in range(stock_left(position), COLUMNS):
        # A pass without branches, which compiles to a few vector instructions.
        base = np.int8(BASE + column if is_interchangeable(position, column) else ANY_BASE)
        for card in range(PLACES):
            places[card] = ANY_BASE if places[card] == base else places[card]

    words, loose = places.view(np.int64), loose_cards(position)
    eight, four = _word_of(words, loose, 5), _word_of(words, loose, 6)
    spread = (eight, eight >> 2, eight >> 4, four | four >> 2 << 32, four >> 4)
    for word in range(KEY_WORDS):
        key[word] = _word_of(words, loose, word) | (spread[word] & _PAIRS) << 6


@compiled
def _unpack_places(places: Array, key: Array) -> None:
    words = places.view(np.int64)
    for word in range(KEY_WORDS):
        words[word] = key[word] & _SIX_BITS
    words[5] = key[0] >> 6 & _PAIRS | (key[1] >> 6 & _PAIRS) << 2 | (key[2] >> 6 & _PAIRS) << 4
    halves = key[3] >> 6 & _PAIRS
    words[6] = halves & 0xFFFFFFFF | halves >> 32 << 2 | (key[4] >> 6 & _PAIRS) << 4


@compiled
def unpack(places: Array, key: Array, deal: Array, position: Position) -> int:
    """Rebuild a position of this deal, and return its loose cards.

    Its rules stay as they were, and its own hash is left meaningless.
    """
    _unpack_places(places, key)
    beneath = position.beneath
    for card in range(CARDS):
        beneath[card] = places[card]
    home = unseen = loose = covered = 0
    for card in range(CARDS):
        home |= (beneath[card] == HOME) << card
        unseen |= (beneath[card] == UNSEEN) << card
        loose |= (beneath[card] == LOOSE) << card
        covered |= only(beneath[card])

    for suit in range(SUITS):
        position.foundation[suit] = size_of(home & CLUBS << suit * KING)
    in_stock = size_of(unseen)
    for column in range(COLUMNS):
        deepest = COLUMN_CARDS * column
        face_down = contains(unseen, deal[deepest]) + contains(unseen, deal[deepest + 1])
        position.face_down[column] = face_down
        position.top[column] = BASE + column
        in_stock -= face_down
    position.dealt = STOCK_CARDS - in_stock

    tops, spare_column = ALL_CARDS & ~(home | unseen | loose | covered), COLUMNS
    while tops:
        bottom = first_of(tops)
        while is_card(beneath[bottom]):
            bottom = beneath[bottom]
        if beneath[bottom] == ANY_BASE:
            spare_column -= 1
            while not is_interchangeable(position, spare_column):
                spare_column -= 1
            beneath[bottom] = BASE + spare_column
        position.top[beneath[bottom] - BASE] = first_of(tops)
        tops = without_first(tops)
    if loose:
        arrange(position, loose)
    return loose
