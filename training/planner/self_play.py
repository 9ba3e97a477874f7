"""The planner's own games, as positions labelled with TD(λ) returns.

Most of the noise in a return is the luck of the cards. So each return is corrected by how much
better the cards that came look than those that might have come, which is zero on average.
"""

import numpy as np

from easthaven_agents.planner import (
    DEALING,
    NO_NODE,
    NODE,
    PACK,
    PLAYING,
    TURNING,
    Tree,
    chance_of,
    head_of,
    is_endgame,
    known_game,
    luck_of,
    new_tree,
    search,
    settle,
)
from easthaven_env import Deal, Rules, View, solve
from easthaven_env.kernels import (
    CARDS,
    NO_COLUMN,
    POSITION,
    Array,
    Record,
    compiled,
    new_generator,
    random_below,
    rule_bits,
    set_up,
    shuffle_new_deal,
)

SAMPLE = np.dtype([("position", POSITION), ("head", np.int32), ("target", np.float32)], align=True)
DECISION = np.dtype(
    [("root", NODE, 1), ("on_the_way", NODE, 1), ("afterstate", NODE, 1), ("luck", np.float64)],
    align=True,
)
MOST_DECISIONS = 20  # fourteen cards to turn and five rounds to deal
ENDGAME_BUDGET = 3000


class SelfPlay:
    """Plays shuffled deals with a network that may change between games."""

    def __init__(
        self,
        network: Array,
        rules: Rules,
        rng: np.random.Generator,
        budget: int,
        trace_decay: float,
        luck_samples: int,
    ) -> None:
        self._rules = rules
        self._budget, self._trace_decay, self._luck_samples = budget, trace_decay, luck_samples
        self._tree = new_tree(network, budget)
        self._packs = np.zeros(1, PACK)
        self._packs["generator"] = new_generator(rng)
        self._deal = np.empty(CARDS, np.int8)
        self._decisions = np.zeros(MOST_DECISIONS, DECISION)

    def play(self, deal: Deal | None = None) -> tuple[Array, bool]:
        """Returns one game's samples, and whether it was won."""
        if deal is None:
            shuffle_new_deal(self._packs["generator"][0], self._deal)
        else:
            self._deal[:] = deal.cards
        state = self._tree, self._packs, self._deal, self._decisions
        made = _play(*state, rule_bits(self._rules), self._budget, self._luck_samples)
        end = self._tree.nodes["position"][0]
        won = False
        if is_endgame(end):
            won = solve(known_game(View(end, self._rules)), ENDGAME_BUDGET).verdict == "solved"
        samples = np.empty(3 * made + 1, SAMPLE)
        count = _label(self._decisions[:made], self._tree.nodes, won, self._trace_decay, samples)
        return samples[:count], won


@compiled
def _play(
    tree: Tree, packs: Array, deal: Array, decisions: Array, rules: int, budget: int, samples: int
) -> int:
    """Play until the root is an endgame or a dead end. Returns the number of decisions."""
    pack, nodes = packs[0], tree.nodes
    set_up(nodes[0].position, deal, rules)
    made = 0
    while not is_endgame(nodes[0].position):
        best, _ = search(tree, budget)
        if best == NO_NODE:
            break
        decision = decisions[made]
        made += 1
        decision.root[0] = nodes[0]
        decision.afterstate[0] = nodes[best]
        decision.on_the_way[0] = nodes[_any_ancestor(nodes, best, pack.generator)]
        decision.luck = luck_of(tree, decision.afterstate[0], deal, pack, samples)
    return made


@compiled
def _any_ancestor(nodes: Array, node: int, generator: Array) -> int:
    chosen = met = 0
    while nodes[node].parent > 0:
        node = nodes[node].parent
        met += 1
        if random_below(generator, met) == 0:
            chosen = node
    return chosen


@compiled
def _label(decisions: Array, nodes: Array, won: bool, trace_decay: float, samples: Array) -> int:
    target, count = 1.0 * won, 0
    settle(nodes[0])
    if nodes[0].turning == NO_COLUMN:
        count = _add(samples, count, nodes[0], PLAYING, target)
    for decision in decisions[::-1]:
        afterstate = decision.afterstate[0]
        target -= decision.luck
        question = DEALING if afterstate.turning == NO_COLUMN else TURNING
        count = _add(samples, count, afterstate, question, target)
        target = trace_decay * target + (1 - trace_decay) * chance_of(afterstate.value)
        if decision.root[0].turning == NO_COLUMN:
            count = _add(samples, count, decision.root[0], PLAYING, target)
        if decision.on_the_way[0].parent != NO_NODE:
            count = _add(samples, count, decision.on_the_way[0], PLAYING, target)
    return count


@compiled
def _add(samples: Array, count: int, node: Record, question: int, target: float) -> int:
    sample = samples[count]
    sample.position = node.position
    sample.head = head_of(node.position, question)
    sample.target = target
    return count + 1
