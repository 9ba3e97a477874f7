"""The two kinds of observation: their bounds, and their parts by name."""

from typing import Any, NamedTuple

import numpy as np

from easthaven_env.checks import InputError, one_of
from easthaven_env.core import compact, observing, rich
from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.position import COLUMNS, Array, Position

OBSERVATION_VERSION = 0  # the 0 of Easthaven-v0


class Layout(NamedTuple):
    """The fields of each card, each column and the table, in order, with their upper bounds."""

    cards: dict[str, int]
    columns: dict[str, int]
    table: dict[str, int]

    @property
    def size(self) -> int:
        return CARDS * len(self.cards) + COLUMNS * len(self.columns) + len(self.table)

    @property
    def bounds(self) -> Array:
        cards, columns, table = (list(fields.values()) for fields in self)
        return np.array(CARDS * cards + COLUMNS * columns + table, np.uint8)

    def rows(self, observation: Any) -> tuple[Any, Any, Any]:
        """Shaped (..., 52, fields), (..., 7, fields) and (..., fields)."""
        batch = observation.shape[:-1]
        cards_end, columns_end = CARDS * len(self.cards), self.size - len(self.table)
        return (
            observation[..., :cards_end].reshape(*batch, CARDS, len(self.cards)),
            observation[..., cards_end:columns_end].reshape(*batch, COLUMNS, len(self.columns)),
            observation[..., columns_end:],
        )


LAYOUTS = {
    "compact": Layout(compact.CARD_FIELDS, compact.COLUMN_FIELDS, compact.TABLE_FIELDS),
    "rich": Layout(rich.CARD_FIELDS, rich.COLUMN_FIELDS, rich.TABLE_FIELDS),
}
KIND_OF_SIZE = {layout.size: kind for kind, layout in LAYOUTS.items()}


class ObservationParts(NamedTuple):
    """Arrays by field name, shaped (..., 52), (..., 7) and (...)."""

    cards: dict[str, Any]
    columns: dict[str, Any]
    table: dict[str, Any]


def split_observation(observation: Any) -> ObservationParts:
    """Name the parts of an observation, or of a batch: a NumPy array or a torch tensor.

    The open game adds the columns' "next_to_turn" and "second_to_turn", and the table's "stock".
    The retry game has those too, for the cards that are known, and "undos" and "restarts".
    """
    shape = tuple(getattr(observation, "shape", ()))
    if shape and shape[-1] - observing.HIDDEN_SLOTS - 2 in KIND_OF_SIZE:
        parts = split_observation(observation[..., :-2])
        parts.table.update(undos=observation[..., -2], restarts=observation[..., -1])
        return parts
    if shape and (size := shape[-1] - observing.HIDDEN_SLOTS) in KIND_OF_SIZE:
        parts, stock = split_observation(observation[..., :size]), size + observing.FACE_DOWN_SLOTS
        parts.columns["next_to_turn"] = observation[..., size:stock:2]
        parts.columns["second_to_turn"] = observation[..., size + 1 : stock : 2]
        parts.table["stock"] = observation[..., stock:]
        return parts
    if not shape or shape[-1] not in KIND_OF_SIZE:
        sizes = " or ".join(f"{size} ({kind})" for size, kind in KIND_OF_SIZE.items())
        raise InputError(f"an observation is an array whose last axis is {sizes}, not {shape}")
    layout = LAYOUTS[KIND_OF_SIZE[shape[-1]]]
    return ObservationParts(
        *(
            {name: rows[..., index] for index, name in enumerate(fields)}
            for fields, rows in zip(layout, layout.rows(observation), strict=True)
        )
    )


def layout_of(kind: str) -> Layout:
    return LAYOUTS[one_of(kind, "observation", LAYOUTS)]


def observe(position: Position, kind: str) -> Array:
    observation = np.empty(layout_of(kind).size, np.uint8)
    observing.observe(position, observation)
    return observation
