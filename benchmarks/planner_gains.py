"""What some planners win beyond the first of them, on the same deals, with the luck taken out.

The luck of a new card is the value of the position that came, less the average over those that
might have come. That is zero on average, so taking it out changes no win rate, and only narrows
its interval. Up to the last deal the network gives the values, and from there on, searches do.
"""

import argparse
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from easthaven_agents import make_agent
from easthaven_agents.appraisal import afterstate_of, shows_card
from easthaven_agents.planner import NODE, SAMPLER, empties_stock, new_tree, sample_values
from easthaven_agents.planner.chance import expected_value
from easthaven_agents.planner.search import static_value
from easthaven_agents.planner.win_chances import shipped_network
from easthaven_env import Deal, Game, Rules, View
from easthaven_env.kernels import Array, Record, position_of
from easthaven_evaluation.analysis.adjusting import opening_luck
from easthaven_evaluation.internal import mean_interval, paired_difference, wilson_interval

OUTCOMES = 256
STREAM = 0x1234_5678_9ABC_DEF0  # the outcomes that chose a line would flatter it


class Luck:
    def __init__(self, rules: Rules) -> None:
        self._tree = new_tree(shipped_network(rules), 1)
        self._sampler = np.zeros(1, SAMPLER)[0]

    def of(self, before: View, action: int, after: View) -> float:
        afterstate, pack = afterstate_of(before, [action]), self._sampler["pack"]
        self._sampler["seed"] = pack["generator"] = (before.key ^ STREAM) % 2**61
        if empties_stock(afterstate):
            came = np.zeros(1, NODE)[0]  # it counts as a turn, so nothing more is dealt
            came["position"] = position_of(after)
            return self._searched(came) - self._searched(afterstate)
        expected = expected_value(self._tree, afterstate, pack, OUTCOMES)
        self._tree.nodes["position"][0] = position_of(after)
        return static_value(self._tree) - expected

    def _searched(self, afterstate: Record) -> float:
        values = np.empty(OUTCOMES, np.float32)
        sample_values(self._tree, self._sampler, afterstate, values, 0)
        return float(values.mean())


class Played(NamedTuple):
    won: Array
    luck: Array
    ms_a_game: float


def play(name: str, rules: Rules, deals: range) -> Played:
    agent, judge = make_agent(name, rules), Luck(rules)
    won, luck, seconds = np.zeros(len(deals), bool), opening_luck([*deals], rules), 0.0
    agent.act(Game(Deal.numbered(deals[0]), rules).view())  # compiles
    for index, number in enumerate(deals):
        game = Game(Deal.numbered(number), rules)
        while not game.over:
            view, began = game.view(), time.process_time()
            action = agent.act(view)
            seconds += time.process_time() - began
            if action is None:
                break
            game.play(action)
            if shows_card(view, game):
                luck[index] += judge.of(view, action, game.view())
        won[index] = game.won
    return Played(won, luck, 1000 * seconds / len(deals))


def _points(mean: float, interval: tuple[float, float] | None) -> str:
    assert interval is not None
    return f"{100 * mean:.1f} ({100 * interval[0]:.1f} to {100 * interval[1]:.1f})"


def table(played: dict[str, Played]) -> Iterator[str]:
    yield "| agent | wins | gain | wins without luck | gain without luck | ms a game |"
    yield "|---|---|---|---|---|---|"
    first = next(iter(played.values()))
    for name, (won, luck, ms) in played.items():
        plain, adjusted = paired_difference(won, first.won), won - luck
        gains = adjusted - (first.won - first.luck)
        cells = (
            _points(won.mean(), wilson_interval(won.sum(), len(won))),
            _points(plain.difference, plain.interval),
            _points(adjusted.mean(), mean_interval(adjusted)),
            _points(gains.mean(), mean_interval(gains)),
        )
        yield f"| `{name}` | {' | '.join(cells)} | {ms:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("planners", nargs="+", help="named as for `compare`")
    parser.add_argument("--rules", default="standard", type=Rules.parse)
    parser.add_argument("--deals", type=int, default=3000, help="how many")
    parser.add_argument("--first", type=int, default=0, help="the first deal's number")
    args = parser.parse_args()
    deals = range(args.first, args.first + args.deals)
    print(*table({name: play(name, args.rules, deals) for name in args.planners}), sep="\n")


if __name__ == "__main__":
    main()
