"""The processes that play and judge games for the table, so that a move never waits for them."""

import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

from easthaven_agents.internal import AgentError
from easthaven_app.web.jobs import Jobs, Progress, Steps
from easthaven_app.web.lines import Line
from easthaven_evaluation.internal import (
    PlayedGame,
    Player,
    Review,
    open_executors,
    open_player,
    review_game,
)

Item = TypeVar("Item", bound=Hashable)

STEP_SECONDS = 0.25  # a job's steps grow to about this long, since batches are quicker


class Work:
    """A worker's state. Its methods run in the worker."""

    def __init__(self) -> None:
        self._open = ExitStack()
        self._players: dict[tuple[str, str], Player] = {}

    def load(self, agent: str, rules: str) -> None:
        if (agent, rules) not in self._players:
            player = open_player(agent, rules, timeout=None)  # this whole worker is watched
            self._players[agent, rules] = self._open.enter_context(player)

    def play(self, agent: str, rules: str, deals: list[int]) -> list[Line]:
        """The games that `easthaven compare` has this agent play, with its default seed."""
        self.load(agent, rules)
        games = self._players[agent, rules].play(deals, "on deal", deals)
        return [
            Line(deal, rules, tuple(actions), ending)
            for deal, (ending, actions) in zip(deals, games, strict=True)
        ]

    def review(self, rules: str, games: list[PlayedGame]) -> list[Review]:
        return [review_game(g.deal, rules, g.actions, finished=g.finished) for g in games]


class Worker:
    """It starts with its first call. Without `isolate` it is a thread of this process."""

    def __init__(self, isolate: bool, timeout: float | None) -> None:
        self._open = ExitStack()
        executors = open_executors(Work, isolate=isolate, timeout=timeout)
        (self._executor,) = self._open.enter_context(executors)
        self._jobs = Jobs()
        self._known: dict[Hashable, dict[Any, Any]] = {}

    def close(self) -> None:
        """Ends the process, even in the middle of a call."""
        self._open.close()

    def call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """Waits for a method of `Work`."""
        try:
            return self._executor.submit(method.__name__, *arguments).result()
        except AgentError as error:
            if " hung for " not in str(error):
                raise
            raise AgentError(f"timed out: {error}") from error

    def map(self, method: Callable[..., Any], *arguments: str, over: Sequence[Item]) -> list[Any]:
        """Each item's result, which is worked out only once. Raises `Pending` until all are."""
        known = self._known.setdefault((method, *arguments), {})

        def steps() -> Steps[None]:
            size = 1
            while missing := [item for item in over if item not in known]:
                yield Progress(len(over) - len(missing), len(over))
                began, items = time.monotonic(), [i for i in missing[:size] if i not in known]
                if items:  # another job may have had its turn meanwhile
                    known.update(zip(items, self.call(method, *arguments, items), strict=True))
                size = 2 * size if time.monotonic() - began < STEP_SECONDS else (size + 1) // 2

        if any(item not in known for item in over):
            self._jobs.result((method, *arguments, *over), steps)
        return [known[item] for item in over]
