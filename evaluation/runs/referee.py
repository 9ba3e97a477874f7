"""The work on some deals: solving them, or letting one agent play them."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba.core import event

from easthaven_agents import Engine, make_agent
from easthaven_agents.loading.specs import AgentSpec
from easthaven_agents.people import second_chances_of
from easthaven_agents.playing import (
    ENDINGS,
    AgentError,
    Ending,
    Played,
    batches_for,
    play_batch,
    span,
)
from easthaven_agents.protocol import BatchAgent, as_batch_agent
from easthaven_env import (
    RESTART,
    UNDO,
    Deal,
    Game,
    Games,
    InputError,
    Loss,
    Rules,
    Verdict,
    losing_move,
    solve,
)
from easthaven_env.checks import whole_number
from easthaven_env.deals import as_deal, stack_deals
from easthaven_env.kernels import ACE, COLUMN_CARDS, COLUMNS, RANK, STOCK_START, Array
from easthaven_env.rules import SecondChances
from easthaven_evaluation.luck import luck_along
from easthaven_evaluation.parallel.executors import TIMEOUT, open_executors
from easthaven_evaluation.parallel.shipment import shipped
from easthaven_evaluation.parallel.worker import LOADING, heartbeat
from easthaven_evaluation.runs.experiment import Label, Lineup, RunConfig, is_built_in
from easthaven_evaluation.runs.journal import (
    NONE,
    STILL_WINNABLE,
    UNSETTLED,
    VERDICTS,
    DealRow,
    GameRow,
    Rows,
    as_rows,
    file_digests,
)

_LUCK_BATCH = 128  # games; each batch is stepped as long as its longest game


class Description(NamedTuple):
    batch_sizes: list[int]
    files: list[str]  # the digests of the agents' own files
    second_chances: list[SecondChances]


class Measured(NamedTuple):
    rows: Rows
    seconds: float
    wins: dict[int, list[int]]  # by row, the actions of each won game, for the solver to check


class Referee:
    """Holds the built agents of a run."""

    def __init__(self, config: RunConfig) -> None:
        self._config, self._agents = config, list[BatchAgent]()
        specs = []
        for index, player in enumerate(config.players):
            with self._watched(index, "", LOADING):
                if isinstance(player, AgentSpec):
                    specs.append(_shipped_spec(player))
                    player = make_agent(specs[-1], config.rules)
                self._agents.append(as_batch_agent(player))
        self._files = file_digests(file for spec in specs for file in spec.files())

    def describe(self) -> Description:
        sizes = [len(next(batches_for(agent, 2**62))) for agent in self._agents]
        return Description(sizes, self._files, [*map(second_chances_of, self._agents)])

    def solve(self, deals: Sequence[Label]) -> Measured:
        """A `DealRow` for each deal."""
        began, rules, budget = time.perf_counter(), self._config.rules, self._config.budget
        cards, verdicts, positions = stack_deals(deals), [], []
        for deal in [] if budget is None else cards.tolist():
            solution = solve(Game(Deal(deal), rules), budget or 0)
            verdicts.append(VERDICTS.index(solution.verdict))
            positions.append(solution.positions)
        moves = Games(deals, rules).views().moves()
        face_down = cards[:, :STOCK_START].reshape(-1, COLUMNS, COLUMN_CARDS)[:, :, :-1]
        columns = DealRow(
            verdict=verdicts or NONE,
            positions=positions or NONE,
            no_opening_move=np.bincount(moves.game) == 1,  # dealing is always legal here
            aces_face_down=np.sum(RANK[face_down] == ACE, axis=(1, 2)),
        )
        return Measured(as_rows(columns), time.perf_counter() - began, {})

    def measure(self, player: int, deals: Sequence[Label], fully: bool) -> Measured:
        """A `GameRow` for each deal. `fully` adds any hindsight and luck that the run has."""
        began, games, config = time.perf_counter(), self._games(player, deals), self._config
        endings, steps, microseconds, lost_step, lost_round = np.full((5, len(deals)), NONE)
        wins, lines = {}, list[list[int]]()
        for batch, played, seconds in self._play(player, games, "on deal", deals):
            for game, (row, ending) in enumerate(zip(batch, played.endings.tolist(), strict=True)):
                if ENDINGS[ending] == Ending.WON and config.budget is not None:
                    wins[row] = played.line(game)
                elif fully and config.hindsight:
                    lost_step[row], lost_round[row] = self._where_lost(
                        as_deal(deals[row]), played.line(game)
                    )
            if fully and config.without_luck:
                lines += map(played.line, range(len(batch)))
            rows, shares = slice(batch.start, batch.stop), played.steps + 1
            endings[rows], steps[rows] = played.endings, played.steps
            # A batch's time is shared out by the steps of its games.
            microseconds[rows] = np.rint(1e6 * seconds / shares.sum() * shares)
        ends, allowed = games.views(), second_chances_of(self._agents[player])
        columns = GameRow(
            endings, steps, ends.foundations.sum(axis=1), lost_step, lost_round, microseconds
        )._replace(
            undos=allowed.undos - ends.undos_left, restarts=allowed.restarts - ends.restarts_left
        )
        if lines:
            columns = columns._replace(luck=np.round(1e6 * self._luck(player, deals, lines)))
        return Measured(as_rows(columns), time.perf_counter() - began, wins)

    def lines(
        self, player: int, deals: Sequence[Deal | Label], place: str, names: Sequence[Any]
    ) -> list[tuple[Ending, list[int]]]:
        """Each game's ending and actions. An error speaks of `place` and the game's name."""
        games = self._games(player, deals)
        return [
            (ENDINGS[played.endings[game]], played.line(game))
            for batch, played, _ in self._play(player, games, place, names)
            for game in range(len(batch))
        ]

    def _luck(self, player: int, deals: Sequence[Label], lines: list[list[int]]) -> Array:
        """With full memory, a card is luck only the first time that it shows."""
        luck = []
        for first in range(0, len(deals), _LUCK_BATCH):
            rows = slice(first, first + _LUCK_BATCH)
            games = self._games(player, deals[rows], memory=1.0)
            opening = self._engine.values(games.views()) - self._config.average_opening
            luck.append(opening + luck_along(self._engine, games, lines[rows]).sum(axis=1))
        return np.concatenate(luck)

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._config.rules)

    def _games(self, player: int, deals: Sequence[Deal | Label], **changes: Any) -> Games:
        chances = replace(second_chances_of(self._agents[player]), **changes)
        return Games(deals, self._config.rules, self._config.seed, **vars(chances))

    def _play(
        self, player: int, games: Games, place: str, names: Sequence[Any]
    ) -> Iterator[tuple[range, Played, float]]:
        agent, is_ours = self._agents[player], is_built_in(self._config.players[player])
        seeds = games.views().seeds.tolist()
        with nullcontext() if is_ours else _global_generators_kept():
            for batch in batches_for(agent, len(games)):
                if not is_ours:  # it may draw from them
                    random.seed(seeds[batch.start])
                    np.random.seed(seeds[batch.start])
                compiling: list[float] = []
                try:
                    with (
                        self._watched(player, f" {span(place, names[batch.start : batch.stop])}"),
                        event.install_timer("numba:compiler_lock", compiling.append),
                    ):
                        began = time.perf_counter()
                        played = play_batch(agent, games, batch, heartbeat.beat)
                        seconds = time.perf_counter() - began
                except AgentError as error:
                    where = span(place, [names[row] for row in error.rows])
                    text = f"agent {self._config.names[player]!r} {where} {error}"
                    if is_ours and not isinstance(error.__cause__, InputError | MemoryError):
                        raise RuntimeError(f"{text}. This is a fault in Easthaven") from error
                    raise AgentError(text) from error.__cause__
                yield batch, played, seconds - sum(compiling)

    def _watched(self, player: int, where: str, step: int = 0) -> Any:
        if is_built_in(self._config.players[player]):
            return nullcontext()
        return heartbeat.watched(f"agent {self._config.names[player]!r}{where}", step)

    def _where_lost(self, deal: Deal, actions: list[int]) -> tuple[int, int]:
        """The losing move's step, from 1, and how many rounds had been dealt before it."""
        rules, budget = self._config.rules, self._config.budget
        assert budget is not None
        if solve(Game(deal, rules), budget).verdict != Verdict.SOLVED:
            return NONE, NONE
        steps = retrace(deal, rules, actions).surviving
        found = losing_move(deal, rules, [actions[step] for step in steps], budget)
        if found.index is None or found.round is None:
            return STILL_WINNABLE if found.kind == Loss.STILL_WINNABLE else UNSETTLED, NONE
        return steps[found.index] + 1, found.round


