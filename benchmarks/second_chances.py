"""Wins against undos and restarts: prints the tables of docs/measure-the-game.md, and draws them.

Deals that the solver proves impossible count as lost without being played.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from easthaven_env import Deal, Game, Verdict, solve
from easthaven_evaluation import evaluate
from easthaven_evaluation.reports.plots import BLUE, GREY, ORANGE, STYLE
from easthaven_evaluation.statistics import ceiling_interval, wilson_interval

COUNTS = {"undos": (3, 10), "restarts": (1, 2)}
AGENTS = {"planner": BLUE, "heuristic": ORANGE}
MEMORIES = {1.0: ("full", "-"), 0.5: ("half", "--"), 0.0: ("no", ":")}

Wins = dict[str, int]  # by agent, and "solved" and "undecided" for the ceiling


def name_of(agent: str, kind: str, count: int, memory: float) -> str:
    return f"{agent}:{kind}={count},memory={memory}" if count else agent


def measure(rules: str, deals: range, workers: int) -> Wins:
    verdicts = [solve(Game(Deal.numbered(deal), rules), 10**6).verdict for deal in deals]
    open_deals = [deal for deal, v in zip(deals, verdicts, strict=True) if v != Verdict.IMPOSSIBLE]
    names = {
        name_of(agent, kind, count, memory): None
        for agent, memory, kind in product(AGENTS, MEMORIES, COUNTS)
        for count in (0, *COUNTS[kind])
    }
    results = evaluate([*names], open_deals, rules, budget=None, workers=workers, progress=True)
    wins = dict(zip(names, results.won.sum(axis=1).tolist(), strict=True))
    return wins | {each: verdicts.count(Verdict(each)) for each in ("solved", "undecided")}


def table(rules: str, wins: Wins, deals: int) -> str:
    def cell(count: int, interval: tuple[float, float] | None = None) -> str:
        low, high = interval or wilson_interval(count, deals)
        return f"{100 * count / deals:.1f} ({100 * low:.1f} to {100 * high:.1f})"

    steps = [("undos", 0), *((kind, count) for kind in COUNTS for count in COUNTS[kind])]
    heads = [f"{count} {kind[: -1 if count == 1 else None]}" for kind, count in steps[1:]]
    rows = [[f"`{rules}`", "memory", "one attempt", *heads], ["---"] * (2 + len(steps))]
    for agent, memory in product(AGENTS, MEMORIES):
        cells = [cell(wins[name_of(agent, *step, memory)]) for step in steps]
        rows.append([f"`{agent}`", MEMORIES[memory][0], *cells])
    ceiling = cell(wins["solved"], ceiling_interval(wins["solved"], wins["undecided"], deals))
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), f"The ceiling: {ceiling}"])


def draw(results: dict[str, Wins], deals: int, file: Path) -> None:
    with rc_context(STYLE):
        figure = Figure((8.4, 6.6), layout="constrained")
        grid = figure.subplots(len(results), len(COUNTS), sharey=True, squeeze=False)
        for row, (rules, wins) in zip(grid, results.items(), strict=True):
            for axes, (kind, counts) in zip(row, COUNTS.items(), strict=True):
                steps, ceiling = (0, *counts), wins["solved"] / deals
                axes.axhline(ceiling, color=GREY, lw=1.5)
                axes.annotate("the ceiling: unlimited Undo", (0, ceiling + 0.02), color=GREY)
                for agent, memory in product(AGENTS, MEMORIES):
                    won = [wins[name_of(agent, kind, count, memory)] for count in steps]
                    rates, (words, style) = np.divide(won, deals), MEMORIES[memory]
                    reach = np.abs(
                        np.array([wilson_interval(each, deals) for each in won]).T - rates
                    )
                    look = {"color": AGENTS[agent], "ls": style, "marker": "o", "ms": 3}
                    label = f"{agent}, {words} memory"
                    axes.errorbar(steps, rates, reach, elinewidth=0.6, label=label, **look)
                axes.set(xlabel=f"{kind} allowed", xticks=steps, ylim=(0, 0.95), title=rules)
                axes.yaxis.set_major_formatter(PercentFormatter(1))
                axes.grid(axis="y")
            row[0].set_ylabel(f"wins of {deals:,} deals")
        handles, labels = grid[0, 0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=2, handlelength=3.5)
        figure.savefig(file, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=1000, help="how many, from number 0")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--plot", type=Path, metavar="FILE.png")
    args, results = parser.parse_args(), {}
    for rules in "standard", "kings":
        results[rules] = measure(rules, range(args.deals), args.workers)
        print(table(rules, results[rules], args.deals), end="\n\n", flush=True)
    if args.plot:
        draw(results, args.deals, args.plot)


if __name__ == "__main__":
    main()
