"""A model of people's mistakes. It is fitted to no data from people."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from easthaven_agents.protocol import BatchAgent, as_batch_agent
from easthaven_env import View, Views
from easthaven_env.internal import check_actions, real_number
from easthaven_env.kernels import Array

_STREAM = 2**20  # not one that the agent draws from


class SlippingAgent(BatchAgent):
    """Plays as `agent` does, but with probability `slip` makes some other move than it meant to.

    The slip is uniform among the other moves that lead to a new position. The agent is asked at
    every step, so it sees every position, though not always the one that it expected.
    """

    def __init__(self, agent: Any, slip: float) -> None:
        self.agent, self._player = agent, as_batch_agent(agent)
        self.slip = slip_rate(slip)
        self.batch_size = self._player.batch_size

    def reset_batch(self, seeds: Sequence[int]) -> None:
        self._player.reset_batch(seeds)

    def dead_ends(self, views: Views) -> Array:
        return self._player.dead_ends(views)

    def act(self, view: View) -> int | None:
        if self.batch_size > 1 or not hasattr(self.agent, "act"):
            return super().act(view)
        meant, views = self.agent.act(view), self._as_batch(view)
        return (
            int(self._slip(views, np.array([meant]))[0]) if meant in view.legal_actions() else meant
        )

    def act_batch(self, views: Views) -> Array:
        return self._slip(views, check_actions(self._player.act_batch(views), len(views)))

    def _slip(self, views: Views, meant: Array) -> Array:
        slips = views.random(_STREAM) < self.slip
        if not slips.any():
            return meant
        moves = views.moves()
        is_meant = moves.action == meant[moves.game]
        other = moves.best(np.where(is_meant, -np.inf, moves.random(_STREAM)))
        # A resignation stands, and so does an illegal action, which a slip must not hide.
        is_legal = moves.best(np.where(is_meant, 0, -np.inf), repeats=True) >= 0
        return np.where(slips & is_legal & (other >= 0), other, meant)


def slip_rate(value: object) -> float:
    return real_number(value, "slip", 0, 1)
