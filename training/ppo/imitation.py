"""The planner's games, as observations and the moves that it made there."""

import numpy as np

from easthaven_agents.engine.search import NO_NODE, Tree, new_tree, search
from easthaven_env import Rules
from easthaven_env.kernels import (
    ACTIONS,
    CARDS,
    DEAL,
    NO_COLUMN,
    POSITION,
    Array,
    Record,
    compiled,
    list_actions,
    new_generator,
    observe,
    reveal,
    rule_bits,
    set_up,
    shuffle_new_deal,
)
from easthaven_training.ppo.network import LAYOUT

EXAMPLE = np.dtype([("position", POSITION), ("action", np.int64)], align=True)
MEMORY = 2_000_000  # examples
EFFORT = 100  # a longer search finds lines that a policy cannot follow
MOVE_COST = 0.03  # in log-odds: a longer line must be clearly better, or it teaches only noise
_NOTHING_KNOWN = np.zeros(CARDS, np.uint8)


class Examples:
    """The newest moves of the planner, on shuffled deals."""

    def __init__(self, network: Array, rules: Rules, rng: np.random.Generator) -> None:
        self._tree, self._rules, self._rng = new_tree(network, EFFORT), rule_bits(rules), rng
        self._generator = new_generator(rng)
        self._deal = np.empty(CARDS, np.int8)
        self._memory = np.zeros(MEMORY, EXAMPLE)
        self._count = 0

    def watch(self, moves: int) -> int:
        """Add whole games until they have this many moves. Returns the number of games."""
        goal, games = self._count + moves, 0
        while self._count < goal:
            shuffle_new_deal(self._generator, self._deal)
            self._count = _play(
                self._tree, self._deal, _NOTHING_KNOWN, self._rules, self._memory, self._count
            )
            games += 1
        return games

    def draw(self, count: int) -> tuple[Array, Array, Array]:
        """Observations, masks and actions."""
        examples = self._memory[self._rng.integers(min(self._count, MEMORY), size=count)]
        observations = np.empty((count, LAYOUT.size), np.uint8)
        masks = np.zeros((count, ACTIONS), np.int8)
        _show(examples, np.empty(ACTIONS, np.int16), observations, masks)
        return observations, masks, examples["action"].copy()


@compiled
def _play(tree: Tree, deal: Array, known: Array, rules: int, memory: Array, count: int) -> int:
    """Play until no new card can be reached. The endgame is left for PPO to learn."""
    nodes, position = tree.nodes, tree.nodes[0].position
    set_up(position, deal, rules)
    while True:
        best, used = search(tree, position, known, EFFORT)
        if best == NO_NODE:
            return count
        node = afterstate = _simplest_of_the_best(nodes, used)
        if nodes[node].turning == NO_COLUMN:
            count = _add(memory, count, nodes[node], DEAL)
        while node != 0:
            count = _add(memory, count, nodes[nodes[node].parent], nodes[node].action)
            node = nodes[node].parent
        nodes[0].position = nodes[afterstate].position
        reveal(position, deal, nodes[afterstate].turning)


@compiled
def _simplest_of_the_best(nodes: Array, used: int) -> int:
    best, best_worth = 0, -np.inf
    for node in range(used):
        worth, ancestor = nodes[node].value, node
        while ancestor != 0:
            worth -= MOVE_COST
            ancestor = nodes[ancestor].parent
        if worth > best_worth:
            best, best_worth = node, worth
    return best


@compiled
def _add(memory: Array, count: int, node: Record, action: int) -> int:
    example = memory[count % len(memory)]
    example.position, example.action = node.position, action
    return count + 1


@compiled
def _show(examples: Array, actions: Array, observations: Array, masks: Array) -> None:
    for row, example in enumerate(examples):
        observe(example.position, observations[row])
        for index in range(list_actions(example.position, actions)):
            masks[row, actions[index]] = 1
