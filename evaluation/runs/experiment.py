"""Which numbered deals a run takes."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from easthaven_agents import PolicyAgent
from easthaven_agents.internal import AgentSpec, as_batch_agent, is_sb3_model
from easthaven_env import Rules
from easthaven_env.internal import InputError, whole_number
from easthaven_evaluation.runs.journal import DealRow, GameRow

MOST_DEALS = 10_000_000


def deal_numbers(deals: Iterable[int] | int) -> Sequence[int]:
    """From a count, a range, or any other collection of different numbers."""
    if isinstance(deals, int | np.integer):
        deals = range(whole_number(deals, "the number of deals"))
    if isinstance(deals, str) or not isinstance(deals, Iterable):
        raise TypeError(f"deals must be a count or deal numbers, not {type(deals).__name__}")
    if not isinstance(deals, range):
        deals = [whole_number(each, "a deal's number") for each in islice(deals, MOST_DEALS + 1)]
        if len(set(deals)) < len(deals):
            raise InputError("a deal is given twice, which would make the intervals too narrow")
    if not deals:
        raise InputError("there are no deals")
    if deals[MOST_DEALS:]:
        raise InputError(f"a run takes at most {MOST_DEALS:,} deals")
    whole_number(min(deals[0], deals[-1]), "a deal's number")
    return deals


def describe_deals(deals: Sequence[int]) -> str | list[int]:
    """As `--deals` takes them, where it can."""
    is_span = isinstance(deals, range) and deals.step == 1
    return f"{deals[0]}:{deals[-1] + 1}" if is_span else list(deals)


def read_deals(described: str | list[int]) -> Sequence[int]:
    """The opposite of `describe_deals`."""
    is_span = isinstance(described, str)
    return deal_numbers(range(*map(int, str(described).split(":"))) if is_span else described)  # type: ignore[arg-type]


Curve = list[dict[str, Any]]  # the points of a training run's learning curve


@dataclass(frozen=True)
class RunConfig:
    """All that decides a deal's row. It pickles, and a study is a job without players."""

    rules: Rules
    budget: int | None
    names: tuple[str, ...] = ()
    players: tuple[Any, ...] = ()  # specs or agents; none for a run that is only read
    seed: int = 0
    hindsight: bool = False

    @property
    def all_built_in(self) -> bool:
        return all(map(is_built_in, self.players))

    def files(self) -> Iterator[Path]:
        """What another machine needs. Someone's own code may read anything near it."""
        for player in self.players:
            if isinstance(player, AgentSpec):
                yield from [*player.named_paths().values(), *player.files()]
                if player.kind not in ("file", "module"):
                    continue
            yield Path.cwd()
            if isinstance(player, AgentSpec) and player.path is not None:
                yield player.path.parent
            else:
                module = player.module if isinstance(player, AgentSpec) else type(player).__module__
                yield from _folder_of_users(module)


def is_built_in(player: Any) -> bool:
    return isinstance(player, AgentSpec) and player.kind == "built-in"


class ExternalGames(NamedTuple):
    """Games that were played elsewhere, as a person's are at the browser table."""

    name: str
    won: list[int]
    steps: list[int] | None = None
    seconds: list[float] | None = None
    place: int = -1  # among all the players


class Group(NamedTuple):
    """Several runs of one method."""

    name: str
    members: list[int]  # their places among all the players


@dataclass(frozen=True)
class Experiment:
    job: RunConfig
    deals: Sequence[int]
    guests: Sequence[ExternalGames] = ()
    groups: Sequence[Group] = ()
    curves: dict[str, Curve] = field(default_factory=dict)  # by the player's name

    @property
    def row_width(self) -> int:
        return len(DealRow._fields) + len(GameRow._fields) * len(self.job.names)

    def settings(self) -> dict[str, Any]:
        """What a stored run must share with this one. The first difference is the one reported."""
        return {
            "agents": list(self.job.names),
            "rules": str(self.job.rules),
            "deals": describe_deals(self.deals),
            "budget": self.job.budget,
            "seed": self.job.seed,
            "hindsight": self.job.hindsight,
            "guests": [guest._asdict() for guest in self.guests],
            "groups": [group._asdict() for group in self.groups],
        }

    @classmethod
    def from_settings(cls, stored: dict[str, Any]) -> "Experiment":
        """The first release stored no guests, groups or curves."""
        rules, names = Rules.parse(stored["rules"]), tuple(map(str, stored["agents"]))
        return cls(
            RunConfig(rules, stored["budget"], names, (), stored["seed"], stored["hindsight"]),
            read_deals(stored["deals"]),
            [ExternalGames(**guest) for guest in stored.get("guests", [])],
            [Group(**group) for group in stored.get("groups", [])],
            stored.get("curves", {}),
        )


_SEED_FOLDER = re.compile(r"seed-([0-9]+)")


