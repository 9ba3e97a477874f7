"""Writing an observation: anew, or by changing in the last one only what a move has changed."""

import numpy as np

from easthaven_env.core.cardsets import CARDS, first_of, without_first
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
        ("sets", np.int64, len(Sets._fields)),
        ("top", np.uint8, COLUMNS),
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
def _keep(shown: Record, sets: Sets) -> None:
    for index, cards in enumerate(sets):
        shown.sets[index] = cards


@compiled
def observe_again(position: Position, shown: Record, observation: Array) -> None:
    """Like `observe`, for an array that shows the same game at most one step earlier."""
    columns = 0  # a step cannot change a column and leave it the same top card
    for column in range(COLUMNS):
        columns |= (position.top[column] != shown.top[column]) << column
    stage, last_stage = _stage_of(position), shown.stage

    if len(observation) == COMPACT_SIZE:
        if stage != last_stage:
            observe(position, observation)
        elif columns:
            one, other = first_of(columns), first_of(without_first(columns))
            source = one if shown.top[one] == position.top[other] else other
            move_pile(position, source, one + other - source, observation)
    elif stage != last_stage:
        observation[:] = 0
        _keep(shown, write_rich(position, observation.view(RICH)[0]))
    else:
        kept = shown.sets
        sets = Sets(kept[0], kept[1], kept[2], kept[3], kept[4], kept[5], kept[6])
        _keep(shown, update_rich(position, observation.view(RICH)[0], columns, sets))
    shown.stage = stage
    for column in range(COLUMNS):
        shown.top[column] = position.top[column]


@compiled
def copy_observation(source: Array, target: Array) -> None:
    """As one record, which is several times as fast as a loop over its bytes."""
    if len(source) == COMPACT_SIZE:
        target.view(COMPACT)[0] = source.view(COMPACT)[0]
    else:
        target.view(RICH)[0] = source.view(RICH)[0]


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
