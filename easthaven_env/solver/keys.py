"""A position as a key of 40 bytes. Nothing is lost but the order of interchangeable columns."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from easthaven_env.core.cardsets import CARDS, SUIT, first_of, only, without_first
from easthaven_env.core.jit import compiled
from easthaven_env.core.position import (
    BASE,
    COLUMN_CARDS,
    COLUMNS,
    HOME,
    STOCK_START,
    UNSEEN,
    Array,
    Position,
    is_card,
    stock_left,
)

KEY_WORDS = 5
ANY_BASE = UNSEEN + 1  # a place in keys alone: the bare table, in an interchangeable column

# A place takes six bits of its byte. The first 40 cards keep their bytes, eight to a word, and
# the last 12 are spread over the spare pairs of bits.
_PLACES = 0x3F3F3F3F3F3F3F3F
_PAIRS = 0x0303030303030303
_ONES = 0x0101010101010101
_LOW_HALF = 0xFFFFFFFF
_LAST_WORD_AT = CARDS - 8

_MIXERS = np.random.PCG64(1).random_raw(KEY_WORDS).view(np.int64) | 1


def _word_pointer(context: Any, builder: Any, array_type: Any, array: Any, at: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    word = context.get_value_type(types.int64)
    return builder.bitcast(builder.gep(data, [at]), word.as_pointer())


@intrinsic
def _read_word(_typing: Any, places: Any, _at: Any) -> Any:
    """`places[at : at + 8]` as one integer, in one instruction."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(_word_pointer(context, builder, places, *arguments), align=1)

    return types.int64(places, types.int64), generate


@intrinsic
def _write_word(_typing: Any, places: Any, _at: Any, _word: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pointer = _word_pointer(context, builder, places, *arguments[:2])
        builder.store(arguments[2], pointer, align=1)
        return context.get_dummy_value()

    return types.void(places, types.int64, types.int64), generate


@compiled
def is_interchangeable(position: Position, column: int) -> bool:
    """Only its face-down cards, and the cards still to be dealt onto it, set a column apart."""
    return column >= stock_left(position) and position.face_down[column] == 0


@compiled
def _replace_place(word: int, old: int, new: int) -> int:
    differs = ((word ^ old * _ONES) + _PLACES) >> 6  # in the lowest bit of each byte
    return word ^ (~differs & _ONES) * (old ^ new)


@compiled
def _word_of(position: Position, at: int, interchangeable: int) -> int:
    word = _read_word(position.beneath, at)
    while interchangeable:
        word = _replace_place(word, BASE + first_of(interchangeable), ANY_BASE)
        interchangeable = without_first(interchangeable)
    return word


@compiled
def pack(position: Position, key: Array) -> None:
    columns = 0
    for column in range(COLUMNS):
        columns |= is_interchangeable(position, column) << column
    eight = _word_of(position, _LAST_WORD_AT, columns)
    four = _word_of(position, 8 * KEY_WORDS, columns) & _LOW_HALF
    spread = (eight, eight >> 2, eight >> 4, four | four >> 2 << 32, four >> 4)
    for word in range(KEY_WORDS):
        key[word] = _word_of(position, 8 * word, columns) | (spread[word] & _PAIRS) << 6


@compiled
def _unpack_places(key: Array, places: Array) -> None:
    for word in range(KEY_WORDS):
        _write_word(places, 8 * word, key[word] & _PLACES)
    halves = key[3] >> 6 & _PAIRS
    _write_word(places, 8 * KEY_WORDS, halves | halves >> 32 << 2 | (key[4] >> 6 & _PAIRS) << 4)
    eight = key[0] >> 6 & _PAIRS | (key[1] >> 6 & _PAIRS) << 2 | (key[2] >> 6 & _PAIRS) << 4
    _write_word(places, _LAST_WORD_AT, eight)


@compiled
def unpack(key: Array, deal: Array, position: Position) -> None:
    """Rebuild a position of this deal. Its rules stay, and its own hash is left meaningless."""
    beneath = position.beneath
    _unpack_places(key, beneath)
    position.dealt = 0
    while stock_left(position) > 0 and beneath[deal[STOCK_START + position.dealt]] != UNSEEN:
        position.dealt += min(COLUMNS, stock_left(position))
    for column in range(COLUMNS):
        deepest = COLUMN_CARDS * column
        position.face_down[column] = (beneath[deal[deepest]] == UNSEEN) + (
            beneath[deal[deepest + 1]] == UNSEEN
        )
        position.top[column] = BASE + column

    position.foundation[:] = 0
    face_up = covered = 0
    for card in range(CARDS):
        position.foundation[SUIT[card]] += beneath[card] == HOME
        face_up |= (beneath[card] != HOME and beneath[card] != UNSEEN) << card
        covered |= only(beneath[card])

    tops, spare_column = face_up & ~covered, COLUMNS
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


@compiled
def same_key(key: Array, other: Array) -> bool:
    difference = 0
    for word in range(KEY_WORDS):
        difference |= key[word] ^ other[word]
    return difference == 0


@compiled
def hash_of(key: Array) -> int:
    """31 bits that say where to look for a key. Equality never rests on them."""
    mixed = 0
    for word in range(KEY_WORDS):
        mixed += (key[word] ^ key[word] >> 29) * _MIXERS[word]
    return mixed >> 33 & 0x7FFFFFFF
