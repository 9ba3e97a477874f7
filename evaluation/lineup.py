"""Reading the `agents` of `evaluate`: single players, groups of runs, and wins played elsewhere."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from easthaven_agents import PolicyAgent
from easthaven_agents.internal import AgentSpec, as_batch_agent, is_sb3_model
from easthaven_env.internal import InputError
from easthaven_evaluation.plan import Curve, Group, Guest

_SEED_FOLDER = re.compile(r"seed-([0-9]+)")


@dataclass
class Lineup:
    deals: int
    names: list[str] = field(default_factory=list)  # of those that play here
    players: list[Any] = field(default_factory=list)
    guests: list[Guest] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    curves: dict[str, Curve] = field(default_factory=dict)

    @classmethod
    def of(cls, agents: Any, deals: int) -> "Lineup":
        if isinstance(agents, str | os.PathLike | Guest) or not isinstance(agents, Iterable):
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
            entry = Guest(name, self._checked_wins(name, entry))
        if isinstance(entry, Guest):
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
    if isinstance(entry, list | tuple) and not isinstance(entry, Guest):
        return bool(entry) and all(isinstance(each, int | float | np.generic) for each in entry)
    return hasattr(entry, "__array__") and np.ndim(entry) < 2


def _is_group(entry: Any) -> bool:
    is_many = isinstance(entry, list | tuple) or hasattr(entry, "__array__")
    return is_many and not isinstance(entry, Guest) and not _is_wins(entry)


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
