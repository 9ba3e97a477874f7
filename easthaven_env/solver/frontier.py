"""The positions that wait to be expanded, and which of them comes next.

Each round of the stock has its own queue, cheapest first, and the queues take turns. So a search
never stays with one choice of when to deal. Its tuning says how often each has a turn.
"""

import numpy as np

from easthaven_env.core.cardsets import KING, SUITS
from easthaven_env.core.jit import compiled
from easthaven_env.core.position import (
    COLUMN_CARDS,
    COLUMNS,
    ROUNDS,
    Array,
    Position,
    Record,
    rounds_left,
)
from easthaven_env.solver.store import NO_NODE
from easthaven_env.solver.tuning import TURNS

COSTS = 1024
CROWD_BITS = 12

FRONTIER = np.dtype(
    [
        ("turn", np.int64),
        ("cheapest", np.int64, ROUNDS + 1),  # by rounds left: no node waits at a lower cost
        ("newest", np.int32, (ROUNDS + 1, COSTS)),  # the first of a chain of nodes
        ("crowds", np.int32, 1 << CROWD_BITS),
    ],
    align=True,
)


@compiled
def _crowd_of(position: Position) -> int:
    """Positions that differ only in where their face-up cards lie are one crowd."""
    progress = position.dealt
    for suit in range(SUITS):
        progress = progress * (KING + 1) + position.foundation[suit]
    for column in range(COLUMNS):
        progress = progress * COLUMN_CARDS + position.face_down[column]
    return (progress * 0x1E3779B97F4A7C15 >> 40) & ((1 << CROWD_BITS) - 1)


@compiled
def push(
    frontier: Record, nodes: Array, node: int, position: Position, cost: int, tuning: Record
) -> None:
    # A crowd that grows and leads nowhere gives way to dearer positions elsewhere.
    crowd = _crowd_of(position)
    frontier.crowds[crowd] += 1
    crowding = int(tuning.crowding * np.log2(np.float32(frontier.crowds[crowd])))
    queue, cost = rounds_left(position), min(cost + crowding, COSTS - 1)
    nodes[node].next = frontier.newest[queue, cost]
    frontier.newest[queue, cost] = node
    frontier.cheapest[queue] = min(frontier.cheapest[queue], cost)


@compiled
def pop(frontier: Record, nodes: Array, tuning: Record) -> int:
    """NO_NODE only if every queue is empty."""
    for _ in range(TURNS):
        frontier.turn = frontier.turn + 1 if frontier.turn + 1 < TURNS else 0
        queue = tuning.turns[frontier.turn]
        for cost in range(frontier.cheapest[queue], COSTS):
            node = frontier.newest[queue, cost]
            if node != NO_NODE:
                frontier.cheapest[queue] = cost
                frontier.newest[queue, cost] = nodes[node].next
                return node
        frontier.cheapest[queue] = COSTS
    return NO_NODE
