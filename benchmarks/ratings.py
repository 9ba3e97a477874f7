"""Do ratings foretell the wins of players that are not in their mix, and what do they cost?"""

import time

import numpy as np
from figures import Table, percentage
from scipy.stats import bootstrap, mannwhitneyu

from easthaven_evaluation import evaluate, rate
from easthaven_evaluation.ratings import GRADES
from easthaven_evaluation.statistics import wilson_interval

OUTSIDERS = ["ppo", "planner:effort=300", "planner"]
DEALS = {"standard": range(2000), "kings": range(1000)}
FEW = 50  # deals, for the time of one alone


def auc(chances: np.ndarray, won: np.ndarray) -> float:
    """How often a deal that was won has a higher chance than one that was lost. A tie is half."""
    wins, losses = chances[won == 1], chances[won == 0]
    return mannwhitneyu(wins, losses).statistic / (len(wins) * len(losses))


def auc_cell(chances: np.ndarray, won: np.ndarray) -> str:
    np.random.seed(0)
    found = bootstrap((chances, won), auc, paired=True, n_resamples=999, method="percentile")
    return "{:.3f} ({:.3f} to {:.3f})".format(auc(chances, won), *found.confidence_interval)


def share_cell(hits: np.ndarray) -> str:
    return percentage(hits.mean(), wilson_interval(hits.sum(), len(hits)))


def table(rules: str) -> Table:
    deals, milliseconds = DEALS[rules], []
    rate(deals[:FEW], rules)  # loads the machine code
    for size, count in (1, FEW), (len(deals), len(deals)):
        began = time.process_time()
        for at in range(0, count, size):
            ratings = rate(deals[at : at + size], rules, progress=size > 1)
        milliseconds.append(1000 * (time.process_time() - began) / count)

    rows = np.flatnonzero(ratings.verdicts == "solved")
    chances, grades = ratings.chances[rows], ratings.grades[rows]
    winnable = [ratings.deals[row] for row in rows]
    agents = evaluate(OUTSIDERS, winnable, rules, budget=None, progress=True).agents
    groups = {f"`{grade}`": grades == grade for grade in GRADES}
    cells = [[f"`{rules}`", "deals", "mean chance", *(f"`{agent.name}`" for agent in agents)]]
    for name, group in groups.items():
        wins = [share_cell(agent.won[group]) for agent in agents]
        cells.append([name, f"{group.sum():,}", f"{100 * chances[group].mean():.1f}", *wins])
    cells.append(["AUC", f"{len(rows):,}", "", *(auc_cell(chances, each.won) for each in agents)])
    method = (
        f"These are the winnable ones of deals 0 to {deals[-1]}. "
        "A rating took {:.0f} ms alone, and {:.0f} ms in the whole list.".format(*milliseconds)
    )
    return Table(method, cells)
