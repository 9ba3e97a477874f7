"""Writing an observation: anew, or by changing in the last one only what a move has changed."""

import numpy as np

from easthaven_env.core.cardsets import CARDS, first_of
from easthaven_env.core.compact import COMPACT, move_pile, write_compact
from easthaven_env.core.jit import compiled
from easthaven_env.core.position import (
    COLUMN_CARDS,
    COLUMNS,
    STOCK_CARDS,
    STOCK_START,
    Array,
    Position,
    Record,
    cards_unseen,
    home_cards,
)
from easthaven_env.core.rich import RICH, Sets, update_rich, write_rich

COMPACT_SIZE = COMPACT.itemsize
FACE_DOWN_SLOTS = (COLUMN_CARDS - 1) * COLUMNS
HIDDEN_SLOTS = FACE_DOWN_SLOTS + STOCK_CARDS  # what EasthavenOpen-v0 appends
NO_STAGE = -1

# What is known of the position that an observation shows.
SHOWN = np.dtype(
    [
        ("stage", np.int64),  # NO_STAGE if the observation is of another game
        ("tops", np.int64),  # a byte for each column
    ],
    align=True,
)


@compiled
def observe(position: Position, observation: Array) -> None:
    """Write the kind of observation that the array has the size of."""
    observation[:] = 0
    if len(observation) == COMPACT_SIZE:
        write_compact(position, observation.view(COMPACT)[0])
    else:
        write_rich(position, observation.view(RICH)[0])


@compiled
def _stage_of(position: Position) -> int:
    """Only a move between columns that turns no card leaves this as it was."""
    return home_cards(position) | cards_unseen(position) << CARDS


@compiled
def _note_changes(position: Position, shown: Record) -> tuple[bool, int]:
    """Whether the stage is new, and a byte for each column that is 0 unless it has changed.

    A step cannot change a column and leave it the same top card.
    """
    stage, tops = _stage_of(position), 0
    for column in range(COLUMNS):
        tops |= position.top[column] << 8 * column
    changes = stage != shown.stage, tops ^ shown.tops
    shown.stage, shown.tops = stage, tops
    return changes


@compiled
def observe_compact_again(position: Position, shown: Record, observation: Array) -> None:
    """Like `observe`, for an array that shows the same game at most one step earlier."""
    former_tops = shown.tops
    is_new, changed = _note_changes(position, shown)
    if is_new:
        observation[:] = 0
        write_compact(position, observation.view(COMPACT)[0])
    elif changed:
        one = first_of(changed) >> 3
        other = first_of(changed & ~(255 << 8 * one)) >> 3
        source = one if former_tops >> 8 * one & 255 == position.top[other] else other
        move_pile(position, source, one + other - source, observation)


@compiled
def observe_rich_again(position: Position, shown: Record, sets: Array, observation: Array) -> None:
    """The same for the rich observation. `sets` keeps its `Sets`."""
    (is_new, changed), seen = _note_changes(position, shown), observation.view(RICH)[0]
    if is_new:
        observation[:] = 0
        after = write_rich(position, seen)
    else:
        columns = 0
        for column in range(COLUMNS):
            columns |= (changed >> 8 * column & 255 != 0) << column
        before = Sets(sets[0], sets[1], sets[2], sets[3], sets[4], sets[5], sets[6])
        after = update_rich(position, seen, columns, before)
    for index, cards in enumerate(after):
        sets[index] = cards


@compiled
def copy_observation(source: Array, target: Array) -> None:
    """As one record, which is several times as fast as a loop over its bytes."""
    if len(source) == COMPACT_SIZE:
        target[:COMPACT_SIZE].view(COMPACT)[0] = source.view(COMPACT)[0]
    else:
        target[: len(source)].view(RICH)[0] = source.view(RICH)[0]


@compiled
def write_hidden(position: Position, deal: Array, plus: int, slots: Array) -> None:
    """`plus` + each hidden card, and 0 for none: each column's from its top, then the stock's."""
    for column in range(COLUMNS):
        count, lowest = position.face_down[column], deal[COLUMN_CARDS * column] + plus
        slots[2 * column] = deal[COLUMN_CARDS * column + 1] + plus if count == 2 else lowest * count
        slots[2 * column + 1] = lowest * (count == 2)
    stock, shown = deal[STOCK_START + position.dealt :], slots[FACE_DOWN_SLOTS:]
    shown[:] = 0
    for slot in range(len(stock)):
        shown[slot] = stock[slot] + plus


def hidden_slots(position: Position) -> Array:
    """The place in a deal of each of those 45 bytes, or -1."""
    slots = np.empty(HIDDEN_SLOTS, np.uint8)
    write_hidden(position, np.arange(CARDS, dtype=np.int8), 1, slots)
    return slots.astype(np.int64) - 1
