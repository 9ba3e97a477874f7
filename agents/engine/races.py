"""Choosing among a search's best afterstates, by races on the cards that may follow them.

Each candidate starts with the network's value, and batches of samples correct that. It drops out
once it is unlikely to gain anything on the leader, so the effort goes to the decisions that are
close and that matter. As far as the effort lasts, the leaders go on to races with dearer samples:

1. the values of imagined outcomes;
2. what a *reply* to each outcome, which is a short search, finds beyond that value;
3. rollouts through the next stock round. Longer ones add noise, and find next to nothing more.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from easthaven_agents.engine.decisions import ROLLOUT, ROLLOUT_BUDGET, roll_out
from easthaven_agents.engine.outcomes import REPLY_BUDGET, SAMPLER, empties_stock, sample_outcomes
from easthaven_agents.engine.search import SURE, Tree, list_candidates, new_tree
from easthaven_env.kernels import NO_COLUMN, Array, Record, rounds_left

MOST_SAMPLES = 20_000  # for one candidate
LAST_DEAL_FACTOR = 3  # of the effort: the network errs most there, and samples are nearly exact


class Race(NamedTuple):
    cost: int  # of a sample, in positions, about
    batch: int  # samples, at first
    most_candidates: int
    most_effort: int
    noise: float  # samples that all agree so far are taken to have this variance, over p(1 - p)


OUTCOMES = Race(cost=1, batch=16, most_candidates=128, most_effort=40_000, noise=0.1)
REPLIES = Race(cost=50, batch=4, most_candidates=8, most_effort=12_000, noise=0.002)
ROLLOUTS = Race(cost=400, batch=12, most_candidates=8, most_effort=2**31, noise=0.002)


class Terms(NamedTuple):
    margin: float  # in log-odds: a line that is further behind does not enter the race
    prior: int  # its score so far counts as this many samples
    share: float = 1.0  # of the plan's effort, at the most


# For each race that is worth running, by rounds left. The network errs most late in the game. A
# prior is about the variance of a sample over that of the error which such samples correct.
BEFORE_A_TURN = (
    {OUTCOMES: Terms(1.0, 16)},
    {OUTCOMES: Terms(1.0, 10), REPLIES: Terms(0.4, 4), ROLLOUTS: Terms(0.3, 16)},
    {OUTCOMES: Terms(0.5, 10), REPLIES: Terms(0.25, 4), ROLLOUTS: Terms(0.15, 40)},
    {OUTCOMES: Terms(0.25, 10), REPLIES: Terms(0.15, 4), ROLLOUTS: Terms(0.1, 50)},
    {OUTCOMES: Terms(0.15, 10), REPLIES: Terms(0.08, 4), ROLLOUTS: Terms(0.06, 50)},
    {OUTCOMES: Terms(0.15, 10)},
)
BEFORE_A_DEAL = (
    BEFORE_A_TURN[0],
    BEFORE_A_TURN[1] | {OUTCOMES: Terms(1.0, 16)},
    {OUTCOMES: Terms(0.6, 50, 0.3), ROLLOUTS: Terms(0.2, 40)},
    {OUTCOMES: Terms(0.3, 100, 0.5), ROLLOUTS: Terms(0.08, 80)},
    {OUTCOMES: Terms(0.15, 130, 0.4)},
    {OUTCOMES: Terms(0.15, 130, 0.3)},
)

# Writes an afterstate's samples from a number on, and returns the effort.
Sample = Callable[[Record, Array, int], int]


class Races:
    def __init__(self, network: Array) -> None:
        self._tree = new_tree(network, max(REPLY_BUDGET, ROLLOUT_BUDGET))
        self._samplers, self._rollout = np.zeros(2, SAMPLER), np.zeros(1, ROLLOUT)[0]
        self._sampler = self._samplers[0]
        self._indices = np.empty(OUTCOMES.most_candidates, np.int64)
        self._samples: dict[Race, Sample] = {
            OUTCOMES: self._outcomes,
            REPLIES: self._replies,
            ROLLOUTS: self._roll_out,
        }

    def choose(
        self, tree: Tree, best: int, used: int, effort: int, known: Array, seed: int
    ) -> tuple[int, float]:
        """The index of the afterstate to play for, and its chance. The search has found one."""
        nodes, values = tree.nodes, tree.nodes["value"]
        if values[best] > SURE:
            return best, 1.0
        stages = BEFORE_A_DEAL if nodes["turning"][best] == NO_COLUMN else BEFORE_A_TURN
        races = stages[rounds_left(nodes["position"][0])]
        if stages is BEFORE_A_DEAL and empties_stock(nodes[best]):
            effort *= LAST_DEAL_FACTOR
        room = self._indices[: max(effort // (4 * OUTCOMES.batch), 1)]
        least = float(values[best]) - races[OUTCOMES].margin
        indices = room[: list_candidates(tree, used, least, room)]
        scores = 1 / (1 + np.exp(-values[indices], dtype=float))
        self._samplers["pack"]["known"] = self._rollout["sampler"]["pack"]["known"] = known
        self._sampler["pack"]["seed"], left = seed, effort - used
        for race, (margin, prior, share) in races.items():
            if race != OUTCOMES:
                affordable = min(left // (race.cost * prior), race.most_candidates)
                ranks = _leaders(scores, margin)[: max(affordable, 1)]
                indices, scores = indices[ranks], scores[ranks]
                if all(empties_stock(nodes[index]) for index in indices):
                    break  # their outcomes were searched to the end already
            allowed = min(left, race.most_effort, int(share * effort))
            left -= run_race(race, self._samples[race], nodes[indices], scores, prior, allowed)
        return int(indices[scores.argmax()]), float(scores.max())

    def _outcomes(self, afterstate: Record, values: Array, first: int) -> int:
        return sample_outcomes(self._tree, self._samplers, afterstate, values, first, False)

    def _replies(self, afterstate: Record, values: Array, first: int) -> int:
        return sample_outcomes(self._tree, self._samplers, afterstate, values, first, True)

    def _roll_out(self, afterstate: Record, values: Array, first: int) -> int:
        seed, found = int(self._sampler["pack"]["seed"]) + first, np.empty(len(values) - first)
        roll_out(self._tree, self._rollout, afterstate, seed, 1, found)
        values[first:] = found
        return ROLLOUTS.cost * len(found)


def _leaders(scores: Array, margin: float) -> Array:
    """The places of the scores within the margin, from the best down."""
    ranks, top = np.argsort(-scores, kind="stable"), scores.max()
    return ranks[scores[ranks] >= top - margin * max(top * (1 - top), 0)]


def run_race(
    race: Race, sample: Sample, afterstates: Array, scores: Array, prior: int, effort: int
) -> int:
    """Move each score by how far its samples exceed what it led to expect. Returns the effort."""
    start, alive, spent = scores.copy(), np.arange(len(scores)), 0
    expected = np.zeros_like(start) if race == REPLIES else start
    # A candidate stays while so many standard errors would gain it so much on the leader.
    samples = max(effort // race.cost, 1)
    deviations = min(max(0.5 * math.log(samples / 100), 1.5), 2.5)
    least_gain = 0.07 / math.sqrt(max(effort, 1))
    values = np.zeros((len(start), 0), np.float32)
    while len(alive) > 1 and values.shape[1] < MOST_SAMPLES:
        first, affordable = values.shape[1], (effort - spent) // (race.cost * len(alive))
        if affordable < race.batch:
            break
        taken = first + max(race.batch, min(first // 2, affordable))
        values, earlier = np.zeros((len(alive), taken), np.float32), values
        values[:, :first] = earlier
        for row, candidate in zip(values, alive.tolist(), strict=True):
            spent += sample(afterstates[candidate], row, first)
        found = start[alive] + (values.sum(axis=1) - taken * expected[alive]) / (taken + prior)
        # All lines share the luck of a batch, so those that are out keep their gap to the leader.
        scores += found[alive == (ahead := scores.argmax())] - scores[ahead]
        scores[alive], leader = found, found.argmax()

        noise = race.noise * max(found[leader] * (1 - found[leader]), 0) / taken
        variances = (values - values[leader]).var(axis=1) + noise
        hopes = found + deviations * np.sqrt(variances / (taken + prior))
        stay = hopes > found[leader] + least_gain
        stay[leader] = True
        alive, values = alive[stay], values[stay]
    return spent
