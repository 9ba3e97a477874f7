"""What each of the heuristic's tips is worth: the same deals, played with it and without it."""

from typing import Any

import numpy as np

from easthaven_agents.heuristic import TIPS, usual_habits
from easthaven_env import Rules
from easthaven_evaluation import statistics, tables
from easthaven_evaluation.evaluation import evaluate
from easthaven_evaluation.results import AgentResults
from easthaven_evaluation.runs.experiment import Deals


class Habits(dict[str, Any], tables.Tabled):
    """What `easthaven habits --json` prints. `print` it for a table."""

    def _sections(self) -> tables.Sections:
        head = ["tip", "switch", "default", "with", "without", "points", "95% interval", "verdict"]
        rows = [
            [
                row["tip"],
                row["name"],
                "on" if row["default"] else "off",
                tables.percent(row["followed"]["win_rate"]),
                tables.percent(row["ignored"]["win_rate"]),
                *tables.points_cells(row),
                row["verdict"],
            ]
            for row in self["habits"]
        ]
        rate, interval = tables.rate_cells(self["heuristic"])
        words = f"{tables.heading(self)}. The heuristic wins {rate} (95% interval {interval})."
        return [(words, []), ("", [head, *rows])]


def measure_habits(
    deals: Deals = range(3000),
    rules: Rules | str = "standard",
    workers: int = 1,
    progress: bool = False,
) -> Habits:
    """Switch one tip at a time, and leave the others as the heuristic usually has them."""
    usual = usual_habits(Rules.parse(rules))
    switched = [f"heuristic:{name}={not usual[name]}".lower() for name in TIPS]
    results = evaluate(
        ["heuristic", *switched], deals, rules, budget=None, workers=workers, progress=progress
    )
    plain, *others = results.agents
    rows = []
    for name, other in zip(TIPS, others, strict=True):
        followed, ignored = (plain, other) if usual[name] else (other, plain)
        rows.append(
            {"name": name, "tip": TIPS[name], "default": usual[name], **_worth(followed, ignored)}
        )
    settings = results.to_dict()
    kept = {key: settings[key] for key in ("rules", "deals", "deal_numbers", "budget")}
    return Habits(kept, heuristic=statistics.win_rate(plain.won), habits=rows)


def _worth(followed: AgentResults, ignored: AgentResults) -> dict[str, Any]:
    paired = statistics.paired_difference(followed.won, ignored.won)
    return {
        "followed": statistics.win_rate(followed.won),
        "ignored": statistics.win_rate(ignored.won),
        "difference": paired.difference,
        "interval": list(paired.interval),
        "p_value": paired.p_value,
        "won_only_with": paired.only_first,
        "won_only_without": paired.only_second,
        "verdict": "does nothing" if _play_alike(followed, ignored) else verdict(*paired.interval),
    }


def _play_alike(first: AgentResults, second: AgentResults) -> bool:
    same_length = np.array_equal(first.steps, second.steps)
    return same_length and np.array_equal(first.cards_home, second.cards_home)


def verdict(least: float, most: float) -> str:
    return "helps" if least > 0 else "harms" if most < 0 else "no clear effect"
