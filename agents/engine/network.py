"""The value network: the log-odds that the planner wins from a position, and its file.

Each fact of a position adds its row to one wide layer. A small second layer reads that sum. There
is one for each number of rounds left and each question that can be asked. A file holds NumPy arrays
and a card in JSON, with no pickle.
"""

import json
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from easthaven_agents.engine.facts import FACTS, FIRST_FACTS, MOST_FACTS
from easthaven_agents.engine.features import SURVEY, list_facts
from easthaven_agents.engine.vectors import add_rows, dot
from easthaven_env import InputError, Rules
from easthaven_env.files import atomic_file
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

VERSION = 2  # of the file
# The facts and the units of each version. What an older file lacks is zero, and has no effect.
SIZES = {1: (FIRST_FACTS, 128), VERSION: (FACTS, WIDTH)}
MOST_BYTES = 4 * NETWORK.itemsize
_PARTS = NETWORK.names or ()


def aligned(dtype: np.dtype) -> Array:
    """One zeroed record that starts on a cache line, where wide loads are fastest."""
    room = np.zeros(dtype.itemsize + 64, np.uint8)
    start = -room.ctypes.data % 64
    return room[start : start + dtype.itemsize].view(dtype)


@compiled
def head_of(position: Position, question: int) -> int:
    return rounds_left(position) * QUESTIONS + question


@compiled_floats
def encode(network: Record, position: Position, layer: Record) -> None:
    """Fill the wide layer."""
    total = layer.total
    add_rows(network.rows, layer.facts, list_facts(position, layer.survey, layer.facts), total)
    for unit in range(WIDTH):
        layer.active[unit] = np.float32(max(total[unit], 0)) * np.float32(1 / ROW_SCALE)


@compiled_floats
def forward(network: Record, layer: Record, head: int) -> float:
    """Read the wide layer. A head's first unit is linear, and the others are rectified."""
    log_odds = np.float32(0)
    for unit in range(HEAD_WIDTH):
        total = network.biases[head, unit] + dot(network.weights[head, unit], layer.active)
        log_odds += network.outputs[head, unit] * (max(total, np.float32(0)) if unit else total)
    return float(log_odds)


def save_weights(path: Path, network: Array, card: dict[str, Any]) -> None:
    """The card says how the weights were made, and names their "rules"."""
    text = json.dumps({"version": VERSION, **card})
    with atomic_file(path) as file:
        parts: dict[str, Any] = {name: network[name][0] for name in _PARTS}
        np.savez_compressed(file, card=np.array(text), **parts)


def load_weights(path: Path) -> tuple[Array, dict[str, Any]]:
    """Returns the network and its card."""
    if not path.is_file():
        raise InputError(f"there is no file {str(path)!r}")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
                raise InputError(f"it holds more than {MOST_BYTES:,} bytes")
        with np.load(path, allow_pickle=False) as stored:
            card = json.loads(str(stored["card"]))
            if card["version"] in SIZES:
                Rules.parse(card["rules"])
                return _network_from(stored, *SIZES[card["version"]]), card
    except Exception as error:  # zipfile, zlib, NumPy and json each have their own
        raise InputError(f"{path.name} is damaged, or is not planner weights: {error}") from error
    raise InputError(
        f"{path.name} has version {card['version']!r} of the planner's weights, "
        f"and this release reads up to version {VERSION}"
    )


shipped_weights = cache(load_weights)  # those files never change


def _network_from(stored: Any, facts: int, units: int) -> Array:
    network = aligned(NETWORK)
    known = {"rows": np.s_[:facts, :units], "weights": np.s_[..., :units]}
    for name in _PARTS:
        part, room = stored[name], network[name][0][known.get(name, ...)]
        if (part.shape, part.dtype) != (room.shape, room.dtype) or not np.isfinite(part).all():
            raise InputError(f"its {name} are not {room.shape} finite {room.dtype} values")
        room[:] = part
    return network
