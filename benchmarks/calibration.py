"""Is the chance that `advise` gives true? It is set beside how often the planner then wins."""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from tqdm import tqdm

from easthaven_agents import win_chances
from easthaven_agents.planner import PlannerAgent
from easthaven_env import Games, Rules, View
from easthaven_evaluation import advise
from easthaven_evaluation.advice import full_values
from easthaven_evaluation.reports.pages import plot_style
from easthaven_evaluation.reports.plots import BLUE, GREY
from easthaven_evaluation.runs import open_player
from easthaven_evaluation.statistics import mean_interval

TENTHS = 10


def positions_from(deals: range, count: int, rules: Rules) -> list[View]:
    """One from each deal, after a random number of moves by the heuristic or the PPO policy.

    Most positions are nearly won or lost, so the network picks equally many for each tenth.
    """
    lines: list[list[int]] = []
    for agent, half in ("heuristic", deals[::2]), ("ppo", deals[1::2]):
        with open_player(agent, rules) as player:
            lines += [line for _, line in player.play(half, "on deal", half)]
    rng, games = np.random.default_rng(0), Games([*deals[::2], *deals[1::2]], rules)
    lines = [line[: rng.integers(max(len(line), 1))] for line in lines]
    for step in range(max(map(len, lines))):
        games.play([line[step] if step < len(line) else -1 for line in lines])
    views, order = games.views(), rng.permutation(len(lines))
    tenths = _tenth_of(win_chances(views))[order]
    rows = [order[tenths == tenth][: count // TENTHS] for tenth in range(TENTHS)]
    return [*views[np.concatenate(rows)]]


def measure(deals: range, count: int, games: int, rules: Rules) -> dict[str, Any]:
    planner, views = PlannerAgent(rules), positions_from(deals, count, rules)
    advise(views[0])
    rows, seconds = [], []
    for view in tqdm(views, unit="position", disable=None):
        began = time.process_time()
        lines = advise(view).lines
        seconds.append(time.process_time() - began)
        if lines:  # the planner's games are on imagined deals that the advice never met
            won = full_values(planner, view, lines[0].actions, games, seed=1).mean()
            rows.append((lines[0].chance, won, view.rounds_left))
    said, won, rounds_left = np.array(rows).T
    return {
        "positions": len(rows),
        "games_each": games,
        "mean_cpu_seconds": float(np.mean(seconds)),
        "most_cpu_seconds": max(seconds),
        "tenths": _groups(said, won, _tenth_of(said)),
        "rounds_left": _groups(said, won, rounds_left),
    }


def _tenth_of(chances: np.ndarray) -> np.ndarray:
    return np.minimum(TENTHS * chances, TENTHS - 1).astype(int)


def _groups(said: np.ndarray, won: np.ndarray, groups: np.ndarray) -> list[dict[str, Any]]:
    return [
        {
            "group": int(group),
            "positions": int(np.sum(rows := groups == group)),
            "said": said[rows].mean(),
            "won": won[rows].mean(),
            "excess_interval": mean_interval((won - said)[rows]),
        }
        for group in np.unique(groups)
    ]


def draw(result: dict[str, Any], file: Path) -> None:
    with plot_style():
        figure = Figure((5.2, 5))
        axes = figure.subplots()
        ends = np.array([0, 1])
        axes.fill_between(ends, ends - 0.03, ends + 0.03, color=GREY, alpha=0.2, lw=0)
        axes.plot(ends, ends, color=GREY, lw=1)
        for tenth in result["tenths"]:
            low, high = tenth["excess_interval"]
            axes.errorbar(tenth["said"], tenth["won"], (high - low) / 2, fmt="o", ms=4, color=BLUE)
        axes.set(xlim=(0, 1), ylim=(0, 1), title=f"{result['positions']:,} held-out positions")
        axes.set(xlabel="the chance that advise gave", ylabel="how often the planner then won")
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(PercentFormatter(1))
        axes.grid()
        figure.savefig(file, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--positions", type=int, default=2000)
    parser.add_argument("--games", type=int, default=6, help="of the planner, from each position")
    parser.add_argument("--first-deal", type=int, default=0)
    parser.add_argument("--rules", type=Rules.parse, default="standard")
    parser.add_argument("--plot", type=Path, metavar="FILE.png")
    args = parser.parse_args()
    deals = range(args.first_deal, args.first_deal + 4 * args.positions)
    result = measure(deals, args.positions, args.games, args.rules)
    print(json.dumps(result, indent=2))
    if args.plot:
        draw(result, args.plot)


if __name__ == "__main__":
    main()
