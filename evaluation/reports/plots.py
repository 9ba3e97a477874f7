"""The report's plots. Each takes results or their summary, and gives a figure."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from easthaven_env import Verdict
from easthaven_env.kernels import CARDS
from easthaven_evaluation.results import AgentResults, Study
from easthaven_evaluation.runs.experiment import Curve
from easthaven_evaluation.tables import (
    LOSS_KINDS,
    MARK,
    Summary,
    hindsight_counts,
    percent,
    printable,
    standings,
)

BLUE, ORANGE, GREEN, GREY = "#1f6fb2", "#d9730d", "#3d9162", "#7b838c"

STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "font.size": 10,
    "grid.color": "#e8eaed",
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser draws text, in whatever script a name is written
    "svg.hashsalt": "easthaven",
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
}

_WIDTH = 8.6
_ROUND_COLOURS = ["#d3e4f3", "#a5c8e6", "#71a8d6", "#3f86c2", "#1d5f9c", "#0d3a66"]
_VERDICT_COLOURS = {Verdict.SOLVED: GREEN, Verdict.IMPOSSIBLE: ORANGE, Verdict.UNDECIDED: GREY}


def win_rates(summary: Summary) -> Figure:
    agents = standings(summary)
    figure, axes = _rows([_short(agent["name"]) for agent in agents])
    if (ceiling := summary["ceiling"]) is not None:
        ends = np.array([0, ceiling["undecided"]]) + ceiling["solved"]
        label = "ceiling, seeing every card"
        axes.axvspan(*ceiling["interval"], color=GREEN, alpha=0.18, lw=0, label="its 95% interval")
        axes.axvspan(*ends / summary["deals"], color=GREEN, alpha=0.8, label=label)
        figure.legend(loc="outside upper right", ncols=2, reverse=True)
    for row, agent in enumerate(agents):
        _rate_bar(axes, row, agent["win_rate"], agent["interval"], BLUE)
    axes.set_xlabel("games won, with 95% interval")
    return figure


def learning_curves(summary: Summary, curves: dict[str, Curve]) -> Figure:
    """A thin line for each run, and a thick one for its group's mean."""
    figure = Figure((_WIDTH, 3.8))
    axes = figure.subplots()
    by_steps = all("steps" in point for curve in curves.values() for point in curve)
    key, unit = ("steps", 1e6) if by_steps else ("seconds", 60)
    lines, labels = [], []
    for row in standings(summary):
        runs = [
            np.array([(point[key] / unit, point["win_rate"]) for point in curves[name]]).T
            for name in row.get("members", [row["name"]])
            if curves.get(name)
        ]
        if not runs:
            continue
        shortest = min(runs, key=lambda run: run[0, -1])[0]
        mean = np.mean([np.interp(shortest, *run) for run in runs], axis=0)
        lines += axes.plot(shortest, mean, "o-", lw=2, ms=3)
        labels.append(_short(row["name"]))
        for run in runs:
            axes.plot(*run, color=lines[-1].get_color(), lw=0.8, alpha=0.4)
    axes.set(xlabel="millions of steps" if by_steps else "minutes of training", xlim=0, ylim=0)
    axes.set_ylabel("wins on held-out deals")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    axes.legend(lines, labels, loc="lower right")
    return figure


def differences(summary: Summary) -> Figure:
    pairs = summary["differences"]
    figure, axes = _rows(
        [f"{_short(pair['first'])} \N{MINUS SIGN} {_short(pair['second'])}" for pair in pairs]
    )
    axes.axvline(0, color="black", lw=0.8)
    for row, pair in enumerate(pairs):
        colour = BLUE if pair["p_value"] < 0.05 else GREY
        _point(axes, row, 100 * pair["difference"], [100 * end for end in pair["interval"]], colour)
    axes.set_xlabel("difference in win rate, in points (grey: p \N{GREATER-THAN OR EQUAL TO} 0.05)")
    return figure


