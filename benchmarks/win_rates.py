"""The figures that come straight from `evaluate`, `study` and `measure_habits`."""

from itertools import pairwise
from pathlib import Path
from typing import Any

from figures import IMAGES, RUNS, Table, commit, percentage, points
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from easthaven_evaluation import evaluate, measure_habits, study
from easthaven_evaluation.reports.plots import BLUE, GREEN, ORANGE
from easthaven_evaluation.tables import Summary, percent, points_cells

PLAYERS = ["random", "greedy", "heuristic", "ppo", "planner"]
# The deals and the solver's budget.
STUDIES = {
    "standard": (range(10_000), 10_000_000),
    "takeback": (range(100_000, 130_000), 1_000_000),
    "kings": (range(10_000), 100_000),
    "single": (range(1000), 10_000_000),
    "loose": (range(3000), 100_000),
}
SKILLED = "heuristic", "ppo", "planner"
SLIPS = 0.01, 0.05, 0.2
EFFORTS = "low", 100, 300, 1000, "normal"


def players(rules: str) -> Table:
    deals, budget = STUDIES[rules]
    summary = evaluate(PLAYERS, deals, rules, budget, progress=True).to_dict()
    gains = [points(*_gain(summary, *pair)) for pair in pairwise(PLAYERS)]
    head = ["wins, %", "share of the ceiling, %", "points over the row above", "ms a game"]
    rows = [
        [
            f"`{agent['name']}`",
            percentage(agent["win_rate"], agent["interval"]),
            percentage(agent["share_of_ceiling"], agent["share_interval"]),
            gain,
            f"{agent['ms_per_game']:.2g}",
        ]
        for agent, gain in zip(summary["agents"], ["", *gains], strict=True)
    ]
    flags = f"--rules {rules} --deals {len(deals)} --budget {budget}"
    return Table(f"This is `easthaven compare {flags}`.", [[f"`{rules}`", *head], *rows])


def _gain(summary: Summary, base: str, agent: str, prefix: str = "") -> tuple[float, list[float]]:
    pair = next(p for p in summary["differences"] if {p["first"], p["second"]} == {base, agent})
    sign = 1 if pair["first"] == agent else -1
    return sign * pair[f"{prefix}difference"], sorted(sign * x for x in pair[f"{prefix}interval"])


def ceiling(rules: str) -> Table:
    """A study that was stopped goes on from its folder."""
    deals, budget = STUDIES[rules]
    out = RUNS / commit() / rules
    found = study(deals, rules, budget, progress=True, out=out).to_dict()["ceiling"]
    verdicts = ["solved", "impossible", "undecided"]
    row = [f"`{rules}`", f"{deals.start}:{deals.stop}", f"{budget:,}"]
    row += [f"{found[verdict]:,}" for verdict in verdicts]
    row.append(percentage(found["solved"] / len(deals), found["interval"]))
    method = "Each row is `easthaven study --rules RULES --deals DEALS --budget BUDGET`."
    return Table(method, [["rules", "deals", "budget", *verdicts, "winnable, %"], row])


def habits(rules: str) -> Table:
    head = [f"`{rules}`", "default", "wins with", "wins without", "points", "95% interval", ""]
    rows = [
        [
            f"`{tip['name']}`",
            "on" if tip["default"] else "off",
            *(percent(tip[way]["win_rate"]) for way in ("followed", "ignored")),
            *points_cells(tip),
            tip["verdict"],
        ]
        for tip in measure_habits(rules=rules, progress=True)["habits"]
    ]
    return Table(f"This is `easthaven habits --rules {rules}`, on deals 0 to 2999.", [head, *rows])


def slips() -> Table:
    cells = [["`slip`", *(f"`{name}` wins, %" for name in SKILLED)]]
    for slip in SLIPS:
        names = [f"{name}:slip={slip}" for name in SKILLED]
        agents = evaluate(names, range(1000), budget=None, progress=True).to_dict()["agents"]
        cells.append([str(slip), *(_wins(agent) for agent in agents)])
    return Table("Each is `easthaven compare AGENT:slip=SLIP --deals 1000`.", cells)


def _wins(agent: Summary, prefix: str = "") -> str:
    return percentage(agent[f"{prefix}win_rate"], agent[f"{prefix}interval"])


def luck() -> Table:
    names, ways = ["heuristic", "ppo"], ("", "adjusted_")
    summary = evaluate(names, range(1000), budget=None, without_luck=True).to_dict()
    cells = [["", "as played", "without luck"]]
    cells += [[f"`{a['name']}` wins, %", *(_wins(a, w) for w in ways)] for a in summary["agents"]]
    gains = [points(*_gain(summary, "heuristic", "ppo", way)) for way in ways]
    cells.append(["`ppo` gains, points", *gains])
    return Table("This is `easthaven compare heuristic ppo --deals 1000 --without-luck`.", cells)


def strength(rules: str) -> Table:
    deals = STUDIES[rules][0]
    results = evaluate(["planner"], deals, rules, budget=None, without_luck=True, progress=True)
    row = [f"`{rules}`", _wins(results.to_dict()["agents"][0], "adjusted_")]
    flags = f"--rules RULES --deals {len(deals)} --without-luck"
    method = f"Each row is `easthaven compare planner {flags}`."
    return Table(method, [["rules", "`planner` wins, %, without luck"], row])


def efforts() -> Table:
    names = [f"planner:effort={effort}" for effort in EFFORTS]
    results = evaluate([*SKILLED[:2], *names], range(2000), without_luck=True, progress=True)
    summary = results.to_dict()
    _draw(summary, IMAGES / "players.png")
    *others, normal = summary["agents"][2:]
    rows = [
        [
            f"`{effort}`",
            points(*_gain(summary, normal["name"], agent["name"], "adjusted_")),
            f"{agent['ms_per_game'] / normal['ms_per_game']:.2f}",
        ]
        for effort, agent in zip(EFFORTS, others, strict=False)
    ]
    head = ["`effort`", "points over `normal`", "time, against `normal`"]
    method = "This is `easthaven compare --without-luck`, on deals 0 to 1999 under `standard`."
    return Table(method, [head, *rows])


def _draw(summary: dict[str, Any], file: Path) -> None:
    figure = Figure((7.5, 4.2), layout="constrained")
    axes, (low, high) = figure.subplots(), summary["ceiling"]["interval"]
    axes.axhspan(low, high, color=GREEN, alpha=0.25, lw=0)
    note = " ceiling, seeing every card"
    axes.text(0, high, note, transform=axes.get_yaxis_transform(), va="bottom")
    curve = []
    for agent in summary["agents"]:
        name, point = agent["name"], (agent["ms_per_game"], agent["win_rate"])
        is_planner = name.startswith("planner")
        colour = BLUE if is_planner else ORANGE
        curve += [point] * is_planner
        axes.vlines(point[0], *agent["interval"], color=colour)
        axes.plot(*point, "o", color=colour, markersize=4)
        label = name.removeprefix("planner:effort=")
        shift, side = ((2, -17), "left") if is_planner else ((0, 10), "center")
        axes.annotate(label, point, shift, textcoords="offset points", color=colour, ha=side)
    axes.plot(*zip(*curve, strict=True), color=BLUE, lw=1, label="planner, by effort")
    axes.set(xscale="log", ylim=(-0.02, 0.9), xlabel="milliseconds a game")
    axes.set_ylabel(f"games won of {summary['deals']:,}, with 95% interval")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(file, dpi=110)
