"""Where the planner loses, round by round. Prints the table of docs/planner.md, in points."""

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from easthaven_agents import Engine, make_agent
from easthaven_agents.engine.outcomes import (
    SAMPLER,
    empties_stock,
    sample_corrections,
    sample_values,
)
from easthaven_agents.engine.search import NO_NODE, chance_of, new_tree, search
from easthaven_env import Deal, Game, View, solve
from easthaven_env.kernels import DEAL, NO_COLUMN, ROUNDS, position_of
from easthaven_evaluation.statistics import wilson_interval

SOLVER_BUDGET = 20_000
SEARCH_BUDGET = 200
DEALS_A_HALF = 30  # imagined, for each of two independent averages


class NetworkError:
    """How far the value of the best line is from the average of searches after its outcomes."""

    def __init__(self, rules: str) -> None:
        network = Engine(rules).network
        self._tree, self._spare = new_tree(network, SEARCH_BUDGET), new_tree(network, SEARCH_BUDGET)
        self._samplers = np.zeros(2, SAMPLER)

    def squared(self, view: View) -> float | None:
        """None unless that line deals. A product of two estimates leaves out their noise."""
        known = self._samplers["pack"]["known"][0]
        best, _ = search(self._tree, position_of(view), known, SEARCH_BUDGET)
        if best == NO_NODE or self._tree.nodes["turning"][best] != NO_COLUMN:
            return None
        afterstate, product = self._tree.nodes[best], 1.0
        for half in range(2):
            self._samplers["pack"]["seed"] = view.key % 2**61 + half
            values, corrections = np.zeros((2, DEALS_A_HALF), np.float32)
            sample_values(self._spare, self._samplers[0], afterstate, values, 0)
            if not empties_stock(afterstate):
                sample_corrections(self._spare, self._samplers, afterstate, corrections, 0)
            product *= (values + corrections).mean() - chance_of(float(afterstate["value"]))
        return product


def table(rules: str, deals: range) -> Iterator[str]:
    agent, error = make_agent("planner", rules), NetworkError(rules)
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(ROUNDS + 1, int))
    errors, wins = defaultdict(list), 0
    for number in deals:
        game, action = Game(Deal.numbered(number), rules), DEAL
        while not game.over:
            view = game.view()
            if action == DEAL:
                counts[solve(game, SOLVER_BUDGET).verdict][view.rounds_left] += 1
            if (chosen := agent.act(view)) is None:
                break
            game.play(action := chosen)
            if action == DEAL and (squared := error.squared(view)) is not None:
                errors[view.rounds_left].append(squared)
        wins += game.won
        counts["locked"][game.view().rounds_left] += game.view().stock > 0

    def share(count: int) -> str:
        low, high = wilson_interval(count, len(deals))
        return f"{100 * count / len(deals):.1f} ({100 * low:.1f} to {100 * high:.1f})"

    yield f"`{rules}`: it wins {share(wins)} of {len(deals):,} deals"
    yield "| rounds left | still winnable | undecided | ends locked | network's error |"
    yield "|---|---|---|---|---|"
    for rounds in range(ROUNDS, -1, -1):
        cells = [share(counts[kind][rounds]) for kind in ("solved", "undecided", "locked")]
        size = f"{100 * np.sqrt(np.mean(errors[rounds]).clip(0)):.1f}" if errors[rounds] else ""
        yield f"| {rounds} | {' | '.join(cells)} | {size} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", default="kings")
    parser.add_argument("--deals", type=int, default=2000, help="how many, from number 10000")
    args = parser.parse_args()
    print(*table(args.rules, range(10_000, 10_000 + args.deals)), sep="\n")


if __name__ == "__main__":
    main()
