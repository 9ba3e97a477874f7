"""What the planner, the agents and the solver make of a person's games.

Agents play and judge in other processes, so that a move never waits for them.
"""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from easthaven_agents import Engine
from easthaven_agents.engine import follow
from easthaven_agents.loading.specs import BUILT_IN, AgentSpec
from easthaven_agents.playing import AgentError, Ending
from easthaven_app.web.moves import Playthrough
from easthaven_app.web.tasks import Progress, Steps, Tasks
from easthaven_env import Deal, Game, Hindsight, Verdict, View, losing_move, solve
from easthaven_env.checks import one_of
from easthaven_evaluation import Advice, advise, find_deals, rate
from easthaven_evaluation.analysis.games import Course, PlayedGame
from easthaven_evaluation.analysis.judge import ROLLOUTS, Judge, tally
from easthaven_evaluation.parallel import Chunks, open_executors
from easthaven_evaluation.runs import Player, open_player
from easthaven_evaluation.runs.journal import code_digest

BUDGET = 2_000_000  # about 128 MB and a few seconds, for the rare deal that needs it
AGENTS_ROLLOUTS = 4  # for each line: their rows are there for scale, and must come quickly


class Hint(NamedTuple):
    """`actions` is what is left of the advice's best line."""

    advice: Advice
    actions: tuple[int, ...]


class Allowance(NamedTuple):
    """A deal, and the second chances that an agent gets on it."""

    deal: int
    undos: int = 0
    restarts: int = 0


class Coach:
    """All of it is slow, so each answer raises `Pending` until it is ready, and is then kept.

    Args:
        agents: the only ones that a page may ask for. Each that is not one of the plain built-in
            ones has a process of its own, so that a slow or hanging agent holds up no other.
        timeout: the seconds that someone's own agent may take over a move.
        isolate: give the built-in agents a process too, in place of a thread.
        cache: a folder that keeps judgements and the built-in agents' games between starts.
    """

    def __init__(
        self,
        agents: Sequence[str],
        budget: int = BUDGET,
        timeout: float | None = None,
        isolate: bool = False,
        cache: Path | None = None,
    ) -> None:
        self.agents = list(dict.fromkeys(agents))
        self._budget = budget
        self._solver, self._adviser = Tasks(), Tasks()
        self._along_line: dict[View, Hint] = {}
        self._open = ExitStack()
        self._ours = Worker(self._open, isolate, None, cache)
        added = [name for name in self.agents if name not in BUILT_IN]
        self._added = {name: Worker(self._open, True, timeout) for name in added}

    def close(self) -> None:
        """Ends the processes, even in the middle of a call."""
        self._open.close()

    def load_added_agents(self, rules: str) -> None:
        """Waits, and raises for an agent that cannot be built."""
        for agent, worker in self._added.items():
            worker.call(Work.load, agent, rules)

    def hint_for(self, view: View) -> Hint:
        """Keeps to the latest line up to the next new card.

        Asked afresh at each move, a search could change its mind and lead the person in a circle.
        """
        if kept := self._along_line.get(view):
            return kept
        advice = self._adviser.call(advise, view)
        actions = tuple(advice.lines[0].actions) if advice.lines else ()
        views = follow(view, actions)[0][: len(actions)]
        self._along_line = {here: Hint(advice, actions[step:]) for step, here in enumerate(views)}
        return Hint(advice, actions)

    def agent_lines(self, agent: str, deals: Sequence[int], rules: str) -> list[Playthrough]:
        games = self._worker_of(agent).map(Work.play, agent, rules, over=deals)
        return [
            Playthrough(deal, rules, tuple(actions), ending)
            for deal, (ending, actions) in zip(deals, games, strict=True)
        ]

    def agent_line(self, agent: str, deal: int, rules: str) -> Playthrough:
        return self.agent_lines(agent, [deal], rules)[0]

    def agent_wins(self, agent: str, games: Sequence[Allowance], rules: str) -> list[bool]:
        once = [game.deal for game in games if not (game.undos or game.restarts)]
        wins = [line.ending == Ending.WON for line in self.agent_lines(agent, once, rules)]
        again = [game for game in games if game.undos or game.restarts]
        return wins + self._worker_of(agent).map(Work.retry, agent, rules, over=again)

    def review(self, game: PlayedGame, rules: str) -> dict[str, Any]:
        [review] = self._ours.map(Work.review, rules, over=[game])
        self._ours.answers.keep(_key(Work.judge, rules, ROLLOUTS, game), review["tally"])
        return review

    def tallies(self, games: Sequence[PlayedGame], rules: str, agent: str | None) -> list[Any]:
        """Of the person's games, or of an agent's on their deals."""
        if agent is not None:
            lines = self.agent_lines(agent, [int(game.deal) for game in games], rules)
            games = [PlayedGame(line.deal, line.actions) for line in lines]
        return self._ours.map(Work.judge, rules, AGENTS_ROLLOUTS if agent else ROLLOUTS, over=games)

    def rating(self, deal: int, rules: str) -> dict[str, Any]:
        return self._ours.map(Work.rate, rules, over=[deal])[0]

    def graded_deal(self, grade: str, rules: str, for_game: int) -> int:
        """A winnable deal, which is drawn afresh for each game, and so is not kept in the cache."""
        return self._adviser.call(self._ours.call, Work.find, grade, rules, (for_game,))[0]

    def solver_line(self, deal: int, rules: str) -> Playthrough:
        """Its ending is the verdict."""
        return self._solver.call(_solver_line, deal, rules, self._budget)

    def hindsight(self, own: Playthrough) -> Hindsight:
        return self._solver.call(losing_move, own.deal, own.rules, own.actions, self._budget)

    def verdict(self, own: Playthrough) -> str:
        """Where the solver cannot decide, a win by the person or a built-in agent is the proof."""
        verdict = self.solver_line(own.deal, own.rules).ending
        if verdict != Verdict.UNDECIDED:
            return verdict
        ours = [agent for agent in self.agents if agent not in self._added]
        lines = [own, *(self.agent_line(agent, own.deal, own.rules) for agent in ours)]
        return Verdict.SOLVED if any(line.ending == Ending.WON for line in lines) else verdict

    def _worker_of(self, agent: str) -> "Worker":
        return self._added.get(one_of(agent, "agent", self.agents), self._ours)


