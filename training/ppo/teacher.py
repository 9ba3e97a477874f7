"""What the planner's network makes of positions and moves, for a policy's rewards."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from easthaven_agents.planner import (
    DEALING,
    NO_NODE,
    PACK,
    TURNING,
    Tree,
    advance,
    answer,
    chance_of,
    expected_value,
    head_of,
    is_endgame,
    look_at,
    new_tree,
    search,
    static_value,
)
from easthaven_env.kernels import DEAL, NO_COLUMN, Array, Record, compiled

OWN_WEIGHT = 0.3  # of the network's opinion of an afterstate, against its mean over the outcomes


class Teacher:
    """Takes arrays with a row for each game. Results do not depend on the number of threads."""

    def __init__(self, network: Array, effort: int, outcomes: int = 0, threads: int = 1) -> None:
        self._effort, self._outcomes = effort, outcomes
        self._trees = [new_tree(network, max(effort, 1)) for _ in range(threads)]
        self._pool = ThreadPoolExecutor(threads)

    def chances(self, positions: Array) -> Array:
        """The chance of a win from each position."""
        return self._share(_judge_positions, [positions], self._effort)

    def chances_before_new_cards(self, positions: Array, actions: Array, seeds: Array) -> Array:
        """The chance just before each move shows its new cards; NaN if it shows none."""
        packs = np.zeros(len(seeds), PACK)
        packs["generator"][:, 0] = seeds
        return self._share(_judge_afterstates, [positions, actions, packs], self._outcomes)

    def _share(self, judge: Callable[..., None], arrays: list[Array], option: int) -> Array:
        results = np.empty(len(arrays[0]), np.float32)
        shares = [np.array_split(array, len(self._trees)) for array in (*arrays, results)]
        calls: Any = self._pool.map if len(self._trees) > 1 else map
        list(calls(lambda tree, *share: judge(tree, option, *share), self._trees, *shares))
        return results


@compiled
def _judge_positions(tree: Tree, effort: int, positions: Array, chances: Array) -> None:
    root = tree.nodes[0]
    for game, position in enumerate(positions):
        root.position = position
        if effort == 0 or is_endgame(position):
            chances[game] = static_value(tree)
        else:
            best, _ = search(tree, effort)
            chances[game] = 0.0 if best == NO_NODE else chance_of(tree.nodes[best].value)


@compiled
def _judge_afterstates(
    tree: Tree, outcomes: int, positions: Array, actions: Array, packs: Array, chances: Array
) -> None:
    node = tree.nodes[2]  # `expected_value` works in the first two
    for game, action in enumerate(actions):
        chances[game] = chance_of(_play(tree, node, positions[game], action))
        if outcomes and not np.isnan(chances[game]):
            mean = expected_value(tree, node, packs[game], outcomes)
            chances[game] = OWN_WEIGHT * chances[game] + (1 - OWN_WEIGHT) * mean


@compiled
def _play(tree: Tree, node: Record, position: Record, action: int) -> float:
    """Play a move in `node`. Returns its log-odds if new cards are about to show, and else NaN."""
    node.position, node.turning = position, NO_COLUMN
    if action != DEAL:
        advance(node, action)
        if node.turning == NO_COLUMN:
            return np.nan
    network, layer = tree.networks[0], tree.scratches[0].layer
    look_at(network, node.position, layer)
    return answer(network, layer, head_of(node.position, DEALING if action == DEAL else TURNING))
