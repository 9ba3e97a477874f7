"""What `evaluate` and `study` return: per-deal arrays, and their summaries."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations, compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from easthaven_agents.internal import ENDINGS, Ending
from easthaven_env.kernels import SUITS
from easthaven_env.solver import Verdict
from easthaven_evaluation import statistics, tables
from easthaven_evaluation.runs.experiment import Experiment, ExternalGames, describe_deals
from easthaven_evaluation.runs.journal import (
    NONE,
    STILL_WINNABLE,
    STOCK_ROUNDS,
    UNSETTLED,
    VERDICTS,
    DealRow,
    GameRow,
    Rows,
    as_table,
)
from easthaven_evaluation.statistics import group_difference, group_interval
from easthaven_evaluation.tables import format_table


class ImpossibleWinError(RuntimeError):
    """An agent won a deal that the solver called impossible, so no ceiling can be trusted."""


class AgentResults:
    """One agent's games. Each array has an entry for each deal, in the run's order.

    Attributes:
        name: as given.
        won: booleans.
        steps: actions played.
        cards_home: cards on the foundations at the end.
        hindsight: whether its losing moves were looked for.
        seconds: wall-clock time of the game, or its share of its batch's.
    """

    def __init__(self, name: str, columns: Rows, hindsight: bool = False) -> None:
        self._columns = dict(zip(GameRow._fields, columns.T, strict=True))
        self.name, self.hindsight = name, hindsight
        self.won: NDArray[np.bool_] = self._columns["ending"] == ENDINGS.index(Ending.WON)
        self.steps = self._columns["steps"]
        self.cards_home = self._columns["cards_home"]
        self.seconds = self._columns["microseconds"] / 1e6

    @cached_property
    def endings(self) -> NDArray[np.str_]:
        """One of "won", "resigned", "stuck" and "capped"; or "lost", if it is not known how."""
        codes = self._columns["ending"]
        return np.where(codes == NONE, "lost", np.array(ENDINGS)[codes])

    @property
    def losing_steps(self) -> Rows:
        """In hindsight, the move after which a game could not be won, from 1; else negative."""
        return self._columns["losing_step"]

    @property
    def losing_rounds(self) -> Rows:
        """The stock rounds dealt before that move; else negative."""
        return self._columns["losing_round"]

    def _to_dict(self, ceiling: dict[str, Any] | None) -> dict[str, Any]:
        wins, games = int(self.won.sum()), len(self.won)
        share, share_interval = None, None
        if ceiling is not None:
            share, interval = statistics.share_of_ceiling(
                wins, ceiling["solved"], ceiling["undecided"]
            )
            share_interval = list(interval)
        row = {
            "name": self.name,
            "wins": wins,
            "games": games,
            "win_rate": wins / games,
            "interval": list(statistics.wilson_interval(wins, games)),
            "share_of_ceiling": share,
            "share_interval": share_interval,
            "ms_per_game": 1000 * float(self.seconds.mean()),
        }
        row |= _counts(self._columns["ending"], ENDINGS)
        if np.any(self._columns["ending"] == NONE):
            row |= dict.fromkeys(map(str, ENDINGS))
        del row[Ending.WON]
        if self.hindsight:
            rounds = self.losing_rounds[self.losing_rounds >= 0]
            row["hindsight"] = {
                "games": int(np.sum(self.losing_steps != NONE)),
                "lost_by_round": np.bincount(rounds, minlength=STOCK_ROUNDS + 1).tolist(),
                "still_winnable": int(np.sum(self.losing_steps == STILL_WINNABLE)),
                "unsettled": int(np.sum(self.losing_steps == UNSETTLED)),
            }
        return row


class GroupResults(NamedTuple):
    """Several runs of one method."""

    name: str
    agents: list[AgentResults]

    @property
    def won(self) -> NDArray[np.bool_]:
        """Runs by deals."""
        return np.array([agent.won for agent in self.agents])

    def _to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "runs": len(self.agents),
            "members": [agent.name for agent in self.agents],
            "win_rate": float(self.won.mean()),
            "interval": list(group_interval(self.won)),
        }


class _Run:
    def __init__(self, plan: Experiment, table: Rows, finished: NDArray[np.bool_] | None) -> None:
        self.finished = finished is None or bool(finished.all())
        self._planned, self._places = plan.deals, slice(None) if self.finished else finished
        self._table = table[self._places]
        self._columns = dict(zip(DealRow._fields, self._table.T, strict=False))
        self.rules, self.budget, self.deals = plan.job.rules, plan.job.budget, plan.deals
        if finished is not None and not self.finished:
            self.deals = list(compress(plan.deals, finished))

    @cached_property
    def verdicts(self) -> NDArray[np.str_] | None:
        """One of "solved", "impossible" and "undecided" for each deal; None without a solver."""
        return None if self.budget is None else np.array(VERDICTS)[self._columns["verdict"]]

    @property
    def positions(self) -> Rows | None:
        """How many positions the solver stored for each deal; None without a solver."""
        return None if self.budget is None else self._columns["positions"]

    def _settings(self) -> dict[str, Any]:
        return {
            "rules": str(self.rules),
            "deals": len(self.deals),
            "deal_numbers": describe_deals(self.deals),
            "budget": self.budget,
        } | ({} if self.finished else {"planned_deals": len(self._planned)})

    def _ceiling(self) -> dict[str, Any]:
        counts = _counts(self._columns["verdict"], VERDICTS)
        interval = statistics.ceiling_interval(
            counts[Verdict.SOLVED], counts[Verdict.UNDECIDED], len(self.deals)
        )
        return {**counts, "interval": list(interval)}


class Results(_Run):
    """The outcome of `evaluate`. `print` it for a table; `results["greedy"]` is one agent's part.

    Attributes:
        rules, budget, seed, deals: as given.
        finished: False for a stored run that was cut short, whose `deals` are the finished ones.
        agents: an `AgentResults` for each agent and each run of a group, in the order given.
        groups: each has a `name`, its `agents`, and their `won`.
        won: booleans, agents by deals.
    """

    def __init__(
        self, plan: Experiment, table: Rows, finished: NDArray[np.bool_] | None = None
    ) -> None:
        super().__init__(plan, table, finished)
        games = self._table[:, len(DealRow._fields) :]
        games = games.reshape(len(self.deals), len(plan.job.names), len(GameRow._fields))
        self.seed = plan.job.seed
        self.agents = [
            AgentResults(name, games[:, index], plan.job.hindsight)
            for index, name in enumerate(plan.job.names)
        ]
        for guest in plan.guests:
            self.agents.insert(guest.place, self._guest(guest))
        self.groups = [
            GroupResults(name, [self.agents[place] for place in members])
            for name, members in plan.groups
        ]
        self.won = np.array([agent.won for agent in self.agents])

    def _guest(self, guest: ExternalGames) -> AgentResults:
        row = GameRow(
            ending=np.where(guest.won, ENDINGS.index(Ending.WON), NONE),
            steps=guest.steps or NONE,
            microseconds=np.round(1e6 * np.array(guest.seconds or 0)),
        )
        results = AgentResults(guest.name, as_table(row)[self._places])
        impossible = self._columns["verdict"] == VERDICTS.index(Verdict.IMPOSSIBLE)
        if np.any(wrong := results.won & impossible):
            cause = "This is a fault in Easthaven; please report it"
            if guest.steps is None:
                cause = "Are its wins for these deals and rules, in this order?"
            raise ImpossibleWinError(
                f"{guest.name!r} won deal {self.deals[int(wrong.argmax())]} under the rules "
                f"{self.rules}, though the solver called it impossible. {cause}"
            )
        return results

    def __getitem__(self, agent: int | str) -> Any:
        """An agent by its place or name, or a group by its name."""
        if not isinstance(agent, str):
            return self.agents[agent]
        everyone: list[AgentResults | GroupResults] = [*self.agents, *self.groups]
        names = [each.name for each in everyone]
        if agent not in names:
            raise KeyError(f"no agent {agent!r} among {', '.join(names)}")
        return everyone[names.index(agent)]

    def to_dict(self) -> dict[str, Any]:
        """What `easthaven compare --json` prints."""
        ceiling = None if self.budget is None else self._ceiling()
        group_of = {id(agent): group for group in self.groups for agent in group.agents}
        entries = {id(each): each for a in self.agents for each in [group_of.get(id(a), a)]}
        return {
            **self._settings(),
            "seed": self.seed,
            "ceiling": ceiling,
            "agents": [agent._to_dict(ceiling) for agent in self.agents],
            "groups": [group._to_dict() for group in self.groups],
            "differences": [_difference(*pair) for pair in combinations(entries.values(), 2)],
        }

    def table(self, format: str = "text") -> str:
        """The win rates as "text", "markdown", "latex" or "csv". A group has one row."""
        return format_table(tables.standing_cells(self.to_dict(), exact=format == "csv"), format)

    def __repr__(self) -> str:
        return tables.comparison_text(self.to_dict())


class Study(_Run):
    """The outcome of `study`. `print` it for a table.

    Attributes:
        rules, budget, deals, finished: as in `Results`.
        no_opening_move: for each deal, whether dealing is the only legal first action.
        aces_face_down: for each deal, how many Aces start face down in the columns.
    """

    def __init__(
        self, plan: Experiment, table: Rows, finished: NDArray[np.bool_] | None = None
    ) -> None:
        super().__init__(plan, table, finished)
        self.no_opening_move = self._columns["no_opening_move"].astype(bool)
        self.aces_face_down = self._columns["aces_face_down"]

    def to_dict(self) -> dict[str, Any]:
        """What `easthaven study --json` prints."""
        ceiling = self._ceiling()
        counts = _counts(self._columns["verdict"], VERDICTS)
        counts["no_opening_move"] = int(self.no_opening_move.sum())
        intervals: dict[str, Any] = {
            name: list(statistics.wilson_interval(count, len(self.deals)))
            for name, count in counts.items()
        }
        aces = statistics.mean_interval(self.aces_face_down, within=(0, SUITS))
        return {
            **self._settings(),
            **counts,
            "aces_face_down": float(self.aces_face_down.mean()),
            "intervals": intervals | {"aces_face_down": [*aces] if len(self.deals) > 1 else None},
            "ceiling": ceiling,
            "median_positions": float(np.median(self._columns["positions"])),
        }

    def table(self, format: str = "text") -> str:
        """The verdicts as "text", "markdown", "latex" or "csv"."""
        return format_table(tables.study_cells(self.to_dict()), format)

    def __repr__(self) -> str:
        return tables.study_text(self.to_dict())


def _counts(codes: Rows, kinds: Sequence[str]) -> dict[str, int]:
    return {str(kind): int(np.sum(codes == code)) for code, kind in enumerate(kinds)}


def _difference(
    first: AgentResults | GroupResults, second: AgentResults | GroupResults
) -> dict[str, Any]:
    if isinstance(first, AgentResults) and isinstance(second, AgentResults):
        found = statistics.paired_difference(first.won, second.won)._asdict()
    else:
        found = group_difference(np.atleast_2d(first.won), np.atleast_2d(second.won))._asdict()
        found |= {"only_first": None, "only_second": None}
    return {"first": first.name, "second": second.name, **found, "interval": [*found["interval"]]}
