"""A player that searches the cards in sight, and judges what it finds with a learned network."""

import os
import reprlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from easthaven_agents.planner.endgame import is_endgame, solve_endgame
from easthaven_agents.planner.lookahead import Lookahead
from easthaven_agents.planner.search import NO_NODE, new_tree, plan_for, search
from easthaven_agents.planner.weights import load_weights
from easthaven_agents.protocol import RESIGN, BatchAgent
from easthaven_agents.shipped import shipped_model, warn_of_other_rules
from easthaven_env import Rules, View, Views
from easthaven_env.internal import InputError
from easthaven_env.kernels import Array, position_of, positions_of

EFFORTS = {"low": 30, "normal": 4_000, "high": 200_000}
MOST_EFFORT = 10_000_000
LATE_ROUNDS = 2  # left
MOST_EARLY_EFFORT = 1_500  # before those rounds, more gains next to nothing
WIDEST_SEARCH = 10_000  # positions; a search takes half of the effort, up to this many
ENDGAME_FACTOR = 10  # the solver's positions are cheaper, and a game has one endgame
LONGEST_ENDGAME = 200_000

Plan = dict[int, int]  # the action for each `View.key` on a line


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
        self._effort = _positions(effort)
        self._path = shipped_model("planner", rules, ".npz") if weights is None else Path(weights)
        network, card = load_weights(self._path)
        self._trained_for = Rules.parse(card["rules"])
        self._rules = self._trained_for
        self._tree = new_tree(network, _search_budget(self._effort))
        self._lookahead = Lookahead(network)
        self._plans: dict[int, Plan] = {}  # by `views.ids`

    def reset_batch(self, seeds: Sequence[int]) -> None:
        """The seeds are not needed: the cards that it imagines follow from the view."""
        self._plans = {}

    def act(self, view: View) -> int | None:
        key = position_of(view)["key"]
        self._check_rules(view.rules)
        action = self._plans.get(0, {}).get(key)
        return action if action in view.legal_actions() else self._decide(view, 0)

    def act_batch(self, views: Views) -> Array:
        keys, masks = positions_of(views)["key"].tolist(), views.action_masks()
        self._check_rules(views.rules)
        actions = np.empty(len(views), np.int64)
        for row, game in enumerate(views.ids.tolist()):
            action = self._plans.get(game, {}).get(keys[row])
            if action is None or not masks[row, action]:
                action = self._decide(views[row], game)
            actions[row] = RESIGN if action is None else action
        return actions

    def _check_rules(self, rules: Rules) -> None:
        if rules != self._rules:
            warn_of_other_rules(self._path.name, self._trained_for, rules)
            self._rules, self._plans = rules, {}

    def _decide(self, view: View, game: int) -> int | None:
        """For a position that the game's plan does not cover."""
        if (action := view.safe_action()) is not None:
            return action
        if is_endgame(position_of(view)):
            plan = solve_endgame(view, min(ENDGAME_FACTOR * self._effort, LONGEST_ENDGAME))
        else:
            plan = self._search(view)
        self._plans[game] = plan
        return plan.get(view.key)

    def _search(self, view: View) -> Plan:
        self._tree.nodes["position"][0] = position_of(view)
        is_late = view.rounds_left <= LATE_ROUNDS
        effort = self._effort if is_late else min(self._effort, MOST_EARLY_EFFORT)
        best, used = search(self._tree, _search_budget(effort))
        if best == NO_NODE:
            return {}
        best = self._lookahead.choose(self._tree, best, used, effort, seed=view.key % 2**62)
        return plan_for(self._tree.nodes, best)


def _search_budget(effort: int) -> int:
    return min((effort + 1) // 2, WIDEST_SEARCH)


def _positions(effort: int | str) -> int:
    if isinstance(effort, str) and effort in EFFORTS:
        return EFFORTS[effort]
    is_number = isinstance(effort, int | np.integer) and not isinstance(effort, bool)
    if is_number and 1 <= int(effort) <= MOST_EFFORT:
        return int(effort)
    raise InputError(
        f"effort must be {', '.join(EFFORTS)} or from 1 to {MOST_EFFORT:,} positions, "
        f"not {reprlib.repr(effort)}"
    )
