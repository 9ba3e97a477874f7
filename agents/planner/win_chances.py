"""What the planner's network makes of positions."""

from functools import cache
from pathlib import Path

import numpy as np

from easthaven_agents.planner.endgame import is_endgame, wins_endgame
from easthaven_agents.planner.search import Tree, new_tree, static_value
from easthaven_agents.planner.weights import load_weights
from easthaven_agents.shipped import shipped_model, warn_of_other_rules
from easthaven_env import Rules, Views
from easthaven_env.kernels import Array, compiled, positions_of


def win_chances(views: Views) -> Array:
    """For each game, the network's estimate of how often the planner wins from there, from 0 to 1.

    A won game has 1, and one without a legal action 0. Once every card is known it is 1 or 0 too,
    by the solver: the network learns little about the positions that follow.
    """
    chances, endgames = np.empty(len(views)), np.empty(len(views), bool)
    _evaluate(new_tree(shipped_network(views.rules), 1), positions_of(views), chances, endgames)
    in_play = views.action_masks().any(axis=1)
    for row in np.flatnonzero(endgames & in_play).tolist():
        chances[row] = wins_endgame(views[row])
    return np.where(in_play, chances, views.won)


def shipped_network(rules: Rules) -> Array:
    path = shipped_model("planner", rules, ".npz")
    network, trained_for = _network_in(path)
    warn_of_other_rules(path.name, trained_for, rules)
    return network


@cache
def _network_in(path: Path) -> tuple[Array, Rules]:
    network, card = load_weights(path)
    return network, Rules.parse(card["rules"])


@compiled
def _evaluate(tree: Tree, positions: Array, chances: Array, endgames: Array) -> None:
    for game, position in enumerate(positions):
        tree.nodes[0].position = position
        chances[game], endgames[game] = static_value(tree), is_endgame(position)
