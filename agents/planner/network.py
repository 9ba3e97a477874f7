"""The value network: the log-odds that the planner wins from a position.

Each fact of a position adds its row to one wide layer. A small second layer reads that sum. There
is one for each number of rounds left and each question that can be asked.
"""

import numpy as np

from easthaven_agents.planner.facts import FACTS, MOST_FACTS
from easthaven_agents.planner.features import SURVEY, list_facts
from easthaven_agents.planner.vectors import add_rows, dot
from easthaven_env.kernels import (
    ROUNDS,
    Array,
    Position,
    Record,
    compiled,
    compiled_floats,
    rounds_left,
)

# The questions: the value if the stock is dealt now, if a card is about to turn, or with free play.
DEALING, TURNING, PLAYING, QUESTIONS = range(4)
HEADS = (ROUNDS + 1) * QUESTIONS
WIDTH = 256
HEAD_WIDTH = 16
ROW_SCALE = 1024  # rows are fixed-point numbers: adding them is most of the work

NETWORK = np.dtype(
    [
        ("rows", np.int16, (FACTS, WIDTH)),
        ("weights", np.float32, (HEADS, HEAD_WIDTH, WIDTH)),
        ("biases", np.float32, (HEADS, HEAD_WIDTH)),
        ("outputs", np.float32, (HEADS, HEAD_WIDTH)),
    ]
)
# Working room for one position.
LAYER = np.dtype(
    [
        ("total", np.int16, WIDTH),
        ("active", np.float32, WIDTH),
        ("facts", np.int16, MOST_FACTS),
        ("survey", SURVEY),
    ],
    align=True,
)


def aligned(dtype: np.dtype) -> Array:
    """One zeroed record that starts on a cache line, where wide loads are fastest."""
    room = np.zeros(dtype.itemsize + 64, np.uint8)
    start = -room.ctypes.data % 64
    return room[start : start + dtype.itemsize].view(dtype)


@compiled
def head_of(position: Position, question: int) -> int:
    return rounds_left(position) * QUESTIONS + question


@compiled_floats
def look_at(network: Record, position: Position, layer: Record) -> None:
    """Fill the wide layer."""
    total = layer.total
    add_rows(network.rows, layer.facts, list_facts(position, layer.survey, layer.facts), total)
    for unit in range(WIDTH):
        layer.active[unit] = np.float32(max(total[unit], 0)) * np.float32(1 / ROW_SCALE)


@compiled_floats
def answer(network: Record, layer: Record, head: int) -> float:
    """Read the wide layer. A head's first unit is linear, and the others are rectified."""
    log_odds = np.float32(0)
    for unit in range(HEAD_WIDTH):
        total = network.biases[head, unit] + dot(network.weights[head, unit], layer.active)
        log_odds += network.outputs[head, unit] * (max(total, np.float32(0)) if unit else total)
    return float(log_odds)
