"""Wins against undos and restarts: a table for each set of rules, and one picture of both."""

from itertools import product
from pathlib import Path

import numpy as np
from figures import IMAGES, Table, numbers_in, percentage, stored
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from easthaven_env import Deal, Game, Verdict, solve
from easthaven_evaluation import evaluate
from easthaven_evaluation.reports.plots import BLUE, GREY, ORANGE, STYLE
from easthaven_evaluation.statistics import ceiling_interval, wilson_interval
from easthaven_evaluation.tables import Cells

DEALS = range(1000)
COUNTS = {"undos": (3, 10), "restarts": (1, 2)}
STEPS = [("undos", 0), *((kind, count) for kind in COUNTS for count in COUNTS[kind])]
AGENTS = {"planner": BLUE, "heuristic": ORANGE}
MEMORIES = {1.0: ("full", "-"), 0.5: ("half", "--"), 0.0: ("no", ":")}
ROWS = [*product(AGENTS, MEMORIES)]


def name_of(agent: str, memory: float, kind: str, count: int) -> str:
    return f"{agent}:{kind}={count},memory={memory}" if count else agent


def measure(rules: str) -> Cells:
    verdicts = [solve(Game(Deal.numbered(deal), rules), 10**6).verdict for deal in DEALS]
    open_deals = [deal for deal, v in zip(DEALS, verdicts, strict=True) if v != Verdict.IMPOSSIBLE]
    names = {name_of(*row, *step): None for row in ROWS for step in STEPS}
    won = evaluate([*names], open_deals, rules, budget=None, progress=True).won.sum(axis=1)
    shares = {
        name: percentage(wins / len(DEALS), wilson_interval(wins, len(DEALS)))
        for name, wins in zip(names, won.tolist(), strict=True)
    }
    heads = [f"{count} {kind[: -1 if count == 1 else None]}" for kind, count in STEPS[1:]]
    cells = [[f"`{rules}`", "memory", "one attempt", *heads]]
    for agent, memory in ROWS:
        row = [shares[name_of(agent, memory, *step)] for step in STEPS]
        cells.append([f"`{agent}`", MEMORIES[memory][0], *row])
    solved, undecided = verdicts.count(Verdict.SOLVED), verdicts.count(Verdict.UNDECIDED)
    ceiling = percentage(solved / len(DEALS), ceiling_interval(solved, undecided, len(DEALS)))
    return [*cells, ["the ceiling", "", ceiling, *[""] * len(heads)]]


def draw(tables: list[Cells], file: Path) -> None:
    with rc_context(STYLE):
        figure = Figure((8.4, 6.6), layout="constrained")
        grid = figure.subplots(len(tables), len(COUNTS), sharey=True, squeeze=False)
        for plots, (head, *rows, last) in zip(grid, tables, strict=True):
            for axes, (kind, counts) in zip(plots, COUNTS.items(), strict=True):
                steps, ceiling = (0, *counts), numbers_in(last[2])[0]
                columns = [2, *(2 + STEPS.index((kind, count)) for count in counts)]
                axes.axhline(ceiling, color=GREY, lw=1.5)
                axes.annotate("the ceiling: unlimited Undo", (0, ceiling + 2), color=GREY)
                for (agent, memory), row in zip(ROWS, rows, strict=True):
                    rates, *ends = np.array([numbers_in(row[at]) for at in columns]).T
                    (words, style), reach = MEMORIES[memory], np.abs(ends - rates)
                    look = {"color": AGENTS[agent], "ls": style, "marker": "o", "ms": 3}
                    label = f"{agent}, {words} memory"
                    axes.errorbar(steps, rates, reach, elinewidth=0.6, label=label, **look)
                axes.set(xlabel=f"{kind} allowed", xticks=steps, ylim=(0, 95))
                axes.set_title(head[0].strip("`"))
                axes.yaxis.set_major_formatter(PercentFormatter())
                axes.grid(axis="y")
            plots[0].set_ylabel(f"wins of {len(DEALS):,} deals")
        handles, labels = grid[0, 0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=2, handlelength=3.5)
        figure.savefig(file, dpi=110)


def table(rules: str) -> Table:
    cells, figures = measure(rules), stored()
    figures[f"second-chances/{rules}"] = {"cells": cells}
    names = [name for name in sorted(figures, reverse=True) if name.startswith("second-chances/")]
    draw([figures[name]["cells"] for name in names], IMAGES / "second-chances.png")
    method = (
        f"These are percentages of deals 0 to {DEALS[-1]}. A deal that the solver proves "
        "impossible counts as lost without being played."
    )
    return Table(method, cells)
