"""A player that searches the cards in sight, and judges what it finds with a learned network."""

import os
import reprlib
from pathlib import Path

import numpy as np

from easthaven_agents.planner.endgame import is_endgame, solve_endgame
from easthaven_agents.planner.lookahead import Lookahead
from easthaven_agents.planner.search import NO_NODE, new_tree, plan_for, search
from easthaven_agents.planner.weights import load_weights
from easthaven_agents.shipped import shipped_model, warn_of_other_rules
from easthaven_env import Rules, View
from easthaven_env.internal import InputError
from easthaven_env.kernels import position_of

EFFORTS = {"low": 30, "normal": 4_000, "high": 30_000}
MOST_EFFORT = 10_000_000
WIDEST_SEARCH = 10_000  # positions; a search takes half of the effort, up to this many
ENDGAME_FACTOR = 10  # the solver's positions are cheaper, and a game has one endgame
LONGEST_ENDGAME = 200_000


class PlannerAgent:
    """Plans up to the next new card, plays that line, and plans again.

    Args:
        rules: picks the shipped weights.
        effort: "low", "normal", "high", or the number of positions to look at for each plan.
        weights: a file from `easthaven train planner`, in place of the shipped ones.
    """

    def __init__(
        self,
        rules: Rules | str = "standard",
        effort: int | str = "normal",
        weights: str | os.PathLike[str] | None = None,
    ) -> None:
        self._effort = _positions(effort)
        self._budget = min((self._effort + 1) // 2, WIDEST_SEARCH)
        self._path = shipped_model("planner", rules, ".npz") if weights is None else Path(weights)
        network, card = load_weights(self._path)
        self._trained_for = Rules.parse(card["rules"])
        self._rules = self._trained_for
        self._tree = new_tree(network, self._budget)
        self._lookahead = Lookahead(network)
        self._plan: dict[int, int] = {}

    def reset(self, seed: int | None = None) -> None:
        """The seed is not needed: the cards that it imagines follow from the view."""
        self._plan = {}

    def act(self, view: View) -> int | None:
        position = position_of(view)
        if view.rules != self._rules:
            warn_of_other_rules(self._path.name, self._trained_for, view.rules)
            self._rules, self._plan = view.rules, {}
        if self._plan.get(view.key) not in view.legal_actions():
            if (action := view.safe_action()) is not None:
                return action
            self._plan = self._finish(view) if is_endgame(position) else self._search(view)
        return self._plan.get(view.key)

    def _search(self, view: View) -> dict[int, int]:
        nodes = self._tree.nodes
        nodes["position"][0] = position_of(view)
        best, used = search(self._tree, self._budget)
        if best == NO_NODE:
            return {}
        best = self._lookahead.choose(nodes[:used], self._effort - used, seed=view.key % 2**62)
        return plan_for(nodes, best)

    def _finish(self, view: View) -> dict[int, int]:
        return solve_endgame(view, min(ENDGAME_FACTOR * self._effort, LONGEST_ENDGAME))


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
