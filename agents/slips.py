"""A model of people's mistakes. It is fitted to no data from people."""

import reprlib
from random import Random

from easthaven_agents.protocol import Agent, reset_agent
from easthaven_agents.trail import Trail
from easthaven_env import View
from easthaven_env.internal import InputError


class SlippingAgent:
    """Plays as `agent` does, but with probability `slip` makes some other move than it meant to.

    The slip is uniform among the other moves that lead to a new position. The agent is asked at
    every step, so it sees every position, though not always the one that it expected.
    """

    def __init__(self, agent: Agent, slip: float) -> None:
        if not isinstance(agent, Agent):
            raise TypeError(f"an agent has an act method, and {reprlib.repr(agent)} has none")
        self.agent = agent
        self.slip = slip_rate(slip)
        self._restart(seed=0)

    def reset(self, seed: int | None = None) -> None:
        reset_agent(self.agent, seed)
        self._restart(seed)

    def act(self, view: View) -> int | None:
        meant = self.agent.act(view)
        self._trail.visit(view)
        # A resignation stands, and so does an illegal action, which a slip must not hide.
        if self._rng.random() >= self.slip or meant not in view.legal_actions():
            return meant
        others = [move.action for move in self._trail.new_moves(view) if move.action != meant]
        return self._rng.choice(others) if others else meant

    def _restart(self, seed: int | None) -> None:
        self._trail = Trail()
        if seed is not None:
            self._rng = Random(f"slips {seed}")  # not the stream that the agent draws from


def slip_rate(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InputError(f"slip must be a number from 0 to 1, not {reprlib.repr(value)}")
    return float(value)
