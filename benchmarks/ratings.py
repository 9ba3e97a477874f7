"""Do ratings foretell the wins of players that are not in their mix, and what do they cost?"""

import argparse
import time

import numpy as np
from scipy.stats import bootstrap, mannwhitneyu

from easthaven_app.arguments import add_deals, add_rules
from easthaven_evaluation import evaluate, rate
from easthaven_evaluation.ratings import GRADES
from easthaven_evaluation.statistics import wilson_interval
from easthaven_evaluation.tables import format_table, percent, percent_range

OUTSIDERS = ["ppo", "planner:effort=300", "planner"]
FEW = 50  # deals, for the times of short lists


def auc(chances: np.ndarray, won: np.ndarray) -> float:
    """How often a deal that was won has a higher chance than one that was lost. A tie is half."""
    wins, losses = chances[won == 1], chances[won == 0]
    return mannwhitneyu(wins, losses).statistic / (len(wins) * len(losses))


def auc_cell(chances: np.ndarray, won: np.ndarray) -> str:
    np.random.seed(0)
    found = bootstrap((chances, won), auc, paired=True, n_resamples=999, method="percentile")
    return "{:.3f} ({:.3f} to {:.3f})".format(auc(chances, won), *found.confidence_interval)


def share_cell(hits: np.ndarray) -> str:
    return f"{percent(hits.mean())} ({percent_range(wilson_interval(hits.sum(), len(hits)))})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", default=OUTSIDERS)
    add_deals(parser, "2000")
    add_rules(parser)
    args = parser.parse_args()

    rate(args.deals[:FEW], args.rules)  # loads the machine code
    for size, count in (1, FEW), (5, FEW), (len(args.deals), len(args.deals)):
        began, deals = time.process_time(), args.deals[:count]
        for at in range(0, len(deals), size):
            ratings = rate(deals[at : at + size], args.rules, progress=True)
        milliseconds = 1000 * (time.process_time() - began) / len(deals)
        print(f"{milliseconds:.0f} ms of CPU time a deal, in lists of {size:,}")

    rows = np.flatnonzero(ratings.verdicts == "solved")
    chances, grades = ratings.chances[rows], ratings.grades[rows]
    winnable = [ratings.deals[row] for row in rows]
    agents = evaluate(args.agents, winnable, args.rules, budget=None, progress=True).agents
    groups = {grade: grades == grade for grade in GRADES} | {"all": np.ones(len(rows), np.bool_)}
    cells = [["grade", "winnable deals", "mean chance", *(agent.name for agent in agents)]]
    for name, group in groups.items():
        wins = [share_cell(agent.won[group]) for agent in agents]
        cells.append([name, f"{group.sum():,}", percent(chances[group].mean()), *wins])
    cells.append(["AUC", "", "", *(auc_cell(chances, agent.won) for agent in agents)])
    print(format_table(cells, "markdown"))


if __name__ == "__main__":
    main()
