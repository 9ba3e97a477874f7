"""What a run is, as read from the arguments of `evaluate`: its settings, deals and agents."""

import json
import math
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from easthaven_agents import PolicyAgent
from easthaven_agents.loading.specs import AgentSpec
from easthaven_agents.policies import is_sb3_model
from easthaven_agents.protocol import as_batch_agent
from easthaven_env import Deal, InputError, Rules
from easthaven_env.checks import whole_number
from easthaven_env.deals import deal_label, opening_cards
from easthaven_env.rules import SecondChances
from easthaven_env.sources import read_deals
from easthaven_evaluation.parallel.shipment import is_users_module

Curve = list[dict[str, Any]]  # the points of a training run's learning curve
Label = int | str  # a deal as runs keep it: its number, "pysol:7" or its 52 cards
Deals = Iterable[Deal | Label] | int | os.PathLike[str]  # as users give them

MOST_DEALS = 10_000_000


@dataclass(frozen=True)
class RunConfig:
    """All that decides a deal's row. Workers are sent it, and a study's has no players."""

    rules: Rules
    budget: int | None
    names: tuple[str, ...] = ()
    players: tuple[Any, ...] = ()  # specs or agents; none for a run that is only read
    seed: int = 0
    hindsight: bool = False
    without_luck: bool = False
    average_opening: float = 0.0  # the chance that the luck of an opening is counted from

    @property
    def all_built_in(self) -> bool:
        return all(map(is_built_in, self.players))

    def files(self) -> Iterator[Path]:
        """What another machine needs. Someone's own code may read anything near it."""
        for player in self.players:
            if not isinstance(player, AgentSpec):
                yield from [Path.cwd(), *_folders_of(type(player).__module__)]
                continue
            yield from [*player.named_paths(), *player.files()]
            if player.kind in ("file", "module"):
                yield Path.cwd()
                yield from [player.path.parent] if player.path else _folders_of(player.module)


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
    config: RunConfig
    deals: Sequence[Label]
    external: Sequence[ExternalGames] = ()
    groups: Sequence[Group] = ()
    curves: dict[str, Curve] = field(default_factory=dict)  # by the player's name
    second_chances: Sequence[SecondChances] = ()  # of each player; only the built agents know them

    def settings(self) -> dict[str, Any]:
        """What a stored run must share with this one. The first difference is the one reported."""
        return {
            "agents": list(self.config.names),
            "rules": str(self.config.rules),
            "deals": describe_deals(self.deals),
            "budget": self.config.budget,
            "seed": self.config.seed,
            "hindsight": self.config.hindsight,
            "without_luck": self.config.without_luck,
            "guests": [games._asdict() for games in self.external],
            "groups": [group._asdict() for group in self.groups],
        }

    @classmethod
    def from_settings(cls, stored: dict[str, Any]) -> "Experiment":
        """What an earlier release did not store, its runs did not have."""
        rules, names = Rules.parse(stored["rules"]), tuple(map(str, stored["agents"]))
        switches = stored["hindsight"], stored.get("without_luck", False)
        return cls(
            RunConfig(rules, stored["budget"], names, (), stored["seed"], *switches),
            described_deals(stored["deals"]),
            [ExternalGames(**games) for games in stored.get("guests", [])],
            [Group(**group) for group in stored.get("groups", [])],
            stored.get("curves", {}),
            stored_chances(stored),
        )


def stored_chances(settings: dict[str, Any]) -> list[SecondChances]:
    allowed = settings.get("second_chances", [{}] * len(settings["agents"]))
    return [SecondChances(**chances) for chances in allowed]


def checked_deals(deals: Deals) -> Sequence[Label]:
    """From a count, a file, or a collection of different numbers, labels and `Deal`s."""
    if isinstance(deals, int | np.integer):
        deals = range(whole_number(deals, "the number of deals"))
    elif isinstance(deals, os.PathLike) or (isinstance(deals, str) and Path(deals).is_file()):
        return read_deals(deals)
    if isinstance(deals, str | bytes) or not isinstance(deals, Iterable):
        raise TypeError(
            "deals must be a count or deal numbers, a list of Deals or labels, or a file that "
            f"exists, not {deals!r:.60}"
        )
    labels = deals if isinstance(deals, range) else [*map(_label, islice(deals, MOST_DEALS + 1))]
    if not labels:
        raise InputError("there are no deals")
    if labels[MOST_DEALS:]:
        raise InputError(f"a run takes at most {MOST_DEALS:,} deals")
    if isinstance(labels, range):
        whole_number(min(labels[0], labels[-1]), "a deal's number")
    else:
        _refuse_repeats(labels)
    return labels


def _label(deal: Deal | Label) -> Label:
    if not isinstance(deal, Deal | str):
        return whole_number(deal, "a deal's number")
    return int(label) if (label := deal_label(deal)).isdigit() else label


def _refuse_repeats(labels: Sequence[Label]) -> None:
    """Only their cards can tell that a number and a label are the same deal."""
    by_cards, places = str in map(type, labels), dict[Any, int]()
    for place, label in enumerate(labels):
        first = places.setdefault(opening_cards(label) if by_cards else label, place)
        if first != place:
            form = "" if labels[first] == label else f", the second time as {label}"
            raise InputError(
                f"deal {labels[first]} is given twice, at index {first} and {place}{form}, "
                "which would make the intervals too narrow"
            )


def describe_deals(deals: Sequence[Label]) -> str | list[Label]:
    """For JSON. A span is written as `--deals` takes it."""
    is_span = isinstance(deals, range) and deals.step == 1
    return f"{deals[0]}:{int(deals[-1]) + 1}" if is_span else list(deals)


