"""A player that searches the cards in sight, and judges what it finds with a learned network."""

import os
from collections.abc import Sequence

import numpy as np

from easthaven_agents.engine.engine import NORMAL_EFFORT, Engine, Plan
from easthaven_agents.protocol import RESIGN, BatchAgent
from easthaven_env import Rules, View, Views
from easthaven_env.checks import named_amount
from easthaven_env.kernels import Array, states_of

EFFORTS = {"low": 30, "normal": NORMAL_EFFORT, "high": 200_000}
MOST_EFFORT = 10_000_000


class PlannerAgent(BatchAgent):
    """Plans up to the next new card, plays that line, and plans again.

    Args:
        rules: picks the shipped weights.
        effort: "low", "normal", "high", or the most positions to look at for each plan.
        weights: a file from `easthaven train planner`, in place of the shipped ones.
    """

    batch_size = 32

    def __init__(
        self,
        rules: Rules | str = "standard",
        effort: int | str = "normal",
        weights: str | os.PathLike[str] | None = None,
    ) -> None:
        self._effort = named_amount(effort, "effort", EFFORTS, MOST_EFFORT, "positions")
        self.engine = Engine(rules, weights)
        self._rules = self.engine.rules
        self._plans: dict[int, Plan] = {}  # by `views.ids`

    def reset_batch(self, seeds: Sequence[int]) -> None:
        """The seeds are not needed: the cards that it imagines follow from the view."""
        self._plans = {}

    def act(self, view: View) -> int | None:
        action = self._plans_under(view.rules).get(0, {}).get(view.key)
        return action if action in view.legal_actions() else self._decide(view, 0)

    def act_batch(self, views: Views) -> Array:
        keys, masks = states_of(views)[0]["position"]["key"].tolist(), views.action_masks()
        plans, actions = self._plans_under(views.rules), np.empty(len(views), np.int64)
        for row, game in enumerate(views.ids.tolist()):
            action = plans.get(game, {}).get(keys[row])
            if action is None or not masks[row, action]:
                action = self._decide(views[row], game)
            actions[row] = RESIGN if action is None else action
        return actions

    def _plans_under(self, rules: Rules) -> dict[int, Plan]:
        if rules != self._rules:
            self._rules, self._plans = rules, {}
        return self._plans

    def _decide(self, view: View, game: int) -> int | None:
        """For a position that the game's plan does not cover."""
        if (action := view.safe_action()) is not None:
            return action
        self._plans[game] = plan = self.engine.plan(view, self._effort)
        return plan.get(view.key)
