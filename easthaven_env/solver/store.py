"""The positions that a search has met: a list of nodes, and a hash table of their numbers.

The table's size is a power of two. A hash's low bits say where to look. An entry holds a node's
number in those bits and the rest of the hash above them, which spares most looks at other nodes.
Two positions count as the same only if their whole keys are equal.
"""

import numpy as np

from easthaven_env.core.jit import compiled
from easthaven_env.core.position import Array
from easthaven_env.solver.keys import KEY_WORDS

NODE = np.dtype(
    [
        ("key", np.int64, KEY_WORDS),
        ("parent", np.int32),
        ("next", np.int32),  # the node that waits behind it in the frontier
    ],
    align=True,
)
PENALTY = np.dtype(np.uint8)  # one for each node: see `penalty_of`
ENTRY = np.dtype(np.int32)
NO_NODE = 0  # nodes count from 1, so that zeroed memory is an empty table
FULLEST = 2 / 3  # the table doubles when this share of it is taken
BYTES_PER_POSITION = NODE.itemsize + PENALTY.itemsize + round(2 / FULLEST) * ENTRY.itemsize
MAX_POSITIONS = 2**30  # as many as a 31-bit hash has room for

_MIXERS = np.random.PCG64(1).random_raw(KEY_WORDS).view(np.int64) | 1


@compiled
def same_key(key: Array, other: Array) -> bool:
    difference = 0
    for word in range(KEY_WORDS):
        difference |= key[word] ^ other[word]
    return difference == 0


@compiled
def _hash_of(key: Array) -> int:
    mixed = 0
    for word in range(KEY_WORDS):
        mixed += (key[word] ^ key[word] >> 29) * _MIXERS[word]
    return mixed >> 33 & 0x7FFFFFFF


@compiled
def is_stored(table: Array, nodes: Array, key: Array) -> bool:
    hashed, low_bits = _hash_of(key), len(table) - 1
    slot = hashed & low_bits
    while table[slot] != NO_NODE:
        entry = table[slot]
        if (entry ^ hashed) <= low_bits and same_key(nodes[entry & low_bits].key, key):
            return True
        slot = (slot + 1) & low_bits
    return False


@compiled
def enter_nodes(table: Array, nodes: Array, first: int, stop: int) -> None:
    """Enter nodes that the table does not hold yet."""
    low_bits = len(table) - 1
    for node in range(first, stop):
        hashed = _hash_of(nodes[node].key)
        slot = hashed & low_bits
        while table[slot] != NO_NODE:
            slot = (slot + 1) & low_bits
        table[slot] = (hashed & ~low_bits) | node
