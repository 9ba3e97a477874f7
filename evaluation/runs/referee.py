"""The work on some deals: solving them, or letting one agent play them."""

import random
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba.core import event

from easthaven_agents import make_agent, play_out
from easthaven_agents.internal import (
    ENDINGS,
    AgentError,
    AgentSpec,
    BatchAgent,
    Ending,
    Played,
    as_batch_agent,
    batches_for,
    play_batch,
    span,
)
from easthaven_env import Deal, Game, Games, losing_move, solve
from easthaven_env.internal import InputError, stack_deals, views_in
from easthaven_env.kernels import ACE, COLUMN_CARDS, COLUMNS, RANK, STOCK_START
from easthaven_env.solver import Loss, Verdict
from easthaven_evaluation.parallel import heartbeat
from easthaven_evaluation.parallel.shipment import shipped
from easthaven_evaluation.runs.experiment import RunConfig, is_built_in
from easthaven_evaluation.runs.journal import (
    NONE,
    STILL_WINNABLE,
    UNSETTLED,
    VERDICTS,
    DealRow,
    GameRow,
    Rows,
    as_table,
    file_digests,
)

_WARM_UP_DEAL = 10_000


class Description(NamedTuple):
    batch_sizes: list[int]
    files: list[str]  # the digests of the agents' own files


class Measured(NamedTuple):
    rows: Rows
    seconds: float
    wins: dict[int, list[int]]  # by deal, the actions of each won game, if a solver is to check it


