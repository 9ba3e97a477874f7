"""Choosing among a search's best afterstates, by a race on the cards that may follow them.

Each candidate starts with the network's value. Batches of imagined outcomes correct that, and a
candidate drops out once it is unlikely to gain anything on the leader. So the effort goes to the
decisions that are close and that matter. With effort to spare, a second race corrects the static
values of the outcomes in their turn, by a short search from each, in the last rounds.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from easthaven_agents.planner.candidates import (
    REPLY_BUDGET,
    SAMPLER,
    empties_stock,
    list_candidates,
    sample_corrections,
    sample_values,
)
from easthaven_agents.planner.search import SURE, Tree, new_tree
from easthaven_env.kernels import Array, Record, rounds_left

BATCH = 16  # outcomes, at first
MOST_OUTCOMES = 20_000
MOST_CANDIDATES = 128
# By rounds left, since the network errs most late in the game.
MARGINS = (1.0, 1.0, 0.5, 0.25, 0.15, 0.15)  # in log-odds: a line further behind is no candidate
PRIORS = (16, 16, 20, 32, 40, 40)  # the network's value counts as this many outcomes
LEAST_FOR_REPLIES = 10_000  # effort
REPLY_ROUNDS = 2  # left; before that, such searches find next to nothing
REPLY_CANDIDATES = 8
REPLY_MARGIN = 0.15  # in log-odds
REPLY_PRIOR = 70


class Race(NamedTuple):
    prior: float  # a candidate's starting score counts as this many outcomes
    deviations: float  # how many standard errors it may hope for
    least_gain: float  # in chance of a win: it stays only while it may hope for this much
    noise: float  # outcomes that all agree so far are taken to have this variance, over p(1 - p)


Sample = Callable[[Record, Array, int], int]  # like `sample_values`, less its room to work in


class Lookahead:
    def __init__(self, network: Array, effort: int) -> None:
        self._effort = effort
        self._tree = new_tree(network, REPLY_BUDGET)
        self._samplers = np.zeros(2, SAMPLER)
        self._sampler = self._samplers[0]
        self._indices = np.empty(min(max(effort // (4 * BATCH), 1), MOST_CANDIDATES), np.int64)
        deviations = min(max(0.5 * math.log(effort / 200), 1), 2.5)
        least_gain = 0.1 / math.sqrt(effort)
        self._first = [Race(prior, deviations, least_gain, 0.1) for prior in PRIORS]
        self._second = Race(REPLY_PRIOR, deviations, least_gain, 0.02)

    def choose(self, tree: Tree, best: int, used: int, seed: int) -> int:
        """The index of the afterstate to play for, after a search that found one."""
        values = tree.nodes["value"]
        if values[best] > SURE:
            return best
        rounds = rounds_left(tree.nodes["position"][0])
        count = list_candidates(tree, used, float(values[best]) - MARGINS[rounds], self._indices)
        indices = self._indices[:count]
        scores = 1 / (1 + np.exp(-values[indices], dtype=float))
        self._sampler["seed"] = seed
        afterstates, effort = tree.nodes[indices], self._effort - used
        scores, effort = _run(
            self._first[rounds], self._values, afterstates, scores, scores, effort
        )
        if self._effort >= LEAST_FOR_REPLIES and rounds <= REPLY_ROUNDS:
            ranks = np.argsort(-scores, kind="stable")[:REPLY_CANDIDATES]
            top = scores[ranks[0]]
            ranks = ranks[scores[ranks] >= top - REPLY_MARGIN * top * (1 - top)]
            indices, afterstates, scores = indices[ranks], afterstates[ranks], scores[ranks]
            scores, _ = _run(
                self._second, self._corrections, afterstates, scores, 0 * scores, effort
            )
        return int(indices[scores.argmax()])

    def _values(self, afterstate: Record, values: Array, first: int) -> int:
        return sample_values(self._tree, self._sampler, afterstate, values, first)

    def _corrections(self, afterstate: Record, values: Array, first: int) -> int:
        if empties_stock(afterstate):  # its outcomes were searched to the end already
            return len(values) - first
        return sample_corrections(self._tree, self._samplers, afterstate, values, first)


def _run(
    race: Race, sample: Sample, afterstates: Array, start: Array, expected: Array, effort: int
) -> tuple[Array, int]:
    """Add to each starting score how far its samples exceed what was expected of them.

    Returns the scores, and the effort that is left.
    """
    scores, alive = start.copy(), np.arange(len(start))
    values = np.zeros((len(start), 0), np.float32)
    while len(alive) > 1 and effort >= BATCH * len(alive) and values.shape[1] < MOST_OUTCOMES:
        first = values.shape[1]
        taken = first + max(BATCH, min(first // 2, effort // len(alive)))
        values, earlier = np.zeros((len(alive), taken), np.float32), values
        values[:, :first] = earlier
        for row, candidate in zip(values, alive.tolist(), strict=True):
            effort -= sample(afterstates[candidate], row, first)
        found = start[alive] + (values.sum(axis=1) - taken * expected[alive]) / (taken + race.prior)
        scores[alive], leader = found, found.argmax()

        noise = race.noise * max(found[leader] * (1 - found[leader]), 0) / taken
        variances = (values - values[leader]).var(axis=1) + noise
        hopes = found + race.deviations * np.sqrt(variances / (taken + race.prior))
        stay = hopes > found[leader] + race.least_gain
        stay[leader] = True
        alive, values = alive[stay], values[stay]
    return scores, effort
