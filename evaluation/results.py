"""What `evaluate` and `study` return: per-deal arrays, and their summaries."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from easthaven_agents.playing import ENDINGS, Ending
from easthaven_env import Verdict
from easthaven_env.kernels import ROUNDS, SUITS, Array
from easthaven_env.rules import SecondChances
from easthaven_evaluation import luck, statistics, tables
from easthaven_evaluation.runs.experiment import Experiment, ExternalGames, describe_deals
from easthaven_evaluation.runs.journal import (
    NONE,
    STILL_WINNABLE,
    UNSETTLED,
    VERDICTS,
    DealRow,
    GameRow,
    Rows,
    as_rows,
    columns_of,
)


class ImpossibleWinError(RuntimeError):
    """An agent won a deal that the solver called impossible, so no ceiling can be trusted."""


class AgentResults:
    """One agent's games. Each array has an entry for each deal, in the run's order.

    Attributes:
        name: as given.
        won: booleans.
        steps: actions played.
        cards_home: cards on the foundations at the end.
        seconds: wall-clock time of the game, or its share of its batch's.
        hindsight: whether its losing moves were looked for.
        losing_steps: the move after which a game could not be won, from 1; else negative.
        losing_rounds: the stock rounds dealt before that move; else negative.
        second_chances: the `undos`, `restarts` and `memory` allowed; None for one attempt.
        undos, restarts: how many were used.
        luck: how much better than the average the cards were, in wins; None if not measured.
        adjusted: `won` with the luck taken out, whose mean is the adjusted win rate; or None.
    """

    def __init__(
        self,
        name: str,
        rows: Rows,
        hindsight: bool = False,
        without_luck: bool = False,
        second_chances: SecondChances | None = None,
    ) -> None:
        self.name, self.hindsight, self._game = name, hindsight, GameRow(*rows.T)
        self.won: NDArray[np.bool_] = self._game.ending == ENDINGS.index(Ending.WON)
        self.steps, self.cards_home = self._game.steps, self._game.cards_home
        self.losing_steps, self.losing_rounds = self._game.losing_step, self._game.losing_round
        self.seconds = self._game.microseconds / 1e6
        self.second_chances = second_chances or None
        self.undos, self.restarts = self._game.undos, self._game.restarts
        self.luck = self._game.luck / 1e6 if without_luck else None
        self.adjusted = None if self.luck is None else luck.without_luck(1.0 * self.won, self.luck)

    def __repr__(self) -> str:
        return f"<AgentResults: {self.name!r} won {self.won.sum():,} of {len(self.won):,}>"

    @cached_property
    def endings(self) -> NDArray[np.str_]:
        """One of "won", "resigned", "stuck" and "capped"; or "lost", if it is not known how."""
        return np.where(self._game.ending == NONE, "lost", np.array(ENDINGS)[self._game.ending])

    def _columns(self) -> dict[str, Array]:
        columns = {"won": self.won, "ending": self.endings}
        fields = ["steps", "cards_home", *["losing_step", "losing_round"] * self.hindsight]
        columns |= {field: getattr(self._game, field) for field in fields}
        if self.second_chances:
            allowed = vars(self.second_chances).items()
            columns |= {option: np.full(len(self.won), value) for option, value in allowed}
            columns |= {"undos_used": self.undos, "restarts_used": self.restarts}
        if self.luck is not None and self.adjusted is not None:
            columns |= {"luck": self.luck, "adjusted": self.adjusted.round(6)}
        return columns

    def _to_dict(self, ceiling: dict[str, Any] | None) -> dict[str, Any]:
        rate, share, share_interval = statistics.win_rate(self.won), None, None
        if ceiling is not None:
            counts = rate["wins"], ceiling["solved"], ceiling["undecided"]
            share, (*share_interval,) = statistics.share_of_ceiling(*counts)
        row = {
            "name": self.name,
            **rate,
            "share_of_ceiling": share,
            "share_interval": share_interval,
            "ms_per_game": 1000 * float(self.seconds.mean()),
            "second_chances": _second_chances([self]),
        }
        row |= _counts(self._game.ending, ENDINGS)
        if np.any(self._game.ending == NONE):
            row |= dict.fromkeys(map(str, ENDINGS))
        del row[Ending.WON]
        if self.hindsight:
            rounds = self.losing_rounds[self.losing_rounds >= 0]
            row["hindsight"] = {
                "games": int(np.sum(self.losing_steps != NONE)),
                "lost_by_round": np.bincount(rounds, minlength=ROUNDS + 1).tolist(),
                "still_winnable": int(np.sum(self.losing_steps == STILL_WINNABLE)),
                "unsettled": int(np.sum(self.losing_steps == UNSETTLED)),
            }
        return row


class GroupResults(NamedTuple):
    """Several runs of one method: its `name`, and the `agents` that are its runs."""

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
            "interval": list(statistics.group_interval(self.won)),
            "second_chances": _second_chances(self.agents),
        }


class _Run(tables.Tabled):
    def __init__(self, experiment: Experiment, rows: Rows, finished: Array | None = None) -> None:
        self.finished = finished is None or bool(finished.all())
        self._experiment, self._places = experiment, slice(None) if self.finished else finished
        self._rows = rows[self._places]
        self._deal = DealRow(*self._rows[:, columns_of(0)].T)
        self.rules, self.budget = experiment.config.rules, experiment.config.budget
        self.deals = experiment.deals
        if finished is not None and not self.finished:
            self.deals = list(compress(self.deals, finished))

    @cached_property
    def verdicts(self) -> NDArray[np.str_] | None:
        """One of "solved", "impossible" and "undecided" for each deal; None without a solver."""
        return None if self.budget is None else np.array(VERDICTS)[self._deal.verdict]

    @property
    def positions(self) -> Rows | None:
        """How many positions the solver stored for each deal; None without a solver."""
        return None if self.budget is None else self._deal.positions

    def to_frame(self) -> Any:
        """A pandas frame with the columns of results.csv, and a row for each deal.

        A number that was not measured, or does not apply, is missing. pandas is not installed
        with Easthaven.
        """
        import pandas

        frame = pandas.DataFrame(dict(self._columns()))
        numbers = frame.select_dtypes(np.int64).columns
        frame[numbers] = frame[numbers].astype("Int64").where(frame[numbers] >= 0)
        return frame

    def _columns(self) -> Iterator[tuple[str, Any]]:
        """The heading and the values of each column of results.csv."""
        yield "deal", self.deals
        if self.budget is not None:
            yield from [("verdict", self.verdicts), ("positions", self.positions)]

    def _settings(self) -> dict[str, Any]:
        return {
            "rules": str(self.rules),
            "deals": len(self.deals),
            "deal_numbers": describe_deals(self.deals),
            "budget": self.budget,
        } | ({} if self.finished else {"planned_deals": len(self._experiment.deals)})

    def _ceiling(self) -> dict[str, Any]:
        counts = _counts(self._deal.verdict, VERDICTS)
        interval = statistics.ceiling_interval(
            counts[Verdict.SOLVED], counts[Verdict.UNDECIDED], len(self.deals)
        )
        return {**counts, "interval": list(interval)}


class Results(_Run):
    """The outcome of `evaluate`. `print` it for a table; `results["greedy"]` is one agent's part.

    Attributes:
        rules, budget, seed, without_luck: as given.
        deals: each one's number, or else its label.
        finished: False for a stored run that was cut short, whose `deals` are the finished ones.
        agents: an `AgentResults` for each agent and each run of a group, in the order given.
        groups: each has a `name`, its `agents`, and their `won`.
        won: booleans, agents by deals.
    """

    def __init__(self, experiment: Experiment, rows: Rows, finished: Array | None = None) -> None:
        super().__init__(experiment, rows, finished)
        config = experiment.config
        self.seed, self.without_luck = config.seed, config.without_luck
        measured = config.hindsight, config.without_luck
        self.agents = [
            AgentResults(name, self._rows[:, columns_of(at + 1)], *measured, chances)
            for at, (name, chances) in enumerate(
                zip(config.names, experiment.second_chances, strict=True)
            )
        ]
        for games in experiment.external:
            self.agents.insert(games.place, self._external(games))
        self.groups = [
            GroupResults(name, [self.agents[place] for place in members])
            for name, members in experiment.groups
        ]
        self.won = np.array([agent.won for agent in self.agents])

    def _external(self, games: ExternalGames) -> AgentResults:
        row = GameRow(
            ending=np.where(games.won, ENDINGS.index(Ending.WON), NONE),
            steps=games.steps or NONE,
            microseconds=np.round(1e6 * np.array(games.seconds or 0)),
        )
        results = AgentResults(games.name, as_rows(row)[self._places])
        impossible = self._deal.verdict == VERDICTS.index(Verdict.IMPOSSIBLE)
        if np.any(wrong := results.won & impossible):
            cause = "This is a fault in Easthaven; please report it"
            if games.steps is None:
                cause = "Are its wins for these deals and rules, in this order?"
            raise ImpossibleWinError(
                f"{games.name!r} won deal {self.deals[int(wrong.argmax())]} under the rules "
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
        pairs = combinations(entries.values(), 2)
        return {
            **self._settings(),
            "seed": self.seed,
            "ceiling": ceiling,
            "agents": [agent._to_dict(ceiling) | self._adjusted(agent) for agent in self.agents],
            "groups": [group._to_dict() | self._adjusted(group) for group in self.groups],
            "differences": [_difference(*pair) | self._adjusted(*pair) for pair in pairs],
        }

    def _adjusted(self, *sides: AgentResults | GroupResults) -> dict[str, Any]:
        """Of one side, or of the first less the second. Games played elsewhere have no luck."""
        if not self.without_luck:
            return {}
        runs = [[run.adjusted for run in getattr(side, "agents", [side])] for side in sides]
        is_known = all(run is not None for side in runs for run in side)
        mean, interval = luck.adjusted_mean(*map(np.array, runs)) if is_known else (None, None)
        key = "adjusted_win_rate" if len(sides) == 1 else "adjusted_difference"
        return {key: mean, "adjusted_interval": interval}

    def table(self, format: str = "text") -> str:
        """The win rates as "text", "markdown", "latex" or "csv". A group has one row."""
        cells = tables.standing_cells(self.to_dict(), exact=format == "csv")
        return tables.format_table(cells, format)

    def _columns(self) -> Iterator[tuple[str, Any]]:
        yield from super()._columns()
        names = [agent.name for agent in self.agents]
        for index, agent in enumerate(self.agents):
            repeats = names[:index].count(agent.name)
            name = f"{agent.name} #{repeats + 1}" if repeats else agent.name
            yield from ((f"{name} {field}", values) for field, values in agent._columns().items())

    def _sections(self) -> tables.Sections:
        return tables.comparison_sections(self.to_dict())


class Study(_Run):
    """The outcome of `study`. `print` it for a table.

    Attributes:
        rules, budget, deals, finished: as in `Results`.
        no_opening_move: for each deal, whether dealing is the only legal first action.
        aces_face_down: for each deal, how many Aces start face down in the columns.
    """

    def __init__(self, experiment: Experiment, rows: Rows, finished: Array | None = None) -> None:
        super().__init__(experiment, rows, finished)
        self.no_opening_move = self._deal.no_opening_move.astype(bool)
        self.aces_face_down = self._deal.aces_face_down

    def to_dict(self) -> dict[str, Any]:
        """What `easthaven study --json` prints."""
        ceiling = self._ceiling()
        counts = _counts(self._deal.verdict, VERDICTS)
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
            "median_positions": float(np.median(self._deal.positions)),
        }

    def table(self, format: str = "text") -> str:
        """The verdicts as "text", "markdown", "latex" or "csv"."""
        return tables.format_table(tables.study_cells(self.to_dict()), format)

    def _columns(self) -> Iterator[tuple[str, Any]]:
        yield from super()._columns()
        yield "no_opening_move", self.no_opening_move
        yield "aces_face_down", self.aces_face_down

    def _sections(self) -> tables.Sections:
        return tables.study_sections(self.to_dict())


def _counts(codes: Rows, kinds: Sequence[str]) -> dict[str, int]:
    return {str(kind): int(np.sum(codes == code)) for code, kind in enumerate(kinds)}


def _second_chances(agents: Sequence[AgentResults]) -> dict[str, Any] | None:
    """The most that any of them was allowed, and what they used in a mean game."""
    if not (allowed := [vars(agent.second_chances) for agent in agents if agent.second_chances]):
        return None
    return {option: max(each[option] for each in allowed) for option in allowed[0]} | {
        "undos_used": float(np.mean([agent.undos for agent in agents])),
        "restarts_used": float(np.mean([agent.restarts for agent in agents])),
    }


def _difference(
    first: AgentResults | GroupResults, second: AgentResults | GroupResults
) -> dict[str, Any]:
    if isinstance(first, AgentResults) and isinstance(second, AgentResults):
        found = statistics.paired_difference(first.won, second.won)
    else:
        found = statistics.group_difference(np.atleast_2d(first.won), np.atleast_2d(second.won))
    names = {"first": first.name, "second": second.name}
    return names | found._asdict() | {"interval": [*found.interval]}