class Retraced(NamedTuple):
    """A *step* is an action's place in its game."""

    surviving: list[int]  # the steps that were not taken back, which are a game of one attempt
    taken_back: dict[int, int]  # how many moves, by the step of each UNDO and RESTART


def retrace(deal: Deal | Label, rules: Rules, actions: list[int]) -> Retraced:
    if not (undos := actions.count(UNDO)) and RESTART not in actions:
        return Retraced([*range(len(actions))], {})
    game = Game(as_deal(deal), rules, undos=undos, restarts=actions.count(RESTART))
    steps, taken_back, unseen = list[int](), {}, list[int]()  # `unseen`: before each action
    for step, action in enumerate(actions):
        unseen.append(len(game.view().unseen))
        game.play(action)
        if action in (UNDO, RESTART):  # it leads to just after the last new card that still shows
            kept = [earlier for earlier in steps if unseen[earlier] > len(game.view().unseen)]
            taken_back[step], steps = len(steps) - len(kept), kept
        else:
            steps.append(step)
    return Retraced(steps, taken_back)


class Player(NamedTuple):
    """`play(deals, place, names)` gives each game's ending and actions. An error speaks of a game
    by `place` and its name, as in "on deal 7".
    """

    name: str
    batch_size: int
    play: Callable[[Sequence[Deal | Label], str, Sequence[Any]], list[tuple[Ending, list[int]]]]
    second_chances: SecondChances


@contextmanager
def open_player(
    agent: Any, rules: Rules | str, seed: int = 0, timeout: float | None = TIMEOUT
) -> Iterator[Player]:
    """With a timeout, someone's own agent runs in a watched worker."""
    name, player = Lineup.single(agent)
    config = RunConfig(Rules.parse(rules), None, (name,), (player,), whole_number(seed, "the seed"))
    isolate = timeout is not None and not config.all_built_in
    with open_executors(partial(Referee, config), isolate=isolate, timeout=timeout) as (executor,):
        (size,), _, (chances,) = executor.submit("describe").result()
        yield Player(name, size, lambda *game: executor.submit("lines", 0, *game).result(), chances)


@contextmanager
def _global_generators_kept() -> Iterator[None]:
    """The caller's states are put back. That takes too long to do after every game."""
    states = random.getstate(), np.random.get_state()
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
