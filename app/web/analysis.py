"""What the agents, the coach and the solver make of a person's games."""

from collections.abc import Sequence

from easthaven_agents.internal import BUILT_IN, Ending
from easthaven_app.web.jobs import Jobs
from easthaven_app.web.lines import Line
from easthaven_app.web.workers import Work, Worker
from easthaven_env import Deal, Game
from easthaven_env.internal import one_of
from easthaven_env.solver import Hindsight, Verdict, losing_move, solve
from easthaven_evaluation.internal import PlayedGame, Review

BUDGET = 2_000_000  # about 128 MB and a few seconds, for the rare deal that needs it


class Analysis:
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
        self._solver = Jobs()
        self._ours = Worker(isolate, None)
        self._added = {name: Worker(True, timeout) for name in self.agents if name not in BUILT_IN}

    def close(self) -> None:
        for worker in self._ours, *self._added.values():
            worker.close()

    def load_added_agents(self, rules: str) -> None:
        """Waits, and raises for an agent that cannot be built."""
        for agent, worker in self._added.items():
            worker.call(Work.load, agent, rules)

    def agent_lines(self, agent: str, deals: Sequence[int], rules: str) -> list[Line]:
        worker = self._added.get(one_of(agent, "agent", self.agents), self._ours)
        return worker.map(Work.play, agent, rules, over=deals)

    def agent_line(self, agent: str, deal: int, rules: str) -> Line:
        return self.agent_lines(agent, [deal], rules)[0]

    def reviews(self, games: Sequence[PlayedGame], rules: str) -> list[Review]:
        return self._ours.map(Work.review, rules, over=games)

    def solver_line(self, deal: int, rules: str) -> Line:
        """Its ending is the verdict."""
        return self._solver.call(_solver_line, deal, rules, self._budget)

    def hindsight(self, own: Line) -> Hindsight:
        return self._solver.call(losing_move, own.deal, own.rules, own.actions, self._budget)

    def verdict(self, own: Line) -> str:
        """Where the solver cannot decide, a win by the person or a built-in agent is the proof."""
        verdict = self.solver_line(own.deal, own.rules).ending
        if verdict != Verdict.UNDECIDED:
            return verdict
        ours = [agent for agent in self.agents if agent not in self._added]
        lines = [own, *(self.agent_line(agent, own.deal, own.rules) for agent in ours)]
        return Verdict.SOLVED if any(line.ending == Ending.WON for line in lines) else verdict


def _solver_line(deal: int, rules: str, budget: int) -> Line:
    solution = solve(Game(Deal.numbered(deal), rules), budget)
    return Line(deal, rules, tuple(solution.actions), solution.verdict)
