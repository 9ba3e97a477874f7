"""What the planner, the agents and the solver make of a person's games.

Agents play and judge in other processes, so that a move never waits for them.
"""

import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from easthaven_agents.engine import follow
from easthaven_agents.internal import BUILT_IN, AgentError, Ending
from easthaven_app.web.moves import Playthrough
from easthaven_app.web.tasks import Progress, Steps, Tasks
from easthaven_env import Deal, Game, View
from easthaven_env.internal import one_of
from easthaven_env.solver import Hindsight, Verdict, losing_move, solve
from easthaven_evaluation import advise, find_deals, rate
from easthaven_evaluation.internal import Advice, PlayedGame, Review, review_game
from easthaven_evaluation.parallel import Chunks, open_executors
from easthaven_evaluation.runs import Player, open_player

BUDGET = 2_000_000  # about 128 MB and a few seconds, for the rare deal that needs it


class Hint(NamedTuple):
    """`actions` is what is left of the advice's best line."""

    advice: Advice
    actions: tuple[int, ...]


class Coach:
    """All of it is slow, so each answer raises `Pending` until it is ready, and is then kept.

    Args:
        agents: the only ones that a page may ask for. Each that is not one of the plain built-in
            ones has a process of its own, so that a slow or hanging agent holds up no other.
        timeout: the seconds that someone's own agent may take over a move.
        isolate: give the built-in agents a process too, in place of a thread.
    """

    def __init__(
        self,
        agents: Sequence[str],
        budget: int = BUDGET,
        timeout: float | None = None,
        isolate: bool = False,
    ) -> None:
        self.agents = list(dict.fromkeys(agents))
        self._budget = budget
        self._solver, self._adviser = Tasks(), Tasks()
        self._along_line: dict[View, Hint] = {}
        self._open = ExitStack()
        self._ours = Worker(self._open, isolate, None)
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
        worker = self._added.get(one_of(agent, "agent", self.agents), self._ours)
        return worker.map(Work.play, agent, rules, over=deals)

    def agent_line(self, agent: str, deal: int, rules: str) -> Playthrough:
        return self.agent_lines(agent, [deal], rules)[0]

    def reviews(self, games: Sequence[PlayedGame], rules: str) -> list[Review]:
        return self._ours.map(Work.review, rules, over=games)

    def rating(self, deal: int, rules: str) -> dict[str, Any]:
        return self._ours.map(Work.rate, rules, over=[deal])[0]

    def graded_deal(self, grade: str, rules: str, for_game: int) -> int:
        """A winnable deal, which is drawn afresh for each game."""
        return self._ours.map(Work.find, grade, rules, over=[for_game])[0]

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


def _solver_line(deal: int, rules: str, budget: int) -> Playthrough:
    solution = solve(Game(Deal.numbered(deal), rules), budget)
    return Playthrough(deal, rules, tuple(solution.actions), solution.verdict)


class Work:
    """A worker's state. Its methods run in the worker."""

    def __init__(self) -> None:
        self._open = ExitStack()
        self._players: dict[tuple[str, str], Player] = {}

    def load(self, agent: str, rules: str) -> None:
        if (agent, rules) not in self._players:
            player = open_player(agent, rules, timeout=None)  # this whole worker is watched
            self._players[agent, rules] = self._open.enter_context(player)

    def play(self, agent: str, rules: str, deals: list[int]) -> list[Playthrough]:
        """The games that `easthaven compare` has this agent play, with its default seed."""
        self.load(agent, rules)
        games = self._players[agent, rules].play(deals, "on deal", deals)
        return [
            Playthrough(deal, rules, tuple(actions), ending)
            for deal, (ending, actions) in zip(deals, games, strict=True)
        ]

    def review(self, rules: str, games: list[PlayedGame]) -> list[Review]:
        return [review_game(g.deal, rules, g.actions, finished=g.finished) for g in games]

    def rate(self, rules: str, deals: list[int]) -> list[dict[str, Any]]:
        return rate(deals, rules).to_dict()["deals"]

    def find(self, grade: str, rules: str, games: list[int]) -> list[int]:
        return find_deals(len(games), grade, rules, seed=None)


class Worker:
    """It starts with its first call. Without `isolate` it is a thread of this process."""

    def __init__(self, stack: ExitStack, isolate: bool, timeout: float | None) -> None:
        executors = open_executors(Work, isolate=isolate, timeout=timeout)
        [self._executor] = stack.enter_context(executors)
        self._tasks = Tasks()
        self._known: dict[Hashable, dict[Any, Any]] = {}

    def call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """Waits for a method of `Work`."""
        try:
            return self._executor.submit(method.__name__, *arguments).result()
        except AgentError as error:
            if " hung for " not in str(error):
                raise
            raise AgentError(f"timed out: {error}") from error

    def map(self, method: Callable[..., Any], *arguments: str, over: Sequence[Any]) -> list[Any]:
        """Each item's result, which is worked out only once. Raises `Pending` until all are."""
        known = self._known.setdefault((method, *arguments), {})

        def steps() -> Steps[None]:
            chunks = Chunks([item for item in over if item not in known])
            while chunks.left:
                yield Progress(len(over) - len(chunks.left), len(over))
                # Another task may have done some of them in its turn.
                began, items = time.monotonic(), [i for i in chunks.take() if i not in known]
                if items:
                    known.update(zip(items, self.call(method, *arguments, items), strict=True))
                    chunks.note_time(len(items), time.monotonic() - began)

        if any(item not in known for item in over):
            self._tasks.result((method, *arguments, *over), steps)
        return [known[item] for item in over]
