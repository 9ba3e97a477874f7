"""What every agent is, and how one that takes a view plays batches, and the other way round."""

import operator
import reprlib
from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from easthaven_agents.trail import Trail, batch_along
from easthaven_env import RESTART, Move, View, Views
from easthaven_env.kernels import Array, SecondChances

RESIGN = -1
BATCH_SIZE = 512  # the most games that an agent is shown at once, unless it has a `batch_size`
_SEEDS = 2**63


@runtime_checkable
class Agent(Protocol):
    """Anything with `act`, `act_batch` or both.

    `act_batch(views)` returns an action for each game, or -1 to resign it. If the agent has
    `reset(seed)`, that is called before each game. One that plays batches may have
    `reset_batch(seeds)` in its place, with a seed for each of the `views.ids` to come. One
    that has `goes_back = True` is asked even where it has no move but to go back.
    """

    def act(self, view: View) -> int | None:
        """A legal action, or None to resign."""


class AnswerError(Exception):
    """An agent's answer is no action. The text has a place for the step."""


class BatchAgent:
    """Gives `act` and `reset` to an agent that is written for batches."""

    batch_size = BATCH_SIZE
    goes_back = False
    retry_game: SecondChances | None = None  # if it plays EasthavenRetry-v0, and needs no help
    _trail: Trail | None = None
    _seed = _steps = 0

    def act_batch(self, views: Views) -> Array:
        """An action for each game, or -1 to resign it."""
        raise NotImplementedError

    def reset_batch(self, seeds: Sequence[int]) -> None:
        """Begin new games, with a seed for each of the `views.ids` to come."""

    def dead_ends(self, views: Views) -> Array:
        """The games that it gives up for want of an allowed action, and not by choice."""
        return np.zeros(len(views), np.bool_)

    def reset(self, seed: int | None = None) -> None:
        """Begin a new game, which `act` will be shown."""
        self._seed = (self._seed + 1 if seed is None else int(seed)) % _SEEDS
        self._trail, self._steps = Trail(), 0
        self.reset_batch([self._seed])

    def act(self, view: View) -> int | None:
        """A legal action, or None to resign."""
        action = int(self.act_batch(self._as_batch(view))[0])
        return None if action == RESIGN else action

    def _as_batch(self, view: View) -> Views:
        self._trail = self._trail or Trail()
        self._steps += 1
        return batch_along(self._trail, view, self._seed, self._steps - 1)


def is_agent(candidate: object) -> bool:
    return any(callable(getattr(candidate, name, None)) for name in ("act", "act_batch"))


def as_batch_agent(agent: Any) -> BatchAgent:
    """The form in which `play_batch` plays any agent."""
    if isinstance(agent, type):
        raise TypeError(f"give an instance, {agent.__name__}(), and not the class")
    if not is_agent(agent):
        raise TypeError(
            f"{reprlib.repr(agent)} has no act(view) or act_batch(views) method; "
            "wrap a policy function in PolicyAgent"
        )
    if not _plays_batches(agent):
        return OneAtATime(agent)
    return agent if isinstance(agent, BatchAgent) else _Batched(agent)


def _plays_batches(agent: Any) -> bool:
    """A subclass that overrides `act` or `reset` alone means to be played through them."""
    if not hasattr(agent, "act"):
        return True
    for owner in (agent, *type(agent).__mro__):
        names = getattr(owner, "__dict__", ())
        if "act_batch" in names:
            return True
        if "act" in names or ("reset" in names and "reset_batch" not in names):
            break
    return False


class _Batched(BatchAgent):
    """Someone's own batch agent, which need not have the optional parts."""

    def __init__(self, agent: Any) -> None:
        self._agent = agent
        self.batch_size = getattr(agent, "batch_size", BATCH_SIZE)
        self.goes_back = bool(getattr(agent, "goes_back", False))
        self.retry_game = getattr(agent, "retry_game", None)

    def reset_batch(self, seeds: Sequence[int]) -> None:
        if hasattr(self._agent, "reset_batch"):
            self._agent.reset_batch(seeds)
        elif hasattr(self._agent, "reset"):
            self._agent.reset(seed=seeds[0])

    def act_batch(self, views: Views) -> Array:
        return self._agent.act_batch(views)


class OneAtATime(_Batched):
    """It meets one game from `reset` to its end before the next."""

    def __init__(self, agent: Any) -> None:
        super().__init__(agent)
        self.batch_size = 1

    def reset_batch(self, seeds: Sequence[int]) -> None:
        if len(seeds) != 1:
            raise ValueError("an agent without act_batch plays one game at a time")
        if (reset := getattr(self._agent, "reset", None)) is not None:
            reset(seed=seeds[0])

    def act_batch(self, views: Views) -> Array:
        (view,) = views
        return np.array([self.choose(view)])

    def choose(self, view: View) -> int:
        return _action_in(self._agent.act(view))

    def dead_ends(self, views: Views) -> Array:
        is_ours = isinstance(self._agent, BatchAgent)
        return self._agent.dead_ends(views) if is_ours else super().dead_ends(views)


def _action_in(answer: Any) -> int:
    if answer is None:
        return RESIGN
    if isinstance(answer, Move):
        raise AnswerError("returned a Move {}; return its .action")
    try:
        if not isinstance(answer, bool) and 0 <= operator.index(answer) <= RESTART:
            return operator.index(answer)
    except TypeError:
        pass
    text = " ".join(reprlib.repr(answer).split()).replace("{", "{{").replace("}", "}}")
    raise AnswerError(f"picked the illegal action {text} {{}}")
