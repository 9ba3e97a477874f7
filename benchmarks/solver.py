"""The solver's speed and memory, on one core. Times are the process's CPU time."""

import argparse
import json
import time
import tracemalloc
from collections import Counter
from typing import Any

import psutil

from easthaven_env import Deal, Game, Verdict, solve

# The search's table has just doubled at this size, so a position costs more than at any other.
_DEAREST_BUDGET = 700_000
_STUBBORN_DEAL = 10_080  # under `single`, it outlasts that budget
_EASY_CALLS = 2_000


def measure(deals: int = 3000, budget: int = 100_000, rules: str = "standard") -> dict[str, Any]:
    """Solve deals 0 to `deals - 1`. A position counts once, when it is stored."""
    stubborn = Game(Deal.numbered(_STUBBORN_DEAL), "single")
    easy = _nearly_won_game()
    solve(stubborn, budget=10_000)  # with the line above, loads all the compiled code

    process = psutil.Process()
    verdicts: Counter[Verdict] = Counter()
    seconds, positions, resident = 0.0, 0, []
    for number in range(deals):
        game = Game(Deal.numbered(number), rules)
        began = time.process_time()
        solution = solve(game, budget)
        seconds += time.process_time() - began
        verdicts[solution.verdict] += 1
        positions += solution.positions
        if number in (deals // 10, deals - 1):
            resident.append(process.memory_info().rss)

    return {
        "rules": rules,
        "deals": deals,
        "budget": budget,
        **{verdict.value: verdicts[verdict] for verdict in Verdict},
        "ms_per_deal": 1000 * seconds / deals,
        "positions_per_deal": positions / deals,
        "positions_per_second": positions / seconds,
        "bytes_per_position": _bytes_per_position(stubborn),
        "tenfold_deals_memory_ratio": resident[-1] / resident[0],
        "us_per_easy_call": _microseconds_per_call(easy),
    }


def _nearly_won_game() -> Game:
    game = Game(Deal.numbered(10_000))
    for action in solve(game).actions[:-12]:
        game.play(action)
    return game


def _bytes_per_position(game: Game) -> float:
    """The peak of all that one search allocates."""
    tracemalloc.start()
    try:
        positions = solve(game, _DEAREST_BUDGET).positions
        return tracemalloc.get_traced_memory()[1] / positions
    finally:
        tracemalloc.stop()


def _microseconds_per_call(game: Game) -> float:
    began = time.process_time()
    for _ in range(_EASY_CALLS):
        solve(game)
    return 1e6 * (time.process_time() - began) / _EASY_CALLS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=3000)
    parser.add_argument("--budget", type=int, default=100_000)
    parser.add_argument("--rules", default="standard")
    print(json.dumps(measure(**vars(parser.parse_args())), indent=2))


if __name__ == "__main__":
    main()
