"""The value network as a file: NumPy arrays and a card in JSON, with no pickle."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from easthaven_agents.planner.facts import FACTS, FIRST_FACTS
from easthaven_agents.planner.network import NETWORK, WIDTH, aligned
from easthaven_env import Rules
from easthaven_env.internal import InputError, atomic_file
from easthaven_env.kernels import Array

VERSION = 2
# The facts and the units of each version. What an older file lacks is zero, and has no effect.
SIZES = {1: (FIRST_FACTS, 128), VERSION: (FACTS, WIDTH)}
MOST_BYTES = 4 * NETWORK.itemsize
_PARTS = NETWORK.names or ()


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


def _network_from(stored: Any, facts: int, units: int) -> Array:
    network = aligned(NETWORK)
    known = {"rows": np.s_[:facts, :units], "weights": np.s_[..., :units]}
    for name in _PARTS:
        part, room = stored[name], network[name][0][known.get(name, ...)]
        if (part.shape, part.dtype) != (room.shape, room.dtype) or not np.isfinite(part).all():
            raise InputError(f"its {name} are not {room.shape} finite {room.dtype} values")
        room[:] = part
    return network
