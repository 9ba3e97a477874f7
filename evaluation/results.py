"""What `evaluate` and `study` return: per-deal arrays, and their summaries."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from easthaven_agents.internal import Ending
from easthaven_env.solver import Verdict
from easthaven_evaluation import statistics
from easthaven_evaluation.deal_numbers import describe_deals
from easthaven_evaluation.referee import ImpossibleWinError, Job
from easthaven_evaluation.rows import (
    ENDINGS,
    NONE,
    STILL_WINNABLE,
    STOCK_ROUNDS,
    UNSETTLED,
    VERDICTS,
    DealRow,
    GameRow,
    Table,
)
from easthaven_evaluation.tables import comparison_text, study_text


class AgentResults:
    """One agent's games. Each array has an entry for each deal, in the run's order.

    Attributes:
        name: as given.
        won: booleans.
        steps: actions played.
        cards_home: cards on the foundations at the end.
        hindsight: whether its losing moves were looked for.
        seconds: wall-clock time of the game.
    """

    def __init__(self, name: str, columns: Table, hindsight: bool = False) -> None:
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
    def losing_steps(self) -> Table:
        """In hindsight, the move after which a game could not be won, from 1; else negative."""
        return self._columns["losing_step"]

    @property
    def losing_rounds(self) -> Table:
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


class _Run:
    def __init__(self, job: Job, deals: Sequence[int], table: Table) -> None:
        self._columns = dict(zip(DealRow._fields, table.T, strict=False))
        self.rules, self.budget, self.deals = job.rules, job.budget, deals

    @cached_property
    def verdicts(self) -> NDArray[np.str_] | None:
        """One of "solved", "impossible" and "undecided" for each deal; None without a solver."""
        return None if self.budget is None else np.array(VERDICTS)[self._columns["verdict"]]

    @property
    def positions(self) -> Table | None:
        """How many positions the solver stored for each deal; None without a solver."""
        return None if self.budget is None else self._columns["positions"]

    def _settings(self) -> dict[str, Any]:
        return {
            "rules": str(self.rules),
            "deals": len(self.deals),
            "deal_numbers": describe_deals(self.deals),
            "budget": self.budget,
        }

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
        agents: an `AgentResults` for each agent, in the order given.
        won: booleans, agents by deals.
    """

    def __init__(
        self,
        job: Job,
        deals: Sequence[int],
        table: Table,
        guests: Mapping[str, Sequence[GameRow]] | None = None,
    ) -> None:
        """`guests` played the same deals elsewhere, as a person does at the browser table."""
        super().__init__(job, deals, table)
        games = np.hsplit(table[:, len(DealRow._fields) :], len(job.names))
        self.seed = job.seed
        self.agents = [
            AgentResults(name, columns, job.hindsight)
            for name, columns in zip(job.names, games, strict=True)
        ]
        self.agents += [self._guest(name, rows) for name, rows in (guests or {}).items()]
        self.won = np.array([agent.won for agent in self.agents])

    def _guest(self, name: str, rows: Sequence[GameRow]) -> AgentResults:
        guest = AgentResults(name, np.array(rows, np.int64))
        impossible = self._columns["verdict"] == VERDICTS.index(Verdict.IMPOSSIBLE)
        if np.any(wrong := guest.won & impossible):
            deal = self.deals[int(wrong.argmax())]
            raise ImpossibleWinError(
                f"{name!r} won deal {deal} under the rules {self.rules}, though the solver "
                "called it impossible. This is a fault in Easthaven; please report it"
            )
        return guest

    def __getitem__(self, agent: int | str) -> AgentResults:
        if not isinstance(agent, str):
            return self.agents[agent]
        names = [each.name for each in self.agents]
        if agent not in names:
            raise KeyError(f"no agent {agent!r} among {', '.join(names)}")
        return self.agents[names.index(agent)]

    def to_dict(self) -> dict[str, Any]:
        """What `easthaven compare --json` prints."""
        ceiling = None if self.budget is None else self._ceiling()
        return {
            **self._settings(),
            "seed": self.seed,
            "ceiling": ceiling,
            "agents": [agent._to_dict(ceiling) for agent in self.agents],
            "differences": [_difference(*pair) for pair in combinations(self.agents, 2)],
        }

    def __repr__(self) -> str:
        return comparison_text(self.to_dict())


class Study(_Run):
    """The outcome of `study`. `print` it for a table.

    Attributes:
        rules, budget, deals: as given.
        no_opening_move: for each deal, whether dealing is the only legal first action.
        aces_face_down: for each deal, how many Aces start face down in the columns.
    """

    def __init__(self, job: Job, deals: Sequence[int], table: Table) -> None:
        super().__init__(job, deals, table)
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
        aces = statistics.mean_interval(self.aces_face_down)
        return {
            **self._settings(),
            **counts,
            "aces_face_down": float(self.aces_face_down.mean()),
            "intervals": intervals | {"aces_face_down": aces and list(aces)},
            "ceiling": ceiling,
            "median_positions": float(np.median(self._columns["positions"])),
        }

    def __repr__(self) -> str:
        return study_text(self.to_dict())


def _counts(codes: Table, kinds: Sequence[str]) -> dict[str, int]:
    return {str(kind): int(np.sum(codes == code)) for code, kind in enumerate(kinds)}


def _difference(first: AgentResults, second: AgentResults) -> dict[str, Any]:
    paired = statistics.paired_difference(first.won, second.won)
    return {
        "first": first.name,
        "second": second.name,
        **paired._asdict(),
        "interval": list(paired.interval),
    }
