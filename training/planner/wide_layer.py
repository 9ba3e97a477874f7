"""The wide layer for a batch of positions, in floats, forwards and backwards."""

import numpy as np

from easthaven_agents.planner import FACTS, MOST_FACTS, WIDTH, add_rows, list_facts
from easthaven_env.kernels import Array, Record, compiled

CHUNK = 512  # positions, whose gradients fit in a core's own cache
ROOM = np.dtype(
    [
        ("total", np.float32, WIDTH),
        ("ends", np.int32, FACTS),  # by fact: where its holders end
        ("holders", np.int16, CHUNK * MOST_FACTS),  # the positions that have each fact, in turn
    ]
)


@compiled
def list_all_facts(positions: Array, surveys: Array, facts: Array) -> None:
    """Fill zeroed rows of facts. The first 0 of a row ends it."""
    for index in range(len(positions)):
        list_facts(positions[index], surveys[0], facts[index])


@compiled
def _count(facts: Array) -> int:
    count = 0
    for place in range(len(facts)):
        count += facts[place] != 0
    return count


@compiled
def sum_rows(rows: Array, facts: Array, sums: Array, room: Record) -> None:
    for index in range(len(facts)):
        add_rows(rows, facts[index], _count(facts[index]), room.total)
        for unit in range(WIDTH):
            sums[index, unit] = room.total[unit]


@compiled
def _sort_by_fact(facts: Array, room: Record) -> None:
    room.ends[:] = 0
    for index in range(len(facts)):
        for place in range(_count(facts[index])):
            room.ends[np.uint16(facts[index, place])] += 1
    start = 0
    for fact in range(FACTS):
        room.ends[fact], start = start, start + room.ends[fact]
    for index in range(len(facts)):
        for place in range(_count(facts[index])):
            row = np.uint16(facts[index, place])
            room.holders[np.uint32(room.ends[row])] = index
            room.ends[row] += 1


@compiled
def add_to_rows(rows: Array, facts: Array, gradients: Array, room: Record) -> None:
    """Each row is written once for a chunk, and not once for each position that has its fact."""
    for first in range(0, len(facts), CHUNK):
        _sort_by_fact(facts[first : first + CHUNK], room)
        for fact in range(1, len(rows)):
            start, end = room.ends[fact - 1], room.ends[fact]
            if start < end:
                add_rows(gradients[first:], room.holders[start:], end - start, room.total)
                for unit in range(WIDTH):
                    rows[fact, unit] += room.total[unit]
