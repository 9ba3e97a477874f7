"""Quick rollouts from an afterstate on imagined deals, with the luck of their cards taken out.

A small search stands in for the planner, and a rollout ends at the last deal, whose outcomes are
searched to the end of the game.

The *luck* of a new card is the network's value of the position that came, less its average over
those that might have come. That is zero on average, however wrong the network is.
"""

import numpy as np

from easthaven_agents.engine.candidates import (
    SAMPLER,
    empties_stock,
    list_candidates,
    sample_values,
)
from easthaven_agents.engine.chance import reveal
from easthaven_agents.engine.search import NO_NODE, NODE, Tree, chance_of, search, static_value
from easthaven_env.kernels import (
    CARDS,
    NO_COLUMN,
    Array,
    Record,
    cards_unseen,
    compiled,
    imagine_deal,
    int64,
    rounds_left,
)

ROLLOUT_BUDGET = int64(200)  # positions, for each decision in a rollout
OUTCOMES = 24  # that each new card in a rollout is compared with
CANDIDATES = 6  # lines that race for the last deal
MARGIN = 1.0  # in log-odds: a line this far behind the best does not race
OUTCOMES_WEIGHT = 2  # in that race, against 1 for the network's own value
DECIDED = 0.004  # a rollout this near to a win or a loss stops
FEWEST_UNSEEN = 3  # the network is not asked about positions with fewer
_FIRST, _RACE_STREAM = int64(0), int64(-1)

ROLLOUT = np.dtype(
    [
        ("afterstate", NODE, 1),
        ("candidates", NODE, CANDIDATES),
        ("indices", np.int64, CANDIDATES),
        ("sampler", SAMPLER),
        ("generator", np.uint64, 1),
        ("values", np.float32, OUTCOMES),
        ("deal", np.int8, CARDS),
        ("room", np.int8, CARDS),
    ],
    align=True,
)


@compiled
def roll_out(
    tree: Tree, rollouts: Array, start: Record, seed: int, rounds: int, values: Array
) -> None:
    """Play on through some stock rounds, and let the network judge any that are left.

    Afterstates of one position meet the same deals, if they are given the same seed.
    """
    rollout = rollouts[0]
    for index in range(len(values)):
        rollout.generator[0] = seed + index
        imagine_deal(rollout.generator, start.position, rollout.deal, rollout.room)
        rollout.afterstate[0] = start
        values[index] = _play_on(tree, rollout, rounds_left(start.position) - rounds)


@compiled
def _play_on(tree: Tree, rollout: Record, last_round: int) -> float:
    afterstate, luck = rollout.afterstate[0], 0.0
    while True:
        position = afterstate.position
        expected = _mean_outcome(tree, rollout, afterstate, rounds_left(position))
        is_far = afterstate.turning == NO_COLUMN and rounds_left(position) <= last_round
        is_late = empties_stock(afterstate) or cards_unseen(position) <= FEWEST_UNSEEN
        if is_far or is_late or not DECIDED < expected < 1 - DECIDED:
            return expected - luck
        reveal(tree, afterstate, rollout.deal)
        luck += static_value(tree) - expected
        best, used = search(tree, ROLLOUT_BUDGET)
        if best == NO_NODE:
            return -luck
        rollout.afterstate[0] = tree.nodes[best]
        if empties_stock(afterstate):
            _race(tree, rollout, used)


@compiled
def _race(tree: Tree, rollout: Record, used: int) -> None:
    """The network errs most about the last deal, so a few lines meet searched outcomes."""
    count = list_candidates(tree, used, rollout.afterstate[0].value - MARGIN, rollout.indices)
    for rank in range(count):
        rollout.candidates[rank] = tree.nodes[rollout.indices[rank]]
    best = 0.0
    for candidate in rollout.candidates[: count * (count > 1)]:
        outcome = _mean_outcome(tree, rollout, candidate, _RACE_STREAM)
        score = chance_of(candidate.value) + OUTCOMES_WEIGHT * outcome
        if score > best:
            rollout.afterstate[0], best = candidate, score


@compiled
def _mean_outcome(tree: Tree, rollout: Record, afterstate: Record, stream: int) -> float:
    """Each stream has other outcomes, so the ones that chose a line do not also value it."""
    rollout.sampler.seed = np.int64(rollout.generator[0]) + stream
    sample_values(tree, rollout.sampler, afterstate, rollout.values, _FIRST)
    total = 0.0
    for value in rollout.values:
        total += value
    return total / OUTCOMES
