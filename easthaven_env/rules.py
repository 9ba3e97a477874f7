"""The variants of the game, and the second chances that a player may have."""

import reprlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from easthaven_env.checks import InputError, one_of, real_number, true_or_false, whole_number
from easthaven_env.core import position
from easthaven_env.core.retry import MOST_LINES, RETRY

MOST_CHANCES = 10_000  # of each kind


@dataclass(frozen=True)
class Rules:
    """Any combination of the four fields is a game. The defaults are the `standard` preset.

    Attributes:
        groups: what moves together: "runs", a "single" card, or "any" face-up pile.
        spaces: what may fill an empty column: "any" card, or only "kings".
        deal_with_gaps: whether the stock may be dealt while a column is empty.
        take_back: whether a foundation's top card may come back to the columns.
    """

    groups: str = "runs"
    spaces: str = "any"
    deal_with_gaps: bool = True
    take_back: bool = False

    def __post_init__(self) -> None:
        one_of(self.groups, "groups", ("runs", "single", "any"))
        one_of(self.spaces, "spaces", ("any", "kings"))
        for switch in ("deal_with_gaps", "take_back"):
            object.__setattr__(self, switch, true_or_false(getattr(self, switch), switch))

    @classmethod
    def parse(cls, rules: "Rules | str") -> "Rules":
        """A preset's name, fields, or both: "kings", "groups=single", "kings,take_back=true"."""
        if isinstance(rules, Rules):
            return rules
        if isinstance(rules, Mapping):  # as an environment's spec stores them
            return cls(**rules)
        if not isinstance(rules, str):
            raise TypeError(f"rules must be a Rules or a preset's name, not {reprlib.repr(rules)}")
        parts = [part.strip() for part in rules.lower().split(",")]
        preset = "standard" if "=" in parts[0] else parts.pop(0)
        base = PRESETS[one_of(preset, "rules preset", PRESETS)]
        changes: dict[str, Any] = {}
        for part in parts:
            field, _, value = (word.strip() for word in part.partition("="))
            if one_of(field, "rules field", asdict(base)) in changes:
                raise InputError(f"the rules give {field} twice")
            if isinstance(getattr(base, field), bool):
                changes[field] = one_of(value, f"value for {field}", ("true", "false")) == "true"
            else:
                changes[field] = value
        return replace(base, **changes)

    def __str__(self) -> str:
        """The shortest text that `parse` reads back: the nearest preset, and what differs."""
        spellings = [
            [name]
            + [
                f"{field}={str(value).lower()}"
                for field, value in asdict(self).items()
                if value != getattr(preset, field)
            ]
            for name, preset in PRESETS.items()
        ]
        nearest: list[str] = min(spellings, key=len)
        return ",".join(nearest)


PRESETS = {
    "standard": Rules(),
    "kings": Rules(spaces="kings", deal_with_gaps=False),
    "single": Rules(groups="single"),
    "takeback": Rules(take_back=True),
    "loose": Rules(groups="any"),
}


def rule_bits(rules: Rules) -> int:
    """The rules as the compiled core holds them."""
    return (
        position.SINGLE_CARDS * (rules.groups == "single")
        | position.ANY_PILE * (rules.groups == "any")
        | position.KINGS_ONLY * (rules.spaces == "kings")
        | position.DEAL_WITH_GAPS * rules.deal_with_gaps
        | position.TAKE_BACK * rules.take_back
    )


@dataclass(frozen=True)
class SecondChances:
    """The options of `Games`, checked. It is false if it allows none."""

    undos: int = 0
    restarts: int = 0
    memory: float = 1.0

    def __post_init__(self) -> None:
        vars(self).update(
            undos=whole_number(self.undos, "undos", most=MOST_CHANCES),
            restarts=whole_number(self.restarts, "restarts", most=MOST_CHANCES),
            memory=real_number(self.memory, "memory", 0, 1),
        )

    def __bool__(self) -> bool:
        return bool(self.undos or self.restarts)

    def record(self) -> position.Record:
        """As the compiled core holds them, when a game begins."""
        return np.array([(0, self.memory, self.undos, self.restarts, 0, bool(self))], RETRY)[0]

    def line_starts(self, games: int) -> position.Array:
        """Room for the positions that so many games may go back to."""
        return np.zeros((games, MOST_LINES if self.undos else bool(self) * 1), position.POSITION)
