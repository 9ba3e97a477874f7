"""The planner's own games, as positions labelled with TD(λ) returns.

Most of the noise in a return is the luck of the cards. So an afterstate's label is the average
value of many imagined outcomes, plus what the game went on to show about the one that came. The
runners-up of each decision are labelled on the same imagined cards, which teaches the network the
differences that it chooses by. From the last deal on, the average alone is the label, since those
outcomes are searched to the end of the game.

Little is to be learned where a game is all but decided. Each game draws a margin, and is cut short
once its chance comes that near to 0 or 1. Most is to be learned where the planner may have chosen
wrongly. So a game is played again from such decisions, with the runner-up and on other cards.
"""

import time
from typing import NamedTuple

import numpy as np

from easthaven_agents.engine.decisions import DECISION, MOST_OPTIONS, NO_HEAD, decide
from easthaven_agents.engine.engine import solved_chance
from easthaven_agents.engine.network import NETWORK, QUESTIONS, aligned
from easthaven_agents.engine.outcomes import SAMPLER
from easthaven_agents.engine.search import Tree, new_tree, static_value
from easthaven_env import Deal, Rules, View
from easthaven_env.kernels import (
    CARDS,
    POSITION,
    Array,
    Position,
    Record,
    compiled,
    imagine_deal,
    new_generator,
    random_fraction,
    reveal,
    rounds_left,
    rule_bits,
    set_up,
    shuffle_new_deal,
)
from easthaven_training.settings import PlannerSettings

# That are labelled in a decision, by rounds left. Late on, the network errs most.
CANDIDATES = np.array([3, 8, 5, 4, 3, 2])
# How far the network errs about the gap between two lines, by rounds left.
DOUBT = np.array([0.025, 0.025, 0.02, 0.012, 0.008, 0.004])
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


class Played(NamedTuple):
    samples: Array
    wins: float  # a game that was cut short counts as its chance
    cpu_seconds: float


class SelfPlay:
    """Plays with whatever network it is sent, so that a worker needs no other state."""

    def __init__(self, settings: PlannerSettings) -> None:
        self._settings, self._rules = settings, Rules.parse(settings.rules)
        self._network = aligned(NETWORK)
        self._tree, self._sampler = (
            new_tree(self._network, settings.effort),
            np.zeros(1, SAMPLER)[0],
        )
        self._values = np.empty(settings.luck_samples, np.float32)
        self._decisions = np.zeros(MOST_DECISIONS + 1, DECISION)
        self._outcomes = np.zeros(MOST_DECISIONS)  # the static value of what came after each

    def play_shuffled(self, network: Array, seed: int, games: int) -> Played:
        rng = np.random.default_rng(seed)
        generator = new_generator(rng)
        deals = np.empty((games, CARDS), np.int8)
        for deal in deals:
            shuffle_new_deal(generator, deal)
        margins = rng.uniform(0, self._settings.stop_within, games)
        return self._play_all(network, deals, margins, generator, self._settings.replays)

    def wins(self, network: Array, numbers: range) -> int:
        deals = np.array([Deal.numbered(number).cards for number in numbers], np.int8)
        generator = new_generator(np.random.default_rng(0))
        return int(self._play_all(network, deals, np.zeros(len(deals)), generator).wins)

    def _play_all(
        self, network: Array, deals: Array, margins: Array, generator: Array, replays: int = 0
    ) -> Played:
        start = time.process_time()
        self._network[:] = network
        samples, wins, start_of = [np.empty(0, SAMPLE)], 0.0, np.zeros(1, POSITION)
        for deal, margin in zip(deals, margins, strict=True):
            set_up(start_of[0], deal, rule_bits(self._rules))
            labelled, won, made = self._play(start_of, deal, generator, margin)
            samples.append(labelled)
            wins += won
            for option in _runners_up(self._decisions[:made], replays, generator):
                start_of[0], known = option["position"], self._sampler["pack"]["known"]
                imagine_deal(generator, start_of[0], known, deal, self._sampler["pack"]["cards"])
                reveal(start_of[0], deal, int(option["turning"]))
                samples.append(self._play(start_of, deal, generator, margin)[0])
        return Played(np.concatenate(samples), wins, time.process_time() - start)

    def _play(
        self, positions: Array, deal: Array, generator: Array, margin: float
    ) -> tuple[Array, float, int]:
        """Returns the samples, the result and the number of decisions."""
        settings = self._settings
        room = self._tree, self._sampler, self._values, self._decisions, self._outcomes
        made, is_cut = _play(*room, positions, deal, generator, settings.effort, margin)
        samples, count = np.zeros((MOST_OPTIONS + 2) * made + 1, SAMPLE), 0
        if is_cut:
            won = float(self._outcomes[made - 1])
        else:
            end, rng = View(positions[0], self._rules), np.random.default_rng(0)
            won = solved_chance(end.sample_game(rng)) if len(end.unseen) <= 1 else 0.0
            root = self._decisions[made]["passed"][0]
            count = _add(samples, 0, root["position"], root["head"], won)
        played = self._decisions[:made], self._outcomes
        return samples[: _label(*played, won, settings.trace_decay, samples, count)], won, made


