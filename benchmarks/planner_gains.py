"""What some planners win beyond the first of them, on the same deals, with the luck taken out.

That changes no win rate, and only narrows its interval.
"""

import argparse
import time
from collections.abc import Iterator
from typing import NamedTuple

from easthaven_agents import Engine
from easthaven_env import Games, Rules
from easthaven_env.kernels import Array
from easthaven_evaluation.internal import (
    mean_interval,
    open_player,
    paired_difference,
    wilson_interval,
)
from easthaven_evaluation.luck import luck_along, opening_luck


class Played(NamedTuple):
    won: Array
    luck: Array
    ms_a_game: float


def play(name: str, rules: Rules, deals: range) -> Played:
    with open_player(name, rules, timeout=None) as player:
        player.play(deals[:1], "on deal", deals)  # compiles
        began = time.process_time()
        lines = [line for _, line in player.play(deals, "on deal", deals)]
        seconds = time.process_time() - began
    engine, games = Engine(rules), Games(deals, rules)
    luck = opening_luck(engine, games.views()) + luck_along(engine, games, lines).sum(axis=1)
    return Played(games.won, luck, 1000 * seconds / len(deals))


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
