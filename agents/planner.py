"""A player that searches the cards in sight, and judges what it finds with a learned network."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from easthaven_agents.engine.engine import NORMAL_EFFORT, Engine
from easthaven_agents.engine.lines import NO_PLAN, Plan
from easthaven_agents.protocol import RESIGN, BatchAgent
from easthaven_env import RESTART, UNDO, Rules, View, Views
from easthaven_env.checks import named_amount
from easthaven_env.kernels import (
    CARDS,
    NO_COLUMN,
    Array,
    position_of,
    retry_of,
    slots_due,
    states_of,
)

EFFORTS = {"low": 30, "normal": NORMAL_EFFORT, "high": 500_000}
MOST_EFFORT = 10_000_000
AS_GOOD_AS_LOST = 0.15  # a chance once the stock is gone; each further turn would cost an undo
UNDO_PRICE = 0.02  # of the chance, for each undo that is then not left for another try
LOOKING_BACK = 4  # an earlier position is weighed with so many times less effort
_STAYS = CARDS  # more lines than a game has


@dataclass
class _Memory:
    """What the planner keeps of one game."""

    plan: Plan = NO_PLAN
    lost_at: int = 0  # how many cards were unseen, if that plan had no chance
    starts: list[View] = field(default_factory=list)  # of its lines, if it may undo
    back_to: int = _STAYS  # the line that it is undoing its way back to


class PlannerAgent(BatchAgent):
    """Plans up to the next new card, plays that line, and plans again.

    With second chances, it plays a lost game on for as long as it shows cards. Then it undoes as
    far as pays with what it has seen since, or else restarts.

    Args:
        rules: picks the shipped weights.
        effort: "low", "normal", "high", or the most positions to look at for each plan.
        weights: a file from `easthaven train planner`, in place of the shipped ones.
    """

    batch_size = 32
    goes_back = True

    def __init__(
        self,
        rules: Rules | str = "standard",
        effort: int | str = "normal",
        weights: str | os.PathLike[str] | None = None,
    ) -> None:
        self._effort = named_amount(effort, "effort", EFFORTS, MOST_EFFORT, "positions")
        self.engine = Engine(rules, weights)
        self._rules = self.engine.rules
        self._memories: dict[int, _Memory] = {}  # by `views.ids`

    def reset_batch(self, seeds: Sequence[int]) -> None:
        """The seeds are not needed: the cards that it imagines follow from the view."""
        self._memories = {}

    def act(self, view: View) -> int | None:
        memory = self._memory_of(0, view.rules)
        if view.undos_left and self._is_going_back(view, memory):
            return UNDO
        action = memory.plan.actions.get(view.key)
        return action if action in view.legal_actions() else self._decide(view, memory)

    def act_batch(self, views: Views) -> Array:
        keys, masks = states_of(views)[0]["position"]["key"].tolist(), views.action_masks()
        actions, undos = np.empty(len(views), np.int64), views.undos_left.tolist()
        for row, game in enumerate(views.ids.tolist()):
            memory = self._memory_of(game, views.rules)
            action = memory.plan.actions.get(keys[row])
            if undos[row] and self._is_going_back(views[row], memory):
                action = UNDO
            elif action is None or not masks[row, action]:
                action = self._decide(views[row], memory)
            actions[row] = RESIGN if action is None else action
        return actions

    def _memory_of(self, game: int, rules: Rules) -> _Memory:
        self.engine.check_rules(rules)
        if rules is not self._rules and rules != self._rules:
            self._rules, self._memories = rules, {}
        return self._memories.get(game) or self._memories.setdefault(game, _Memory())

    def _is_going_back(self, view: View, memory: _Memory) -> bool:
        """It also notes where each line starts."""
        line = int(retry_of(view)["lines"])
        del memory.starts[line + 1 :]
        if len(memory.starts) == line:
            memory.starts.append(view)
        memory.back_to = memory.back_to if memory.back_to < line else _STAYS
        return memory.back_to < line

    def _decide(self, view: View, memory: _Memory) -> int | None:
        """For a position that the game's plan does not cover."""
        if (action := view.safe_action()) is not None:
            return action
        unseen = len(view.unseen)
        memory.plan = plan = self.engine.plan(view, self._effort, unseen < memory.lost_at)
        memory.lost_at = 0 if plan.chance else unseen
        action, retry = plan.actions.get(view.key), retry_of(view)
        if not retry["memory"] or view.won:  # with no memory, it is left to be taken back
            return action
        is_lost = action is None or (plan.chance < AS_GOOD_AS_LOST and view.stock == 0)
        memory.back_to = _STAYS
        if is_lost and view.undos_left and len(memory.starts) > retry["lines"]:
            memory.back_to = self._line_to_go_back_to(view, memory.starts, plan.chance)
        if memory.back_to != _STAYS or (action is None and view.restarts_left):
            memory.plan, action = NO_PLAN, RESTART if memory.back_to == _STAYS else UNDO
        return action

    def _line_to_go_back_to(self, view: View, starts: list[View], chance: float) -> int:
        """It weighs the last line, the furthest in reach, and those between that dealt."""
        retry, rng = retry_of(view).copy(), np.random.default_rng(view.key % 2**64)
        reach, best = starts[::-1][: view.undos_left + 1], _STAYS
        for depth, (later, start) in enumerate(pairwise(reach), 1):
            for slot, card in _shown_between(start, later):  # as it may expect to remember them
                retry["known"][slot] = (1 + card) * (rng.random() < retry["memory"])
            kept, is_between = 1 - UNDO_PRICE * depth, 1 < depth < len(reach) - 1
            if kept > chance and (start.stock > later.stock or not is_between):
                earlier = View(position_of(start), view.rules, retry.copy())
                plan = self.engine.plan(earlier, max(self._effort // LOOKING_BACK, 1))
                if kept * plan.chance > chance:
                    best, chance = len(starts) - 1 - depth, kept * plan.chance
        return best


def _shown_between(start: View, next_start: View) -> list[tuple[int, int]]:
    """The new cards at the end of a line, each with its place in the deal."""
    piles = enumerate(next_start.columns)
    shown = {column: cards[-1] for column, cards in piles if cards and cards[-1] in start.unseen}
    turning = NO_COLUMN if next_start.stock < start.stock else next(iter(shown), NO_COLUMN)
    return [*zip(range(*slots_due(position_of(start), turning)), shown.values(), strict=False)]