def _runners_up(decisions: Array, count: int, generator: Array) -> Array:
    """Of decisions that are drawn by how much the network's choice may have lost."""
    options = decisions["options"][decisions["count"] > 1]
    options = options[~options["searched"][:, 0]]
    if len(options) == 0:
        return options[:, 1]
    doubts = DOUBT[options["head"][:, 0] // QUESTIONS]
    stakes = np.cumsum(doubts * np.exp(np.diff(options["chance"][:, :2])[:, 0] / doubts))
    draws = [stakes[-1] * random_fraction(generator) for _ in range(count)]
    return options[stakes.searchsorted(draws), 1]


@compiled
def _play(
    tree: Tree,
    sampler: Record,
    values: Array,
    decisions: Array,
    outcomes: Array,
    positions: Array,
    deal: Array,
    generator: Array,
    budget: int,
    margin: float,
) -> tuple[int, bool]:
    """Play the one position until an endgame or a dead end, unless the game is cut short.

    Returns the number of decisions, and whether it was.
    """
    made = 0
    while True:
        position, decision = positions[0], decisions[made]
        wanted = CANDIDATES[rounds_left(position)]
        if not decide(tree, sampler, position, budget, wanted, values, generator, decision):
            return made, False
        chosen = decision.options[decision.chosen]
        if abs(chosen.chance - 0.5) > 0.5 - margin:
            outcomes[made] = decision.expected
            return made + 1, True
        positions[0] = chosen.position
        reveal(position, deal, chosen.turning)
        outcomes[made] = static_value(tree, position)
        made += 1


@compiled
def _label(
    decisions: Array, outcomes: Array, won: float, trace_decay: float, samples: Array, count: int
) -> int:
    """Write samples from `count` on, and return where they end."""
    target = won
    for made in range(len(decisions) - 1, -1, -1):
        decision = decisions[made]
        chosen = decision.options[decision.chosen]
        surprise = 0.0 if chosen.searched else target - outcomes[made]
        for rank, option in enumerate(decision.options[: decision.count]):
            label = option.average + (0.0 if option.searched else surprise)
            count = _add(samples, count, option.position, option.head, label)
            samples[count - 1].follows = rank > 0
        target = decision.expected + surprise
        if not chosen.searched:
            target = trace_decay * target + (1 - trace_decay) * chosen.chance
        for passed in decision.passed:
            count = _add(samples, count, passed.position, passed.head, target)
    return count


@compiled
def _add(samples: Array, count: int, position: Position, head: int, target: float) -> int:
    if head == NO_HEAD:
        return count
    sample = samples[count]
    sample.position, sample.head, sample.target = position, head, target
    return count + 1
