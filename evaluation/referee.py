"""The work on one deal: solve it, and let each agent play it."""

import hashlib
import random
import time
import warnings
from collections.abc import MutableSequence
from dataclasses import dataclass

import numpy as np
from numba.core import event

from easthaven_agents import Agent, make_agent
from easthaven_agents.internal import AgentError, AgentSpec, play_game, reset_agent
from easthaven_env import Deal, Game, Rules, View, rank
from easthaven_env.kernels import DEAL, STOCK_START
from easthaven_env.solver import Loss, Verdict, losing_move, solve
from easthaven_evaluation.rows import (
    ENDINGS,
    NONE,
    STILL_WINNABLE,
    UNSETTLED,
    VERDICTS,
    DealRow,
    GameRow,
)

# A pulse is a few numbers that say what a worker is doing, for the process that watches it.
Pulse = MutableSequence[int] | memoryview
PULSE_FIELDS = PLACE, PLAYER, STEP, COMPILATIONS = range(4)

_REHEARSAL_DEAL = 10_000


class ImpossibleWinError(RuntimeError):
    """An agent won a deal that the solver called impossible, so no ceiling can be trusted."""


@dataclass(frozen=True)
class Job:
    """All that decides a deal's row. It pickles, and a study is a job without players."""

    rules: Rules
    budget: int | None
    names: tuple[str, ...] = ()
    players: tuple[AgentSpec | Agent, ...] = ()
    seed: int = 0
    hindsight: bool = False

    @property
    def row_width(self) -> int:
        return len(DealRow._fields) + len(GameRow._fields) * len(self.players)

    @property
    def specs(self) -> list[AgentSpec]:
        return [player for player in self.players if isinstance(player, AgentSpec)]

    @property
    def all_built_in(self) -> bool:
        return all(map(self.is_built_in, range(len(self.players))))

    def is_built_in(self, player: int) -> bool:
        spec = self.players[player]
        return isinstance(spec, AgentSpec) and spec.kind == "built-in"

    def rehearse(self) -> None:
        """Compile or load our machine code, so that workers find it ready."""
        deal = Deal.numbered(_REHEARSAL_DEAL)
        if self.budget is not None:
            solve(Game(deal, self.rules), min(self.budget, 1000))
        names = {spec.name for spec in self.specs if spec.kind == "built-in"}
        if not self.all_built_in:
            names.add("greedy")  # it reads a View much as anyone's agent will
        with warnings.catch_warnings(action="ignore"):
            for name in sorted(names):
                play_game(make_agent(name, self.rules), Game(deal, self.rules), seed=0)


def seed_global_generators(seed: int) -> None:
    """For someone's own agent, which may draw from them."""
    random.seed(seed)
    np.random.seed(seed)


def game_seed(opening: View, seed: int) -> int:
    """A 32-bit seed from the run's seed and the face-up cards, so it tells an agent nothing new."""
    cards = bytes(card for column in opening.columns for card in column)
    return int.from_bytes(hashlib.sha256(b"%d:%b" % (seed, cards)).digest()[:4])


class Referee:
    """A job with its agents built. It keeps `pulse` up to date."""

    def __init__(self, job: Job, pulse: Pulse | None = None) -> None:
        self._job = job
        self._pulse = pulse = [NONE for _ in PULSE_FIELDS] if pulse is None else pulse
        self._agents: list[Agent] = []
        for index, player in enumerate(job.players):
            pulse[PLAYER] = index
            agent = make_agent(player, job.rules) if isinstance(player, AgentSpec) else player
            self._agents.append(agent if job.is_built_in(index) else _Watched(agent, pulse))
        pulse[PLAYER] = NONE

    def rows(self, numbers: list[int]) -> list[list[int]]:
        rows = []
        for place, number in enumerate(numbers):
            self._pulse[PLACE] = place
            rows.append(self._row(number))
        return rows

    def _row(self, number: int) -> list[int]:
        start = Game(Deal.numbered(number), self._job.rules)
        solution = None if self._job.budget is None else solve(start, self._job.budget)
        verdict = None if solution is None else solution.verdict
        face_up = {column[-1] for column in start.view().columns}
        face_down = set(start.deal.cards[:STOCK_START]) - face_up
        row = [
            *DealRow(
                verdict=NONE if verdict is None else VERDICTS.index(verdict),
                positions=NONE if solution is None else int(solution.positions),
                no_opening_move=int(start.legal_actions() == [DEAL]),
                aces_face_down=sum(rank(card) == 1 for card in face_down),
            )
        ]
        for player in range(len(self._agents)):
            row += self._play(player, start.copy(), number, verdict)
        return row

    def _play(self, player: int, game: Game, number: int, verdict: Verdict | None) -> GameRow:
        who = f"agent {self._job.names[player]!r} on deal {number}"
        seed = game_seed(game.view(), self._job.seed)
        self._pulse[STEP], self._pulse[PLAYER] = 0, player
        compiling: list[float] = []
        began = time.perf_counter()
        try:
            with event.install_timer("numba:compiler_lock", compiling.append):
                ending = play_game(self._agents[player], game, seed)
        except AgentError as error:
            raise AgentError(f"{who} {error}") from error.__cause__
        microseconds = round(1e6 * (time.perf_counter() - began - sum(compiling)))
        self._pulse[PLAYER] = NONE

        if game.won and verdict == Verdict.IMPOSSIBLE:
            raise ImpossibleWinError(
                f"{who} won under the rules {game.rules}, though the solver called the deal "
                f"impossible. This is a fault in Easthaven; please report it, with {game.actions}"
            )
        step = stock_round = NONE
        if self._job.hindsight and verdict == Verdict.SOLVED and not game.won:
            step, stock_round = self._where_lost(game)
        home = sum(game.view().foundations)
        return GameRow(
            ENDINGS.index(ending), len(game.actions), home, step, stock_round, microseconds
        )

    def _where_lost(self, game: Game) -> tuple[int, int]:
        """The losing move's step, from 1, and how many rounds had been dealt before it."""
        assert self._job.budget is not None
        found = losing_move(game.deal, game.rules, game.actions, self._job.budget)
        if found.index is None or found.round is None:
            return STILL_WINNABLE if found.kind == Loss.STILL_WINNABLE else UNSETTLED, NONE
        return found.index + 1, found.round


class _Watched:
    """Someone's own agent. Its steps show in the pulse, and the global generators are seeded."""

    def __init__(self, agent: Agent, pulse: Pulse) -> None:
        self._agent, self._pulse = agent, pulse

    def reset(self, seed: int) -> None:
        seed_global_generators(seed)
        reset_agent(self._agent, seed)

    def act(self, view: View) -> int | None:
        self._pulse[STEP] += 1
        return self._agent.act(view)