@dataclass
class Lineup:
    deals: int
    names: list[str] = field(default_factory=list)  # of those that play here
    players: list[Any] = field(default_factory=list)
    guests: list[ExternalGames] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    curves: dict[str, Curve] = field(default_factory=dict)

    @classmethod
    def of(cls, agents: Any, deals: int) -> "Lineup":
        if isinstance(agents, str | os.PathLike | ExternalGames) or not isinstance(
            agents, Iterable
        ):
            agents = [agents]
        given = list(agents.values() if isinstance(agents, Mapping) else agents)
        if not given:
            raise InputError("there are no agents to evaluate")
        lineup = cls(deals)
        names = map(str, agents) if isinstance(agents, Mapping) else _names(given)
        for name, entry in zip(names, given, strict=True):
            lineup._add_entry(name, entry)
        return lineup

    @classmethod
    def single(cls, agent: Any) -> tuple[str, Any]:
        """The name and the player, where there must be just one."""
        lineup = cls.of([agent], deals=0)
        if lineup.groups:
            raise InputError(f"{lineup.groups[0].name!r} holds several runs; name one of them")
        return lineup.names[0], lineup.players[0]

    def _add_entry(self, name: str, entry: Any) -> None:
        if isinstance(entry, str | os.PathLike):
            entry = AgentSpec.parse(entry)
        runs = _seeds_in(entry, name) if isinstance(entry, AgentSpec) else None
        if _is_group(entry):
            runs = {f"{name} #{number}": run for number, run in enumerate(entry, 1)}
            if not runs or any(map(_is_group, entry)):
                raise InputError(f"the group {name!r} must be a list of one or more agents")
        if runs:
            self.groups.append(Group(name, [self._add(*run) for run in runs.items()]))
        else:
            self._add(name, entry)

    def _add(self, name: str, entry: Any) -> int:
        place = len(self.players) + len(self.guests)
        if _is_wins(entry):
            entry = ExternalGames(name, self._checked_wins(name, entry))
        if isinstance(entry, ExternalGames):
            self.guests.append(entry._replace(name=name, place=place))
            return place
        if isinstance(entry, str | os.PathLike):
            entry = AgentSpec.parse(entry)
        if isinstance(entry, AgentSpec):
            self._note_curve(name, entry)
        elif is_sb3_model(entry):
            entry = PolicyAgent(entry)
        else:
            as_batch_agent(entry)  # refuses what is no agent
        self.names.append(name)
        self.players.append(entry)
        return place

    def _checked_wins(self, name: str, entry: Any) -> list[int]:
        wins = np.asarray(entry)
        if wins.shape != (self.deals,) or not np.isin(wins, (0, 1)).all():
            raise InputError(
                f"the wins of {name!r} must be {self.deals:,} truth values, one for each deal in "
                f"order, not {wins.dtype} values shaped {wins.shape}"
            )
        return wins.astype(int).tolist()

    def _note_curve(self, name: str, spec: AgentSpec) -> None:
        """A folder plays without its curve."""
        if spec.kind == "folder" and spec.path is not None:
            with suppress(OSError, ValueError, KeyError, TypeError):
                points = json.loads((spec.path / "run.json").read_bytes())["curve"]
                keys = ("seconds", "steps", "win_rate")
                self.curves[name] = [{k: float(p[k]) for k in keys if k in p} for p in points]


def _is_wins(entry: Any) -> bool:
    if isinstance(entry, list | tuple) and not isinstance(entry, ExternalGames):
        return bool(entry) and all(isinstance(each, int | float | np.generic) for each in entry)
    return hasattr(entry, "__array__") and np.ndim(entry) < 2


def _is_group(entry: Any) -> bool:
    is_many = isinstance(entry, list | tuple) or hasattr(entry, "__array__")
    return is_many and not isinstance(entry, ExternalGames) and not _is_wins(entry)


def _seeds_in(spec: AgentSpec, name: str) -> dict[str, AgentSpec]:
    """The runs of `train --seeds`, unless the folder holds a model of its own."""
    if spec.kind != "folder" or spec.path is None or replace(spec, options={}).files():
        return {}
    found = {
        int(seed[1]): folder
        for folder in spec.path.iterdir()
        if folder.is_dir() and (seed := _SEED_FOLDER.fullmatch(folder.name))
    }
    return {f"{name} seed {seed}": replace(spec, path=found[seed]) for seed in sorted(found)}


def _names(agents: list[Any]) -> list[str]:
    """Text stays as typed. An object goes by its `name` or its class, numbered if need be."""
    names: list[str] = []
    for agent in agents:
        if isinstance(agent, str | os.PathLike):
            names.append(os.fspath(agent))
            continue
        own = getattr(agent, "name", None)
        kind = "group" if _is_group(agent) else "wins" if _is_wins(agent) else type(agent).__name__
        name = base = own if isinstance(own, str) and own else kind
        copy = 1
        while name in names:
            copy += 1
            name = f"{base} {copy}" if _is_group(agent) else f"{base} #{copy}"
        names.append(name)
    return names


def _folder_of_users(module: str) -> Iterator[Path]:
    """Where a module or its package lies, unless it is an installed library or one of ours."""
    top = sys.modules.get(module.partition(".")[0])
    source = getattr(top, "__file__", None)
    for place in getattr(top, "__path__", [Path(source).parent] if source else []):
        is_ours = module.startswith("easthaven_") and not module.startswith("easthaven_user_")
        if not is_ours and not {"site-packages", "dist-packages"} & set(Path(place).parts):
            yield Path(place).absolute()
