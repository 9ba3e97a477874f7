"""Choosing among the best afterstates by imagining the cards that may follow them.

First the network glances at many outcomes of each candidate. With effort to spare, searches from
further outcomes then correct those glances: each stage drops the worse half of the candidates.
Every candidate meets the same imagined cards, so that luck mostly cancels.
"""

import numpy as np

from easthaven_agents.planner.chance import PACK, expected_value, gather_unseen, imagine
from easthaven_agents.planner.endgame import is_endgame
from easthaven_agents.planner.search import (
    NO_NODE,
    SURE,
    Tree,
    chance_of,
    new_tree,
    search,
    static_value,
)
from easthaven_env.kernels import Array, compiled

BEST_FEW = 6
MARGIN = 0.08  # a candidate this far behind the best, in chance of a win, is not tried
FEWEST_OUTCOMES = 16  # for each candidate; fewer would add more noise than they remove
STATIC_SHARE = 5  # a fifth of the effort goes to glances
OWN_WEIGHT = 0.3  # of the network's opinion of an afterstate, against its glances at the outcomes
LEAST_FOR_REPLIES = 5000  # effort
REPLY_BUDGET = 300  # positions, for the search that follows an imagined card
PRIOR_SAMPLES = 6  # corrections are averaged as if this many more had been zero


class Lookahead:
    def __init__(self, network: Array) -> None:
        self._tree = new_tree(network, REPLY_BUDGET)
        self._packs = np.zeros(1, PACK)

    def choose(self, nodes: Array, effort: int, seed: int) -> int:
        """The index of the best afterstate among the nodes of a search, which has one at least."""
        candidates, chances = _candidates(nodes)
        glances = effort // (STATIC_SHARE * len(candidates))
        if len(candidates) == 1 or glances < FEWEST_OUTCOMES:
            return int(candidates[0])
        glanced = np.empty(len(candidates))
        _expected_values(self._tree, nodes[candidates], self._packs, seed, glances, glanced)
        chances = OWN_WEIGHT * chances + (1 - OWN_WEIGHT) * glanced
        if effort < LEAST_FOR_REPLIES:
            return int(candidates[chances.argmax()])
        effort -= effort // STATIC_SHARE
        return int(candidates[self._knock_out(nodes[candidates], chances, effort, seed)])

    def _knock_out(self, afterstates: Array, chances: Array, effort: int, seed: int) -> int:
        alive, corrections = np.arange(len(chances)), np.zeros(len(chances))
        outcomes = PRIOR_SAMPLES
        stages = (len(alive) - 1).bit_length()
        for stage in range(1, stages + 1):
            found, state = np.zeros(len(alive)), (self._tree, afterstates[alive], self._packs)
            outcomes += _search_beyond(*state, seed + (stage << 32), effort // stages, found)
            corrections[alive] += found
            scores = chances[alive] + corrections[alive] / outcomes
            alive = alive[np.argsort(-scores, kind="stable")[: (len(alive) + 1) // 2]]
        return int(alive[0])


def _candidates(nodes: Array) -> tuple[Array, Array]:
    """The best few afterstates, and the best for each way to a new card; with their chances."""
    ranked = np.argsort(-nodes["value"], kind="stable")
    values = nodes["value"][ranked]
    chances = 0.5 + 0.5 * np.tanh(values / 2)
    if values[0] > SURE:
        return ranked[:1], chances[:1]
    wanted = np.arange(len(nodes)) < BEST_FEW
    wanted[np.unique(nodes["turning"][ranked], return_index=True)[1]] = True
    wanted &= np.isfinite(values) & (chances > chances[0] - MARGIN)
    return ranked[wanted], chances[wanted]


@compiled
def _expected_values(
    tree: Tree, afterstates: Array, packs: Array, seed: int, glances: int, chances: Array
) -> None:
    for index, afterstate in enumerate(afterstates):
        packs[0].generator[0] = seed
        chances[index] = expected_value(tree, afterstate, packs[0], glances)


@compiled
def _search_beyond(
    tree: Tree, afterstates: Array, packs: Array, seed: int, effort: int, corrections: Array
) -> int:
    """Add up what searches make of outcomes, less what glances do. Returns how many each met."""
    pack, outcomes = packs[0], 0
    while effort > 0:
        outcomes += 1
        for index, afterstate in enumerate(afterstates):
            pack.generator[0] = seed + outcomes
            gather_unseen(pack, afterstate.position)
            imagine(tree, afterstate, pack)
            effort -= 2
            if not is_endgame(tree.nodes[0].position):
                corrections[index] -= static_value(tree)
                best, used = search(tree, REPLY_BUDGET)
                corrections[index] += 0.0 if best == NO_NODE else chance_of(tree.nodes[best].value)
                effort -= used
    return outcomes
