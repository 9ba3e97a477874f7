"""Plot win rate against time a game, from what `easthaven compare --json` printed."""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from easthaven_evaluation.reports.plots import BLUE, GREEN, ORANGE


def plot(summary: dict[str, Any]) -> Figure:
    figure = Figure((7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.axhspan(*summary["ceiling"]["interval"], color=GREEN, alpha=0.25, lw=0)
    note = " ceiling, seeing every card"
    axes.text(
        0,
        summary["ceiling"]["interval"][1],
        note,
        transform=axes.get_yaxis_transform(),
        va="bottom",
    )
    efforts = []
    for agent in summary["agents"]:
        name, point = agent["name"], (agent["ms_per_game"], agent["win_rate"])
        is_planner = name.startswith("planner")
        colour = BLUE if is_planner else ORANGE
        if is_planner:
            efforts.append(point)
        axes.vlines(point[0], *agent["interval"], color=colour)
        axes.plot(*point, "o", color=colour, markersize=4)
        label = name.removeprefix("planner:effort=")
        shift, side = ((2, -17), "left") if is_planner else ((0, 10), "center")
        axes.annotate(label, point, shift, textcoords="offset points", color=colour, ha=side)
    axes.plot(*zip(*efforts, strict=True), color=BLUE, lw=1, label="planner, by effort")
    axes.set(xscale="log", ylim=(-0.02, 0.9), xlabel="milliseconds a game")
    axes.set_ylabel(f"games won of {summary['deals']:,}, with 95% interval")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("summary", type=Path, help="the JSON")
    parser.add_argument("picture", type=Path, help="a .png file to write")
    args = parser.parse_args()
    plot(json.loads(args.summary.read_text())).savefig(args.picture, dpi=110)


if __name__ == "__main__":
    main()
