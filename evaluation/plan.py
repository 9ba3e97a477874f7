"""What a run is: its job, its deals, and how its players stand in the table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from easthaven_env import Rules
from easthaven_evaluation.deal_numbers import describe_deals, read_deals
from easthaven_evaluation.referee import Job
from easthaven_evaluation.rows import DealRow, GameRow

Curve = list[dict[str, Any]]  # the points of a training run's learning curve


class Guest(NamedTuple):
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
class Plan:
    job: Job
    deals: Sequence[int]
    guests: Sequence[Guest] = ()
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
    def from_settings(cls, stored: dict[str, Any]) -> "Plan":
        """The first release stored no guests, groups or curves."""
        rules, names = Rules.parse(stored["rules"]), tuple(map(str, stored["agents"]))
        return cls(
            Job(rules, stored["budget"], names, (), stored["seed"], stored["hindsight"]),
            read_deals(stored["deals"]),
            [Guest(**guest) for guest in stored.get("guests", [])],
            [Group(**group) for group in stored.get("groups", [])],
            stored.get("curves", {}),
        )
