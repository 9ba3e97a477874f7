"""The planner's own games, as positions labelled with TD(λ) returns.

Most of the noise in a return is the luck of the cards. So an afterstate's label is the average
value of many imagined outcomes, plus what the game went on to show about the one that came. The
runners-up of each decision are labelled on the same imagined cards, which teaches the network the
differences that it chooses by. From the last deal on, the average alone is the label, since those
outcomes are searched to the end of the game.

Little is to be learned where a game is all but decided. Each game draws a margin, and is cut short
once its chance comes that near to 0 or 1.
"""

import time
from typing import NamedTuple

import numpy as np

from easthaven_agents.planner import (
    DEALING,
    NETWORK,
    NO_NODE,
    NO_VALUE,
    NODE,
    PLAYING,
    SAMPLER,
    TURNING,
    Tree,
    aligned,
    chance_of,
    empties_stock,
    head_of,
    is_endgame,
    list_candidates,
    new_tree,
    reveal,
    sample_values,
    search,
    settle,
    static_value,
    wins_endgame,
)
from easthaven_env import Deal, Rules, View
from easthaven_env.kernels import (
    CARDS,
    NO_COLUMN,
    POSITION,
    Array,
    Record,
    compiled,
    int64,
    new_generator,
    random_below,
    rounds_left,
    rule_bits,
    set_up,
    shuffle_new_deal,
)
from easthaven_training.settings import PlannerSettings

# That are labelled in a decision, by rounds left. Late on, the network errs most.
CANDIDATES = np.array([3, 8, 5, 4, 3, 2])
MOST_CANDIDATES = int(CANDIDATES.max())
MOST_DECISIONS = 20  # fourteen cards to turn and five rounds to deal

SAMPLE = np.dtype(
    [
        ("position", POSITION),
        ("head", np.int16),
        ("follows", np.bool_),  # whether it is a rival of the sample before it
        ("target", np.float32),
    ],
    align=True,
)
DECISION = np.dtype(
    [
        ("root", NODE, 1),
        ("on_the_way", NODE, 1),
        ("candidates", NODE, MOST_CANDIDATES),
        ("indices", np.int64, MOST_CANDIDATES),  # the candidates' places in the search
        ("averages", np.float64, MOST_CANDIDATES),  # of their imagined outcomes
        ("count", np.int64),
        ("chosen", np.int64),
        ("expected", np.float64),  # the chosen one's average, on outcomes that did not choose it
        ("outcome", np.float64),  # the static value of the position that came
    ],
    align=True,
)


class Played(NamedTuple):
    samples: Array
    wins: float  # a game that was cut short counts as its chance
    cpu_seconds: float


class SelfPlay:
    """Plays with whatever network it is sent, so that a worker needs no other state."""

    def __init__(self, settings: PlannerSettings) -> None:
        self._settings, self._rules = settings, Rules.parse(settings.rules)
        self._network = aligned(NETWORK)
        self._trees = new_tree(self._network, settings.effort), new_tree(self._network, 1)
        self._samplers = np.zeros(1, SAMPLER)
        self._values = np.empty(settings.luck_samples, np.float32)
        self._decisions = np.zeros(MOST_DECISIONS, DECISION)

    def play_shuffled(self, network: Array, seed: int, games: int) -> Played:
        rng = np.random.default_rng(seed)
        generator = new_generator(rng)
        deals = np.empty((games, CARDS), np.int8)
        for deal in deals:
            shuffle_new_deal(generator, deal)
        margins = rng.uniform(0, self._settings.stop_within, games)
        return self._play_all(network, deals, margins, generator)

    def wins(self, network: Array, numbers: range) -> int:
        deals = np.array([Deal.numbered(number).cards for number in numbers], np.int8)
        generator = new_generator(np.random.default_rng(0))
        return int(self._play_all(network, deals, np.zeros(len(deals)), generator).wins)

    def _play_all(self, network: Array, deals: Array, margins: Array, generator: Array) -> Played:
        start = time.process_time()
        self._network[:] = network
        games = [self._play(*game, generator) for game in zip(deals, margins, strict=True)]
        samples = np.concatenate([np.empty(0, SAMPLE), *(samples for samples, _ in games)])
        return Played(samples, sum(won for _, won in games), time.process_time() - start)

    def _play(self, deal: Array, margin: float, generator: Array) -> tuple[Array, float]:
        settings, nodes = self._settings, self._trees[0].nodes
        set_up(nodes["position"][0], deal, rule_bits(self._rules))
        room = self._samplers, self._values, self._decisions
        made, is_cut = _play(*self._trees, *room, deal, generator, settings.effort, margin)
        decisions, end = self._decisions[:made], nodes["position"][0]
        samples, count = np.zeros((MOST_CANDIDATES + 2) * made + 1, SAMPLE), 0
        if is_cut:
            won = float(decisions["outcome"][-1])
        else:
            won = float(is_endgame(end) and wins_endgame(View(end, self._rules)))
            count = _label_end(nodes, won, samples)
        return samples[: _label(decisions, won, settings.trace_decay, samples, count)], won


