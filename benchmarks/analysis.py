"""Do the points of `analyse` add up to an agent's true gap to the planner?

The true gap comes from playing many more deals with both, with the luck taken out of each result.
"""

import argparse
import json
import time
from typing import Any

import numpy as np

from easthaven_agents import Engine
from easthaven_env import Games, Rules
from easthaven_evaluation import analyse
from easthaven_evaluation.luck import luck_along, opening_luck, without_luck
from easthaven_evaluation.runs import open_player
from easthaven_evaluation.statistics import mean_interval

AGENTS = ("heuristic", "ppo", "heuristic:use_spaces=false", "planner")


def results_of(agent: str, deals: range, rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    """Each game's result, and the same with the luck taken out."""
    with open_player(agent, rules) as player:
        lines = [line for _, line in player.play(deals, "on deal", deals)]
    engine, games = Engine(rules), Games(deals, rules)
    luck = opening_luck(engine, games.views()) + luck_along(engine, games, lines).sum(axis=1)
    won = games.won.astype(float)
    return won, without_luck(won, luck)


def measure(agent: str, games: int, deals: range, planner: Any, rules: Rules) -> dict[str, Any]:
    won, adjusted = planner if agent == "planner" else results_of(agent, deals, rules)
    gaps, began = 100 * (planner[1] - adjusted), time.process_time()
    analysis = analyse(agent, deals[:games], rules).to_dict()
    return {
        "agent": agent,
        "cpu_seconds": time.process_time() - began,
        "points_lost": analysis["points_lost"],
        "points_interval": analysis["points_interval"],
        "true_gap": gaps.mean(),
        "true_gap_interval": mean_interval(gaps),
        "win_rate": won.mean(),
        "adjusted_win_rate": adjusted.mean(),
        "adjustment_interval": mean_interval(adjusted - won),  # it must hold 0
        "variance_ratio": adjusted.var() / won.var(),
        "kinds": {kind["kind"]: kind["points"] for kind in analysis["kinds"]},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", default=AGENTS)
    parser.add_argument("--games", type=int, default=500, help="that are analysed")
    parser.add_argument("--deals", type=int, default=4000, help="for the true gap")
    parser.add_argument("--first-deal", type=int, default=0)
    parser.add_argument("--rules", type=Rules.parse, default="standard")
    args = parser.parse_args()
    deals = range(args.first_deal, args.first_deal + args.deals)
    analyse("greedy", deals[:1], args.rules)  # loads the compiled code
    planner = results_of("planner", deals, args.rules)
    for agent in args.agents:
        print(json.dumps(measure(agent, args.games, deals, planner, args.rules)), flush=True)


if __name__ == "__main__":
    main()