def _solver_line(deal: int, rules: str, budget: int) -> Playthrough:
    solution = solve(Game(Deal.numbered(deal), rules), budget)
    return Playthrough(deal, rules, tuple(solution.actions), solution.verdict)


class Work:
    """A worker's state. Its methods run in the worker, and answer in values that JSON can hold."""

    def __init__(self) -> None:
        self._open = ExitStack()
        self._players: dict[tuple[str, str], Player] = {}

    def load(self, agent: str, rules: str) -> None:
        if (agent, rules) not in self._players:
            player = open_player(agent, rules, timeout=None)  # this whole worker is watched
            self._players[agent, rules] = self._open.enter_context(player)

    def play(self, agent: str, rules: str, deals: list[int]) -> list[tuple[Ending, list[int]]]:
        """The games that `easthaven compare` has this agent play, with its default seed."""
        self.load(agent, rules)
        return self._players[agent, rules].play(deals, "on deal", deals)

    def retry(self, agent: str, rules: str, games: list[Allowance]) -> list[bool]:
        spec, wins = AgentSpec.parse(agent), []
        for deal, undos, restarts in games:
            options = spec.options | {"undos": undos, "restarts": restarts}
            with open_player(replace(spec, options=options), rules, timeout=None) as player:
                wins.append(player.play([deal], "on deal", [deal])[0][0] == Ending.WON)
        return wins

    def review(self, rules: str, games: list[PlayedGame]) -> list[dict[str, Any]]:
        return [Judge(Engine(rules)).review(Course(game, rules)) for game in games]

    def judge(self, rules: str, rollouts: int, games: list[PlayedGame]) -> list[Any]:
        judge, courses = Judge(Engine(rules), rollouts), (Course(game, rules) for game in games)
        return [tally(course, judge.decisions(course)) for course in courses]

    def rate(self, rules: str, deals: list[int]) -> list[dict[str, Any]]:
        return rate(deals, rules).to_dict()["deals"]

    def find(self, grade: str, rules: str, games: Sequence[int]) -> list[int]:
        return find_deals(len(games), grade, rules, seed=None)


class Answers(dict[str, Any]):
    """With a folder, each is also a line of a file that is named after our code and weights.

    All of it can be worked out again, so a file that is damaged or cannot be written is no error.
    """

    def __init__(self, folder: Path | None) -> None:
        self._path = folder and folder / f"answers-{code_digest()[:16]}.jsonl"
        if self._path is None:
            return
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            for outdated in {*self._path.parent.glob("answers-*.jsonl")} - {self._path}:
                outdated.unlink()
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):
                    self.update([json.loads(line)])

    def keep(self, key: str, answer: Any) -> None:
        if self._path and key not in self:
            with suppress(OSError), self._path.open("a", encoding="utf-8") as file:
                file.write(f"\n{json.dumps([key, answer])}")
        self[key] = answer


def _key(method: Callable[..., Any], *arguments: Any) -> str:
    return hashlib.sha256(repr((method.__name__, *arguments)).encode()).hexdigest()[:32]


class Worker:
    """It starts with its first call. Without `isolate` it is a thread of this process."""

    def __init__(
        self, stack: ExitStack, isolate: bool, timeout: float | None, cache: Path | None = None
    ) -> None:
        executors = open_executors(Work, isolate=isolate, timeout=timeout)
        [self._executor] = stack.enter_context(executors)
        self._tasks, self.answers = Tasks(), Answers(cache)

    def call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """Waits for a method of `Work`."""
        try:
            return self._executor.submit(method.__name__, *arguments).result()
        except AgentError as error:
            if " hung for " not in str(error):
                raise
            raise AgentError(f"timed out: {error}") from error

    def map(self, method: Callable[..., Any], *arguments: Any, over: Sequence[Any]) -> list[Any]:
        """Each item's result, which is worked out only once. Raises `Pending` until all are."""
        keys, known = {item: _key(method, *arguments, item) for item in over}, self.answers

        def steps() -> Steps[None]:
            chunks = Chunks([item for item in over if keys[item] not in known])
            while chunks.left:
                yield Progress(len(over) - len(chunks.left), len(over))
                # Another task may have done some of them in its turn.
                began, items = time.monotonic(), [i for i in chunks.take() if keys[i] not in known]
                if items:
                    answers = self.call(method, *arguments, items)
                    for item, answer in zip(items, answers, strict=True):
                        known.keep(keys[item], answer)
                    chunks.note_time(len(items), time.monotonic() - began)

        if any(key not in known for key in keys.values()):
            self._tasks.result(tuple(keys.values()), steps)
        return [known[keys[item]] for item in over]