class Referee:
    """A job with its agents built."""

    def __init__(self, job: RunConfig) -> None:
        self._job, self._agents = job, list[BatchAgent]()
        specs = []
        for index, player in enumerate(job.players):
            with self._watched(index, "", heartbeat.LOADING):
                if isinstance(player, AgentSpec):
                    specs.append(_shipped_spec(player))
                    player = make_agent(specs[-1], job.rules)
                self._agents.append(as_batch_agent(player))
        self._files = file_digests(file for spec in specs for file in spec.files())

    def describe(self) -> Description:
        return Description([len(next(batches_for(a, 2**62))) for a in self._agents], self._files)

    def solve(self, numbers: list[int]) -> Measured:
        """A `DealRow` for each deal."""
        began, rules, budget = time.perf_counter(), self._job.rules, self._job.budget
        cards, verdicts, positions = stack_deals(numbers), [], []
        for deal in [] if budget is None else cards.tolist():
            solution = solve(Game(Deal(deal), rules), budget or 0)
            verdicts.append(VERDICTS.index(solution.verdict))
            positions.append(solution.positions)
        moves = Games(numbers, rules).views().moves()
        face_down = cards[:, :STOCK_START].reshape(-1, COLUMNS, COLUMN_CARDS)[:, :, :-1]
        columns = DealRow(
            verdict=verdicts or NONE,
            positions=positions or NONE,
            no_opening_move=np.bincount(moves.game) == 1,  # dealing is always legal here
            aces_face_down=np.sum(RANK[face_down] == ACE, axis=(1, 2)),
        )
        return Measured(as_table(columns), time.perf_counter() - began, {})

    def measure(self, player: int, numbers: list[int], hindsight: bool) -> Measured:
        """A `GameRow` for each deal."""
        began, games = time.perf_counter(), Games(numbers, self._job.rules, self._job.seed)
        parts, wins = [], {}
        for batch, played, seconds in self._play(player, games, "on deal", numbers):
            ends = views_in(games, np.array(batch))
            losses, won = np.full((2, len(batch)), NONE), ends.won
            for game, number in enumerate(numbers[batch.start : batch.stop]):
                if won[game] and self._job.budget is not None:
                    wins[number] = played.line(game)
                elif hindsight:
                    losses[:, game] = self._where_lost(number, played.line(game))
            # A batch's time is shared out by the steps of its games.
            shares = (played.steps + 1) / np.sum(played.steps + 1)
            home, microseconds = ends.foundations.sum(axis=1), np.round(1e6 * seconds * shares)
            row = GameRow(played.endings, played.steps, home, losses[0], losses[1], microseconds)
            parts.append(as_table(row))
        return Measured(np.concatenate(parts), time.perf_counter() - began, wins)

    def lines(
        self, player: int, deals: Sequence[Deal | int], place: str, names: Sequence[Any]
    ) -> list[tuple[Ending, list[int]]]:
        """Each game's ending and actions. An error speaks of `place` and the game's name."""
        games = Games(deals, self._job.rules, self._job.seed)
        return [
            (ENDINGS[played.endings[game]], played.line(game))
            for batch, played, _ in self._play(player, games, place, names)
            for game in range(len(batch))
        ]

    def _play(
        self, player: int, games: Games, place: str, names: Sequence[Any]
    ) -> Iterator[tuple[range, Played, float]]:
        agent, is_ours = self._agents[player], is_built_in(self._job.players[player])
        seeds = games.views().seeds.tolist()
        for batch in batches_for(agent, len(games)):
            compiling: list[float] = []
            try:
                with (
                    self._watched(player, f" {span(place, names[batch.start : batch.stop])}"),
                    nullcontext() if is_ours else _global_generators(seeds[batch.start]),
                    event.install_timer("numba:compiler_lock", compiling.append),
                ):
                    began = time.perf_counter()
                    played = play_batch(agent, games, batch, heartbeat.beat)
                    seconds = time.perf_counter() - began
            except AgentError as error:
                where = span(place, [names[row] for row in error.rows])
                text = f"agent {self._job.names[player]!r} {where} {error}"
                if is_ours and not isinstance(error.__cause__, InputError | MemoryError):
                    raise RuntimeError(f"{text}. This is a fault in Easthaven") from error
                raise AgentError(text) from error.__cause__
            yield batch, played, seconds - sum(compiling)

    def _watched(self, player: int, where: str, step: int = 0) -> Any:
        if is_built_in(self._job.players[player]):
            return nullcontext()
        return heartbeat.watched(f"agent {self._job.names[player]!r}{where}", step)

    def _where_lost(self, number: int, actions: list[int]) -> tuple[int, int]:
        """The losing move's step, from 1, and how many rounds had been dealt before it."""
        deal, rules, budget = Deal.numbered(number), self._job.rules, self._job.budget
        assert budget is not None
        if solve(Game(deal, rules), budget).verdict != Verdict.SOLVED:
            return NONE, NONE
        found = losing_move(deal, rules, actions, budget)
        if found.index is None or found.round is None:
            return STILL_WINNABLE if found.kind == Loss.STILL_WINNABLE else UNSETTLED, NONE
        return found.index + 1, found.round


@contextmanager
def _global_generators(seed: int) -> Iterator[None]:
    """Someone's own agent may draw from them. The caller's states are put back."""
    states = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def _shipped_spec(spec: AgentSpec) -> AgentSpec:
    """Its absolute paths lead to this process's copies."""
    paths = {key: Path(value) for key, value in spec.options.items() if isinstance(value, str)}
    copies = {key: shipped(path) for key, path in paths.items() if path.is_absolute()}
    moved = {key: str(copy) for key, copy in copies.items() if copy != paths[key] and copy.exists()}
    return replace(spec, path=spec.path and shipped(spec.path), options=spec.options | moved)


def warm_up(job: RunConfig) -> None:
    """Compile or load our machine code, so that workers find it ready."""
    Referee(RunConfig(job.rules, job.budget and min(job.budget, 1000))).solve([_WARM_UP_DEAL])
    names = {spec.name if is_built_in(spec) else "greedy" for spec in job.players}
    with warnings.catch_warnings(action="ignore"):
        for name in sorted(names):
            play_out(make_agent(name, job.rules), Games([_WARM_UP_DEAL], job.rules))
