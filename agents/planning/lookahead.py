"""Choosing among the best afterstates by playing on from imagined cards.

Every candidate meets the same imagined cards, so that luck mostly cancels. Each stage drops the
worse half of the candidates, and shares an equal part of the effort among the rest.
"""

import numpy as np

from easthaven_agents.planning.chance import PACK, average_glance, gather_unseen, imagine
from easthaven_agents.planning.endgame import is_endgame
from easthaven_agents.planning.search import NO_NODE, Tree, chance_of, glance, new_tree, search
from easthaven_env.core.jit import compiled
from easthaven_env.core.position import Array

CANDIDATES = 8
REPLY_BUDGET = 300  # positions, for the search that follows an imagined card
MARGIN = 0.05  # a candidate this far behind the best, in chance of a win, is not tried
TRUST = 4.0  # the network's own opinion of an afterstate counts as this many imagined outcomes
GLANCES = 8


class Lookahead:
    def __init__(self, network: Array) -> None:
        self._tree = new_tree(network, REPLY_BUDGET)
        self._packs = np.zeros(1, PACK)

    def choose(self, nodes: Array, effort: int, rng: np.random.Generator) -> int:
        """The index of the best afterstate among the nodes of a search, which has one at least."""
        chances = 0.5 + 0.5 * np.tanh(nodes["value"] / 2)
        ranked = np.argsort(-nodes["value"], kind="stable")[:CANDIDATES]
        is_close = np.isfinite(nodes["value"][ranked]) & (chances[ranked] > chances.max() - MARGIN)
        alive = ranked[is_close]
        totals, outcomes = TRUST * chances, TRUST
        stages = (len(alive) - 1).bit_length()
        for _ in range(stages):
            seed, share = rng.integers(2**63), effort // (stages * len(alive))
            samples = None
            for node in alive:
                self._packs["generator"] = seed
                total, samples = _play_on(self._tree, nodes, node, self._packs, share, samples or 0)
                totals[node] += total
            outcomes += samples or 0
            alive = alive[np.argsort(-totals[alive], kind="stable")[: (len(alive) + 1) // 2]]
        return int(alive[0])


@compiled
def _play_on(
    tree: Tree, nodes: Array, node: int, packs: Array, effort: int, samples: int
) -> tuple[float, int]:
    """The summed chances after `samples` outcomes, or after as many as the effort allows."""
    afterstate, pack = nodes[node], packs[0]
    gather_unseen(pack, afterstate.position)
    total, done, spent = 0.0, 0, 0
    while done < samples if samples else spent < effort:
        imagine(tree, afterstate, pack)
        seen = glance(tree)
        chance, used = seen, 1
        if not is_endgame(tree.nodes[0].position):
            best, used = search(tree, REPLY_BUDGET)
            chance = 0.0 if best == NO_NODE else chance_of(tree.nodes[best].value)
        total += chance - seen
        done += 1
        spent += used + GLANCES
    return total + done * average_glance(tree, afterstate, pack, GLANCES * done), done
