"""What the agents and the solver make of a person's deals. All of it is slow, so it is kept."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from easthaven_agents.internal import Ending
from easthaven_env import Deal, Game
from easthaven_env.internal import one_of
from easthaven_env.solver import Verdict, losing_move, solve
from easthaven_evaluation.internal import open_player

BUDGET = 2_000_000  # about 128 MB and a few seconds, for the rare deal that needs it


class Line(NamedTuple):
    """A way through a deal, and how it ends."""

    deal: int
    rules: str
    actions: tuple[int, ...]
    ending: str

    def game_after(self, steps: int) -> Game:
        game = Game(Deal.numbered(self.deal), self.rules)
        for action in self.actions[:steps]:
            game.play(action)
        return game


class Analysis:
    """Threads may share it. `agents` are the only ones that a page may ask for."""

    def __init__(self, agents: Sequence[str], budget: int = BUDGET) -> None:
        self.agents = list(dict.fromkeys(agents))
        self._budget = budget
        self._agents_turn = threading.Lock()
        self.agent_line = lru_cache(20_000)(self._agent_line)
        self.solver_line = lru_cache(100)(self._solver_line)
        self.hindsight = lru_cache(100)(
            lambda line: losing_move(line.deal, line.rules, line.actions, budget)
        )

    def verdict(self, own: Line) -> str:
        """Where the solver cannot decide, a game that somebody won is the proof."""
        verdict = self.solver_line(own.deal, own.rules).ending
        if verdict != Verdict.UNDECIDED:
            return verdict
        lines = [own, *(self.agent_line(agent, own.deal, own.rules) for agent in self.agents)]
        return Verdict.SOLVED if any(line.ending == Ending.WON for line in lines) else verdict

    def _agent_line(self, agent: str, deal: int, rules: str) -> Line:
        """The game that `easthaven compare` has this agent play, with its default seed."""
        one_of(agent, "agent", self.agents)
        with self._agents_turn, open_player(agent, rules, timeout=None) as player:
            ((ending, actions),) = player.play([deal], "on deal", [deal])
        return Line(deal, rules, tuple(actions), ending)

    def _solver_line(self, deal: int, rules: str) -> Line:
        """Its ending is the verdict."""
        solution = solve(Game(Deal.numbered(deal), rules), self._budget)
        return Line(deal, rules, tuple(solution.actions), solution.verdict)
