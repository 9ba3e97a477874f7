"""Quick decisions, made wholly in compiled code: those of self-play, and those of rollouts.

A small search stands in for the planner. A rollout has the luck of its cards taken out, and ends at
the last deal, whose outcomes are searched to the end of the game.
"""

import numpy as np

from easthaven_agents.engine.network import PLAYING, head_of
from easthaven_agents.engine.outcomes import SAMPLER, empties_stock, is_endgame, mean_value
from easthaven_agents.engine.search import (
    NO_NODE,
    NO_VALUE,
    NODE,
    Tree,
    chance_of,
    list_candidates,
    question_of,
    search,
    settle,
    static_value,
)
from easthaven_env.kernels import (
    CARDS,
    NO_COLUMN,
    POSITION,
    Array,
    Position,
    Record,
    cards_unseen,
    compiled,
    imagine_deal,
    random_below,
    reveal,
    rounds_left,
)

MOST_OPTIONS = 8
NO_HEAD = -1

ROLLOUT_BUDGET = 200  # positions, for each decision in a rollout
OUTCOMES = 24  # that each new card in a rollout is compared with
CANDIDATES = 6  # lines that race for the last deal
MARGIN = 1.0  # in log-odds: a line this far behind the best does not race
OUTCOMES_WEIGHT = 2.0  # in that race, against 1 for the network's own value
DECIDED = 0.004  # a rollout this near to a win or a loss stops
FEWEST_UNSEEN = 3  # the network is not asked about positions with fewer

# A position, and the head of the network that values it.
_ASKED = [("position", POSITION), ("head", np.int16)]
OPTION = np.dtype(
    [
        *_ASKED,
        ("turning", np.int8),
        ("searched", np.bool_),  # its outcomes were searched to the end of the game
        ("chance", np.float64),  # by the network
        ("average", np.float64),  # of its imagined outcomes
    ],
    align=True,
)
DECISION = np.dtype(
    [
        ("options", OPTION, MOST_OPTIONS),  # afterstates, the network's favourite first
        ("indices", np.int64, MOST_OPTIONS),  # their places in the search
        ("count", np.int64),
        ("chosen", np.int64),
        ("expected", np.float64),  # the chosen one's average, on outcomes that did not choose it
        ("passed", np.dtype(_ASKED, align=True), 2),  # the root, and one on the way; or NO_HEAD
    ],
    align=True,
)
ROLLOUT = np.dtype(
    [
        ("afterstate", NODE),
        ("position", POSITION),
        ("decision", DECISION),
        ("sampler", SAMPLER),
        ("generator", np.uint64, 1),
        ("values", np.float32, OUTCOMES),
        ("deal", np.int8, CARDS),
        ("room", np.int8, CARDS),
    ],
    align=True,
)


@compiled
def _weigh(tree: Tree, sampler: Record, values: Array, weight: float, decision: Record) -> int:
    """Describe the decision's options, and return the best with this weight on their outcomes."""
    chosen, best = 0, 0.0
    for rank in range(decision.count):
        node, option = tree.nodes[decision.indices[rank]], decision.options[rank]
        option.position, option.turning = node.position, node.turning
        option.head, option.searched = (
            head_of(node.position, question_of(node)),
            empties_stock(node),
        )
        option.chance, option.average = (
            chance_of(node.value),
            mean_value(tree, sampler, node, values),
        )
        if option.chance + weight * option.average > best:
            chosen, best = rank, option.chance + weight * option.average
    return chosen


@compiled
def decide(
    tree: Tree,
    sampler: Record,
    position: Position,
    budget: int,
    wanted: int,
    values: Array,
    generator: Array,
    decision: Record,
) -> bool:
    """Weigh so many options, on as many outcomes as `values` has room for.

    The choice is the network's favourite, unless searches to the end of the game know better.
    Returns False, with only the root filled in, at an endgame or a dead end.
    """
    nodes, known, best, used = tree.nodes, sampler.pack.known, NO_NODE, 0
    if is_endgame(position, known):
        settle(nodes[0], position)
    else:
        best, used = search(tree, position, known, budget)
    _note_passed(nodes[0], nodes[0].turning == NO_COLUMN, decision.passed[0])
    if best == NO_NODE:
        return False
    decision.count = list_candidates(tree, used, NO_VALUE, decision.indices[:wanted])
    sampler.pack.seed = random_below(generator, 1 << 62)
    favourite, options = _weigh(tree, sampler, values, 1.0, decision), decision.options
    decision.chosen = favourite if options[0].searched else 0
    decision.expected, node = options[decision.chosen].average, decision.indices[decision.chosen]
    if options[0].searched and decision.count > 1:
        sampler.pack.seed += 1
        decision.expected = mean_value(tree, sampler, nodes[node], values)

    ancestor = met = 0
    while nodes[node].parent > 0:
        node, met = nodes[node].parent, met + 1
        if random_below(generator, met) == 0:
            ancestor = node
    _note_passed(nodes[ancestor], ancestor != 0, decision.passed[1])
    return True


@compiled
def _note_passed(node: Record, counts: bool, passed: Record) -> None:
    passed.position = node.position
    passed.head = head_of(node.position, PLAYING) if counts else NO_HEAD


@compiled
def roll_out(
    tree: Tree, rollout: Record, start: Record, seed: int, rounds: int, values: Array
) -> None:
    """Play on through some stock rounds, and let the network judge any that are left.

    Afterstates of one position meet the same deals, if they are given the same seed.
    """
    known = rollout.sampler.pack.known
    for index in range(len(values)):
        rollout.generator[0] = seed + index
        imagine_deal(rollout.generator, start.position, known, rollout.deal, rollout.room)
        rollout.afterstate = start
        values[index] = _play_on(tree, rollout, rounds_left(start.position) - rounds)


@compiled
def _play_on(tree: Tree, rollout: Record, last_round: int) -> float:
    afterstate, sampler, decision = rollout.afterstate, rollout.sampler, rollout.decision
    seed, luck = np.int64(rollout.generator[0]), 0.0
    while True:
        position = afterstate.position
        sampler.pack.seed = seed + rounds_left(position)
        expected = mean_value(tree, sampler, afterstate, rollout.values)
        is_far = afterstate.turning == NO_COLUMN and rounds_left(position) <= last_round
        is_late = empties_stock(afterstate) or cards_unseen(position) <= FEWEST_UNSEEN
        if is_far or is_late or not DECIDED < expected < 1 - DECIDED:
            return expected - luck
        rollout.position = position
        reveal(rollout.position, rollout.deal, afterstate.turning)
        luck += static_value(tree, rollout.position) - expected
        best, used = search(tree, rollout.position, sampler.pack.known, ROLLOUT_BUDGET)
        if best == NO_NODE:
            return -luck
        if empties_stock(tree.nodes[best]):
            # The network errs most about the last deal, so a few lines meet searched outcomes.
            # They are other outcomes than will value the one that is chosen.
            least, sampler.pack.seed = tree.nodes[best].value - MARGIN, seed - 1
            decision.count = list_candidates(tree, used, least, decision.indices[:CANDIDATES])
            if decision.count > 1:
                chosen = _weigh(tree, sampler, rollout.values, OUTCOMES_WEIGHT, decision)
                best = decision.indices[chosen]
        rollout.afterstate = tree.nodes[best]
