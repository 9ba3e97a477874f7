"""What every agent is."""

from typing import Protocol, runtime_checkable

from easthaven_env import View


@runtime_checkable
class Agent(Protocol):
    """Anything with `act`. If it also has `reset(seed)`, that is called before each game."""

    def act(self, view: View) -> int | None:
        """A legal action, or None to resign."""


def reset_agent(agent: Agent, seed: int | None) -> None:
    reset = getattr(agent, "reset", None)
    if reset is not None:
        reset(seed=seed)
