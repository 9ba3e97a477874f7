"""Cells as a table in text, Markdown, LaTeX or CSV. Names stay text in each."""

import csv
import io
import math
import re
from collections.abc import Sequence
from typing import Any

from tabulate import tabulate

from easthaven_env.internal import one_of
from easthaven_evaluation.runs.journal import STOCK_ROUNDS

Cells = list[list[str]]  # the first row is the head, and the first column has the names

FORMATS = ("text", "markdown", "latex", "csv")


def format_table(cells: Cells, format: str = "text") -> str:
    head, *rows = [[printable(cell) for cell in row] for row in cells]
    if one_of(format, "format", FORMATS) == "csv":
        text = io.StringIO()
        lines = [head, *([as_text(name), *rest] for name, *rest in rows)]
        csv.writer(text, lineterminator="\n").writerows(lines)
        return text.getvalue().removesuffix("\n")
    if format == "markdown":
        rows = [[re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", name), *rest] for name, *rest in rows]
    style = {"text": "plain", "markdown": "pipe", "latex": "latex_booktabs"}[format]
    sides = ["left", *["right"] * (len(head) - 1)]
    if format == "text":  # as a mere row, the head gets no extra padding
        head, rows = [], [head, *rows]
    table = tabulate(rows, head, style, disable_numparse=True, colalign=sides)
    if format == "latex":  # the line break before a row would take a [ or * for its own
        return re.sub(r"(?m)^ (?=[\[*])", " {}", table).replace("|", r"\textbar{}")
    return table


def printable(text: str) -> str:
    """So that no name can break a line or move the cursor."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def as_text(name: str) -> str:
    """No spreadsheet runs it as a formula, not even one that splits lines at semicolons."""
    parts = printable(name).split(";")
    return ";".join(f"'{part}" if part.lstrip(' "')[:1] in [*"=+-@"] else part for part in parts)


Summary = dict[str, Any]

MISSING = "-"
GROUPS = "Groups, whose intervals also cover the spread between their runs:"
DIFFERENCES = "Paired differences, on the same deals:"
HINDSIGHT = "In hindsight, the stock round in which a winnable game was lost:"
LOSS_KINDS = [
    "opening",
    *(f"round {dealt}" for dealt in range(1, STOCK_ROUNDS + 1)),
    "still winnable",
    "unsettled",
]


def percent(rate: float | None) -> str:
    return MISSING if rate is None else f"{100 * rate:.1f}%"


def percent_range(interval: Sequence[float] | None) -> str:
    return MISSING if interval is None else f"{100 * interval[0]:.1f} to {100 * interval[1]:.1f}"


def heading(summary: Summary) -> str:
    count, numbers = summary["deals"], summary["deal_numbers"]
    deals = f"{count:,} deal{'s' * (count != 1)}"
    parts = [
        f"Rules {summary['rules']}",
        f"{deals} ({numbers})" if isinstance(numbers, str) else deals,
    ]
    if "planned_deals" in summary:
        parts[1] = f"unfinished: {count:,} of {summary['planned_deals']:,} deals"
    if summary.get("budget") is not None:
        parts.append(f"solver budget {summary['budget']:,}")
    if "seed" in summary:
        parts.append(f"seed {summary['seed']}")
    return ", ".join(parts)


def ceiling_sentence(summary: Summary) -> str:
    ceiling, deals = summary["ceiling"], summary["deals"]
    solved, undecided = ceiling["solved"], ceiling["undecided"]
    span = percent(solved / deals)
    if undecided:
        span += f" to {percent((solved + undecided) / deals)}"
    return (
        f"Ceiling, seeing every card: {span} (95% interval {percent_range(ceiling['interval'])}).\n"
        f"{solved:,} solved, {ceiling['impossible']:,} impossible, {undecided:,} undecided."
    )


def comparison_cells(summary: Summary) -> Cells:
    head = ["agent", "wins", "win rate", "95% interval", "of ceiling", "95% interval", "ms/game"]
    return [head] + [
        [
            agent["name"],
            f"{agent['wins']:,}",
            percent(agent["win_rate"]),
            percent_range(agent["interval"]),
            percent(agent["share_of_ceiling"]),
            percent_range(agent["share_interval"]),
            _milliseconds(agent["ms_per_game"]),
        ]
        for agent in summary["agents"]
    ]


def group_cells(summary: Summary) -> Cells:
    return [["group", "runs", "mean win rate", "95% interval"]] + [
        [
            each["name"],
            str(each["runs"]),
            percent(each["win_rate"]),
            percent_range(each["interval"]),
        ]
        for each in summary["groups"]
    ]


def standings(summary: Summary) -> list[Summary]:
    """The agents in order, with each group in the place of its runs."""
    group_of = {name: group for group in summary["groups"] for name in group["members"]}
    rows = [group_of.get(agent["name"], agent) for agent in summary["agents"]]
    return list({id(row): row for row in rows}.values())


def standing_cells(summary: Summary, exact: bool) -> Cells:
    """The table for a paper. `exact` gives plain fractions, for another program to read."""
    rows = [(row, [row["name"], str(row.get("runs", 1))]) for row in standings(summary)]
    if exact:
        return [["agent", "runs", "deals", "win_rate", "low", "high"]] + [
            [*first, *map(str, [summary["deals"], row["win_rate"], *row["interval"]])]
            for row, first in rows
        ]
    return [["agent", "runs", "win rate", "95% interval"]] + [
        [*first, percent(row["win_rate"]), percent_range(row["interval"])] for row, first in rows
    ]


def ending_cells(summary: Summary) -> Cells:
    kinds = ["resigned", "stuck", "capped"]
    return [["agent", *kinds]] + [
        [agent["name"], *(_count(agent[kind]) for kind in kinds)] for agent in summary["agents"]
    ]


def difference_cells(summary: Summary) -> Cells:
    head = ["first minus second", "points", "95% interval", "only first", "only second", "p"]
    return [head] + [
        [
            f"{pair['first']} - {pair['second']}",
            f"{100 * pair['difference']:+.1f}",
            " to ".join(f"{100 * end:+.1f}" for end in pair["interval"]),
            _count(pair["only_first"]),
            _count(pair["only_second"]),
            "< 0.001" if pair["p_value"] < 0.001 else f"{pair['p_value']:.3f}",
        ]
        for pair in summary["differences"]
    ]


def hindsight_cells(summary: Summary) -> Cells:
    """No rows follow the head unless losing moves were looked for."""
    cells = [["agent", "games", *LOSS_KINDS]]
    for agent in summary["agents"]:
        if lost := agent.get("hindsight"):
            counts = [lost["games"], *hindsight_counts(lost)]
            cells.append([agent["name"], *(f"{count:,}" for count in counts)])
    return cells


def hindsight_counts(lost: Summary) -> list[int]:
    """In the order of LOSS_KINDS."""
    return [*lost["lost_by_round"], lost["still_winnable"], lost["unsettled"]]


def study_cells(summary: Summary) -> Cells:
    deals, intervals = summary["deals"], summary["intervals"]
    cells = [["", "deals", "share", "95% interval"]]
    for key in ("solved", "impossible", "undecided", "no_opening_move"):
        count = summary[key]
        share, interval = percent(count / deals), percent_range(intervals[key])
        cells.append([key.replace("_", " "), f"{count:,}", share, interval])
    return cells


def aces_sentence(summary: Summary) -> str:
    interval = summary["intervals"]["aces_face_down"]
    spread = f" (95% interval {interval[0]:.3f} to {interval[1]:.3f})" if interval else ""
    return f"Aces face down at the start: {summary['aces_face_down']:.3f} a deal{spread}."


def comparison_text(summary: Summary) -> str:
    pairs = zip(comparison_cells(summary), ending_cells(summary), strict=True)
    parts = [heading(summary), format_table([row + endings[1:] for row, endings in pairs])]
    if summary["ceiling"] is not None:
        parts.append(ceiling_sentence(summary))
    if summary["groups"]:
        parts.append(f"{GROUPS}\n{format_table(group_cells(summary))}")
    if summary["differences"]:
        parts.append(f"{DIFFERENCES}\n{format_table(difference_cells(summary))}")
    if len(losses := hindsight_cells(summary)) > 1:
        parts.append(f"{HINDSIGHT}\n{format_table(losses)}")
    return "\n\n".join(parts)


def study_text(summary: Summary) -> str:
    sentences = f"{ceiling_sentence(summary).splitlines()[0]}\n{aces_sentence(summary)}"
    return "\n\n".join([heading(summary), format_table(study_cells(summary)), sentences])


def _count(value: int | None) -> str:
    return MISSING if value is None else f"{value:,}"


def _milliseconds(value: float | None) -> str:
    if not value:
        return MISSING
    return f"{value:,.{max(0, 1 - math.floor(math.log10(value)))}f}"
