"""What the planner makes of a view, and of lines from it. Nothing here is given a deal."""

from collections.abc import Sequence

import numpy as np

from easthaven_agents.appraisal.lines import afterstate_of, line_by
from easthaven_agents.appraisal.luck import afterstate_value, write_luck
from easthaven_agents.planner import (
    NO_NODE,
    chance_of,
    is_endgame,
    new_tree,
    plan_for,
    search,
    wins_endgame,
)
from easthaven_agents.planner.agent import PlannerAgent
from easthaven_agents.planner.rollouts import ROLLOUT, roll_out
from easthaven_agents.planner.win_chances import shipped_network
from easthaven_env import Rules, View, Views
from easthaven_env.kernels import (
    BASE,
    CARDS,
    COLUMNS,
    HOME,
    NO_COLUMN,
    PARENTS,
    Array,
    position_of,
    positions_of,
)

WIDE_SEARCH = 6000  # positions, to find the lines of a position
NARROW_SEARCH = 1000  # positions, to tell what is still in reach along a line
MARGIN = 0.25  # a line this far behind the best, by the network, is not worth listing

_LOOSE = 255  # in place of what a card lies on


class Appraiser:
    """For one thread at a time."""

    def __init__(self, rules: Rules) -> None:
        self.planner = PlannerAgent(rules)
        self._tree = new_tree(shipped_network(rules), WIDE_SEARCH)
        self._rollouts = np.zeros(1, ROLLOUT)

    def planners_line(self, view: View) -> list[int]:
        self.planner.reset()
        return line_by(self.planner.act, view)

    def other_lines(self, view: View, line: Sequence[int], count: int) -> list[list[int]]:
        """The best lines of a search that really differ from `line` and from each other."""
        nodes = self._tree.nodes
        nodes["position"][0] = position_of(view)
        best, used = search(self._tree, WIDE_SEARCH)
        if best == NO_NODE:
            return []
        chances = 0.5 + 0.5 * np.tanh(nodes["value"][:used] / 2)
        ranked = np.argsort(-nodes["value"][:used], kind="stable")
        is_afterstate = np.isfinite(nodes["value"][ranked])
        ranked = ranked[is_afterstate & (chances[ranked] > chances[best] - MARGIN)]
        afterstates = np.concatenate([np.array([afterstate_of(view, line)]), nodes[ranked]])
        firsts = np.sort(np.unique(_gists(view, afterstates), axis=0, return_index=True)[1])
        plans = [plan_for(nodes, ranked[at - 1]) for at in firsts[1 : count + 1]]
        return [_line_of(view, plan) for plan in plans]

    def static_chance(self, view: View, line: Sequence[int]) -> float:
        """The network's chance for a line that shows a card."""
        return afterstate_value(self._tree, afterstate_of(view, line))

    def best_in_reach(self, view: View) -> float:
        """The network's chance for the best line that a short search finds."""
        if is_endgame(position_of(view)):
            return float(wins_endgame(view))
        self._tree.nodes["position"][0] = position_of(view)
        best, _ = search(self._tree, NARROW_SEARCH)
        return 0.0 if best == NO_NODE else chance_of(self._tree.nodes["value"][best])

    def roll_out(
        self, view: View, line: Sequence[int], count: int, rounds: int, seed: int
    ) -> Array:
        """The values of quick rollouts after a line that shows a card.

        With one seed, all lines from a view meet the same imagined deals.
        """
        values, start = np.empty(count), afterstate_of(view, line)
        roll_out(self._tree, self._rollouts, start, (view.key ^ seed << 32) % 2**62, rounds, values)
        return values

    def luck(self, before: Views, actions: Array, after: Views) -> Array:
        """How much better than the average the cards were that these actions showed."""
        luck, positions = np.empty(len(actions)), (positions_of(before), positions_of(after))
        write_luck(self._tree, self._rollouts, positions[0], actions, positions[1], luck)
        return luck


def _line_of(view: View, plan: dict[int, int]) -> list[int]:
    return line_by(lambda here: plan.get(here.key, here.safe_action()), view)


def _gists(view: View, afterstates: Array) -> Array:
    """A row for each afterstate, which is the same for those that do not really differ.

    A deal is told by which cards are home or lie where they do not build. What is put off until
    after a turn can still be done, so a turn is told only by its column and by where the card that
    lay there has gone.
    """
    places = afterstates["position"]["beneath"].astype(np.int64)
    face_down = np.zeros(_LOOSE, np.int64)
    face_down[BASE : BASE + COLUMNS] = view.face_down
    on_table = (places >= BASE) & (places < HOME) & (face_down[places] == 0)
    builds = (places < BASE) & (PARENTS[np.arange(CARDS)] >> places & 1 == 1)
    gists = np.where(builds | on_table, _LOOSE, places)

    (turns,) = np.nonzero(afterstates["turning"] != NO_COLUMN)
    columns = afterstates["turning"][turns]
    lifted = np.array([cards[0] if cards else 0 for cards in view.columns])[columns]
    gists[turns] = 0
    gists[turns, 0] = columns
    gists[turns, 1] = on_table[turns, lifted] + 2 * (places[turns, lifted] == HOME)
    return gists.astype(np.uint8)