@compiled
def _play(
    tree: Tree,
    spare: Tree,
    samplers: Array,
    values: Array,
    decisions: Array,
    deal: Array,
    generator: Array,
    budget: int,
    margin: float,
) -> tuple[int, bool]:
    """Play until the root is an endgame or a dead end, unless the game is cut short.

    Returns the number of decisions, and whether it was.
    """
    nodes, sampler, made = tree.nodes, samplers[0], 0
    while not is_endgame(nodes[0].position):
        best, used = search(tree, budget)
        if best == NO_NODE:
            break
        decision = decisions[made]
        made += 1
        wanted = CANDIDATES[rounds_left(nodes[0].position)]
        decision.count = list_candidates(tree, used, NO_VALUE, decision.indices[:wanted])
        sampler.seed = random_below(generator, 1 << 62)
        for rank in range(decision.count):
            decision.candidates[rank] = nodes[decision.indices[rank]]
            sample_values(spare, sampler, decision.candidates[rank], values, int64(0))
            decision.averages[rank] = _mean(values)

        decision.chosen = _choose(decision)
        afterstate = decision.candidates[decision.chosen]
        decision.expected = decision.averages[decision.chosen]
        if empties_stock(decision.candidates[0]) and decision.count > 1:
            sampler.seed += 1
            sample_values(spare, sampler, afterstate, values, int64(0))
            decision.expected = _mean(values)
        decision.root[0] = nodes[0]
        on_the_way = _any_ancestor(nodes, decision.indices[decision.chosen], generator)
        decision.on_the_way[0] = nodes[on_the_way]
        if abs(chance_of(afterstate.value) - 0.5) > 0.5 - margin:
            decision.outcome = decision.expected
            return made, True
        reveal(tree, afterstate, deal)
        decision.outcome = static_value(tree)
    return made, False


@compiled
def _mean(values: Array) -> float:
    total = 0.0
    for value in values:
        total += value
    return total / len(values)


@compiled
def _choose(decision: Record) -> int:
    """The network's favourite, unless searches to the end of the game know better."""
    chosen, best = 0, 0.0
    if empties_stock(decision.candidates[0]):
        for rank in range(decision.count):
            score = chance_of(decision.candidates[rank].value) + decision.averages[rank]
            if score > best:
                chosen, best = rank, score
    return chosen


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
def _label_end(nodes: Array, won: float, samples: Array) -> int:
    settle(nodes[0])
    if nodes[0].turning != NO_COLUMN:
        return 0
    return _add(samples, int64(0), nodes[0], int64(PLAYING), won)


@compiled
def _label(decisions: Array, won: float, trace_decay: float, samples: Array, count: int) -> int:
    """Write samples from `count` on, and return where they end."""
    target = won
    for decision in decisions[::-1]:
        chosen = decision.candidates[decision.chosen]
        surprise = 0.0 if empties_stock(chosen) else target - decision.outcome
        for rank in range(decision.count):
            candidate = decision.candidates[rank]
            question = DEALING if candidate.turning == NO_COLUMN else TURNING
            label = decision.averages[rank] + (0.0 if empties_stock(candidate) else surprise)
            count = _add(samples, count, candidate, question, label)
            samples[count - 1].follows = rank > 0
        target = decision.expected + surprise
        if not empties_stock(chosen):
            target = trace_decay * target + (1 - trace_decay) * chance_of(chosen.value)
        if decision.root[0].turning == NO_COLUMN:
            count = _add(samples, count, decision.root[0], int64(PLAYING), target)
        if decision.on_the_way[0].parent != NO_NODE:
            count = _add(samples, count, decision.on_the_way[0], int64(PLAYING), target)
    return count


@compiled
def _add(samples: Array, count: int, node: Record, question: int, target: float) -> int:
    sample = samples[count]
    sample.position = node.position
    sample.head = head_of(node.position, question)
    sample.target = target
    return count + 1