def described_deals(described: Any) -> Sequence[Label]:
    """The opposite of `describe_deals`."""
    is_span = isinstance(described, str)
    return checked_deals(range(*map(int, described.split(":"))) if is_span else described)


class Lineup:
    """The `agents` of `evaluate`: single players, groups of runs, and wins played elsewhere."""

    def __init__(self, agents: Any, deals: int) -> None:
        if isinstance(agents, str | ExternalGames) or not isinstance(agents, Iterable):
            agents = [agents]
        given = list(agents.values() if isinstance(agents, Mapping) else agents)
        if not given:
            raise InputError("there are no agents to evaluate")
        self._deals, self.names, self.players = deals, list[str](), list[Any]()
        self.external, self.groups = list[ExternalGames](), list[Group]()
        self.curves: dict[str, Curve] = {}
        names = map(str, agents) if isinstance(agents, Mapping) else _names(given)
        for name, entry in zip(names, map(_parsed, given), strict=True):
            if runs := _runs_in(entry, name):
                self.groups.append(Group(name, [self._add(*run) for run in runs.items()]))
            else:
                self._add(name, entry)

    @classmethod
    def single(cls, agent: Any) -> tuple[str, Any]:
        """The name and the player, where there must be just one."""
        lineup = cls([agent], deals=0)
        if lineup.groups:
            raise InputError(f"{lineup.groups[0].name!r} holds several runs; name one of them")
        return lineup.names[0], lineup.players[0]

    def _add(self, name: str, entry: Any) -> int:
        place = len(self.players) + len(self.external)
        if _is_wins(entry):
            entry = ExternalGames(name, self._checked_wins(name, np.asarray(entry)))
        if isinstance(entry, ExternalGames):
            self.external.append(entry._replace(name=name, place=place))
            return place
        if is_sb3_model(entry):
            entry = PolicyAgent(entry)
        elif not isinstance(entry, AgentSpec):
            as_batch_agent(entry)  # refuses what is no agent
        elif entry.kind == "folder" and entry.path is not None:
            with suppress(OSError, ValueError, KeyError, TypeError):  # it plays without its curve
                points = json.loads((entry.path / "run.json").read_bytes())["curve"]
                keys = ("seconds", "steps", "win_rate")
                self.curves[name] = [{k: float(p[k]) for k in keys if k in p} for p in points]
        self.names.append(name)
        self.players.append(entry)
        return place

    def _checked_wins(self, name: str, wins: np.ndarray) -> list[int]:
        if wins.shape != (self._deals,) or not np.isin(wins, (0, 1)).all():
            raise InputError(
                f"the wins of {name!r} must be {self._deals:,} truth values, one for each deal in "
                f"order, not {wins.dtype} values shaped {wins.shape}"
            )
        return wins.astype(int).tolist()


def is_built_in(player: Any) -> bool:
    return isinstance(player, AgentSpec) and player.kind == "built-in"


def _parsed(entry: Any) -> Any:
    return AgentSpec.parse(entry) if isinstance(entry, str | os.PathLike) else entry


def _is_wins(entry: Any) -> bool:
    if isinstance(entry, list | tuple):
        return bool(entry) and all(isinstance(each, int | float | np.generic) for each in entry)
    return hasattr(entry, "__array__") and np.ndim(entry) < 2


def _is_group(entry: Any) -> bool:
    is_many = isinstance(entry, list | tuple) or hasattr(entry, "__array__")
    return is_many and not isinstance(entry, ExternalGames) and not _is_wins(entry)


def _runs_in(entry: Any, name: str) -> dict[str, Any]:
    """Those of a list, or of `train --seeds` unless its folder holds a model of its own."""
    if _is_group(entry):
        if not len(entry) or any(map(_is_group, entry)):
            raise InputError(f"the group {name!r} must be a list of one or more agents")
        return {f"{name} #{number}": _parsed(run) for number, run in enumerate(entry, 1)}
    if not isinstance(entry, AgentSpec) or entry.kind != "folder" or entry.path is None:
        return {}
    seeds = {
        int(seed[1]): replace(entry, path=folder)
        for folder in ([] if replace(entry, options={}).files() else entry.path.iterdir())
        if folder.is_dir() and (seed := re.fullmatch(r"seed-([0-9]+)", folder.name))
    }
    _check_one_method([run.path for _, run in sorted(seeds.items()) if run.path])
    return {f"{name} seed {seed}": seeds[seed] for seed in sorted(seeds)}


def _check_one_method(runs: list[Path]) -> None:
    """A run without a card, as from a loop of one's own, is taken on trust."""
    cards = {}
    for run in runs:
        with suppress(OSError, ValueError, LookupError, TypeError):
            card = json.loads((run / "run.json").read_bytes())
            end = card["curve"][-1]
            cards[run] = {**card["settings"], "seed": 0}, end.get("steps"), float(end["seconds"])
    for one, other in pairwise(cards):
        (ours, steps, seconds), (theirs, other_steps, other_seconds) = cards[one], cards[other]
        for key in ours:
            if theirs.get(key, ours[key]) != ours[key]:
                raise InputError(
                    f"{one} has {key}={ours[key]} and {other} has {theirs[key]}, so they are not "
                    "runs of one method; name each as an agent of its own"
                )
        is_as_long = math.isclose(seconds, other_seconds, rel_tol=0.1)
        if not is_as_long and (steps is None or steps != other_steps):
            message = f"{one} and {other} trained for different lengths, but count as one method"
            warnings.warn(message, stacklevel=2)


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


def _folders_of(module: str) -> list[Path]:
    """Where a module of the user's own lies, or its package."""
    if not is_users_module(module):
        return []
    top: Any = sys.modules[module.partition(".")[0]]
    return [
        Path(each).absolute() for each in vars(top).get("__path__") or [Path(top.__file__).parent]
    ]
