"""The positions that a search has met: a list of nodes, and a hash table of their numbers."""

import numpy as np

from easthaven_env.core.jit import compiled
from easthaven_env.core.position import Array
from easthaven_env.solver.keys import KEY_WORDS, hash_of, same_key

NODE = np.dtype(
    [
        ("key", np.int64, KEY_WORDS),
        ("parent", np.int32),
        ("next", np.int32),  # the node that waits behind it in the frontier
    ],
    align=True,
)
NO_NODE = 0  # nodes count from 1, so that zeroed memory is an empty table
SLOTS_PER_NODE = 3
BYTES_PER_POSITION = NODE.itemsize + SLOTS_PER_NODE * np.dtype(np.int32).itemsize
MAX_POSITIONS = 2**30  # so that a hash times the number of slots fits in 63 bits


def new_table(capacity: int) -> Array:
    return np.zeros(SLOTS_PER_NODE * capacity, np.int32)


@compiled
def slot_of(table: Array, nodes: Array, key: Array) -> int:
    """The slot that holds this very key's node, or else the free one where it belongs."""
    slot = hash_of(key) * len(table) >> 31
    while table[slot] != NO_NODE and not same_key(nodes[table[slot]].key, key):
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


@compiled
def enter_nodes(table: Array, nodes: Array, first: int, stop: int) -> None:
    for node in range(first, stop):
        table[slot_of(table, nodes, nodes[node].key)] = node