def cards_home(agents: list[AgentResults]) -> Figure:
    figure = Figure((_WIDTH, 0.7 + 1.05 * len(agents)))
    panels = figure.subplots(len(agents), sharex=True, squeeze=False)[:, 0]
    for axes, agent in zip(panels, agents, strict=True):
        home = agent.cards_home[~agent.won]
        axes.bar(range(CARDS), np.bincount(home, minlength=CARDS) / len(home), 0.85, color=BLUE)
        axes.set_title(
            _short(agent.name + MARK * bool(agent.second_chances)), loc="left", fontsize="medium"
        )
        facts = f"{len(home):,} lost, median {np.median(home):g}"
        axes.set_title(facts, loc="right", fontsize="medium", color=GREY)
        axes.yaxis.set_major_locator(MaxNLocator(2, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panels[-1].set(xlim=(-1, CARDS), xlabel="cards on the foundations at the end of a lost game")
    return figure


def losing_rounds(summary: Summary) -> Figure:
    agents = [agent for agent in summary["agents"] if "hindsight" in agent]
    figure, axes = _rows([_short(agent["name"]) for agent in agents], spare_height=1.35)
    colours = [*_ROUND_COLOURS, ORANGE, GREY]
    for row, agent in enumerate(agents):
        lost = agent["hindsight"]
        shares = np.array(hindsight_counts(lost)) / max(lost["games"], 1)
        axes.barh(row, shares, 0.6, left=shares.cumsum() - shares, color=colours, ec="white")
    axes.set(xlim=(0, 1), xlabel="lost games on deals that the solver won")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    keys = [Patch(color=colour) for colour in colours]
    figure.legend(keys, LOSS_KINDS, loc="outside upper right", ncols=4)
    return figure


def verdicts(summary: Summary) -> Figure:
    figure, axes = _rows([*_VERDICT_COLOURS])
    for row, (verdict, colour) in enumerate(_VERDICT_COLOURS.items()):
        share, interval = summary[verdict] / summary["deals"], summary["intervals"][verdict]
        _rate_bar(axes, row, share, interval, colour)
    axes.set_xlabel("deals, with 95% interval")
    return figure


def effort(study: Study) -> Figure:
    assert study.positions is not None and study.budget is not None
    figure = Figure((_WIDTH, 3.4))
    axes = figure.subplots()
    steps = np.geomspace(1, max(study.budget, 10), 200).round()
    for verdict in (Verdict.SOLVED, Verdict.IMPOSSIBLE):
        needed = np.sort(study.positions[study.verdicts == verdict])
        shares = np.searchsorted(needed, steps, side="right") / len(study.deals)
        axes.plot(steps, shares, color=_VERDICT_COLOURS[verdict], lw=2, label=verdict)
    axes.set(xscale="log", xlim=(1, steps[-1]), ylim=(0, 1))
    axes.set(xlabel="positions stored", ylabel="deals decided")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.minorticks_off()
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    axes.legend(loc="upper left")
    return figure


def points_lost(labels: list[str], rows: list[Summary]) -> Figure:
    figure, axes = _rows(labels)
    for place, row in enumerate(rows):
        axes.barh(place, row["points"], height=0.55, color=ORANGE, alpha=0.25)
        _point(axes, place, row["points"], row["interval"], ORANGE)
    axes.axvline(0, color=GREY, lw=1)
    axes.use_sticky_edges = False
    axes.set(xlabel="points lost a game, with 95% interval")
    return figure


def _rows(labels: list[str], spare_height: float = 1.0) -> tuple[Figure, Axes]:
    figure = Figure((_WIDTH, spare_height + 0.38 * len(labels)))
    axes = figure.subplots()
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0, pad=7)
    axes.grid(axis="x")
    return figure, axes


def _point(axes: Axes, row: int, value: float, interval: list[float], colour: str) -> None:
    axes.plot(interval, [row, row], "|-", color=colour, lw=1.6, ms=8, mew=1.6, clip_on=False)
    axes.plot(value, row, "o", color=colour, ms=5, clip_on=False)


def _rate_bar(axes: Axes, row: int, rate: float, interval: list[float], colour: str) -> None:
    axes.barh(row, rate, height=0.55, color=colour, alpha=0.25)
    _point(axes, row, rate, interval, colour)
    axes.annotate(
        percent(rate), (interval[1], row), (7, 0), textcoords="offset points", va="center"
    )
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _short(name: str, most: int = 28) -> str:
    """Its end says most: the file's name, the class and the options."""
    name = printable(name)
    return name if len(name) <= most else f"\N{HORIZONTAL ELLIPSIS}{name[1 - most :]}"
