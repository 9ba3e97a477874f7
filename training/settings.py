"""How a training setting is declared. Its flag, its checks and its stored form follow from that."""

import math
import numbers
import os
import reprlib
import shlex
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, NamedTuple

from easthaven_env import Rules
from easthaven_env.internal import InputError, one_of, whole_number

MOST_MINUTES = 1_000_000


class Whole(NamedTuple):
    least: int = 0
    most: int = 2**63 - 1

    def check(self, value: Any, name: str) -> int:
        return whole_number(value, name, self.least, self.most)


class Real(NamedTuple):
    least: float
    most: float
    bounds: str  # in words

    def check(self, value: Any, name: str) -> float:
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise TypeError(f"{name} must be a number, not {reprlib.repr(value)}")
        if not self.least <= value <= self.most:  # type: ignore[operator]
            raise InputError(f"{name} must be a number {self.bounds}, not {reprlib.repr(value)}")
        return float(value)


class Choice(NamedTuple):
    choices: tuple[str, ...]

    def check(self, value: Any, name: str) -> str:
        return one_of(value, name, self.choices)


class Text:
    def check(self, value: Any, name: str) -> str:
        if not isinstance(value, str | os.PathLike):
            raise TypeError(f"{name} must be text, not {reprlib.repr(value)}")
        return os.fspath(value)


class RulesText:
    def check(self, value: Any, name: str) -> str:
        return str(Rules.parse(value))


Values = Whole | Real | Choice | Text | RulesText

RATE = Real(math.ulp(0), 1, "above 0 and at most 1")
SHARE = Real(0, math.nextafter(1, 0), "from 0 to below 1")
FRACTION = Real(0, 1, "from 0 to 1")
MINUTES = Real(math.ulp(0), MOST_MINUTES, f"above 0 and at most {MOST_MINUTES:,}")


def setting(
    default: Any,
    values: Values,
    help: str,
    *,
    metavar: str | None = None,
    fixed: bool = True,
    **history: Any,
) -> Any:
    """A field of a `Settings` class. If its default is None, None is a value too.

    Args:
        fixed: whether a run keeps it for good. If not, it may differ when the run goes on.
        history: `earlier` is the value that stored runs had before the setting existed, or before
            its default changed. `formerly` is the name that they store it under.
    """
    described = {"values": values, "help": help, "metavar": metavar, "fixed": fixed}
    return field(default=default, metadata=described | history)


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What every kind of training is told. Making one checks its values."""

    kind: ClassVar[str]  # the word after `easthaven train`

    minutes: float | None = setting(
        None, MINUTES, "of training in all, not counting evaluation (default: 10)", fixed=False
    )
    rules: str = setting("standard", RulesText(), "the rules to train for")
    seed: int = setting(0, Whole(), "makes random choices repeat")
    start_from: str | None = setting(None, Text(), "the weights to begin with")

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if value is not None or each.default is not None:
                object.__setattr__(self, each.name, each.metadata["values"].check(value, each.name))

    def stored(self) -> dict[str, Any]:
        """What a run's folder keeps, and holds the run to."""
        kept = {each.name: getattr(self, each.name) for each in _fixed_fields(self)}
        return {"trainer": type(self).__name__} | kept

    def command(self) -> str:
        """The command line that repeats the run."""
        words = ["easthaven", "train", self.kind, "--out", "DIR"]
        for each in fields(self):
            value = getattr(self, each.name)
            if value != each.default or each.name in ("rules", "seed"):
                words += [flag_of(each.name), _as_typed(value)]
        return shlex.join(words)


def settings_to_resume(
    kind: type[Settings], given: Mapping[str, Any], stored: Mapping[str, Any], folder: object
) -> Settings:
    """The settings with which a stored run goes on, if those given are the ones that it had."""
    asked, earlier = kind(**given), {}

    def refuse(name: str, had: Any, value: Any) -> InputError:
        return InputError(
            f"{folder} holds a run with {name}={had}, not {value}; choose a new folder"
        )

    if stored.get("trainer") != kind.__name__:
        raise refuse("trainer", stored.get("trainer"), kind.__name__)
    for each in _fixed_fields(asked):
        before = each.metadata.get("earlier", each.default)
        had = stored.get(each.name, stored.get(each.metadata.get("formerly", ""), before))
        if each.name not in given and had == before:
            earlier[each.name] = had
        elif had != getattr(asked, each.name):
            raise refuse(each.name, had, getattr(asked, each.name))
    return kind(**given, **earlier)


def _fixed_fields(settings: Settings) -> list[Field[Any]]:
    return [each for each in fields(settings) if each.metadata["fixed"]]


def _as_typed(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
