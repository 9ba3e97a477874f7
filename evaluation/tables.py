"""Summaries as tables of text cells, for the terminal and the report. The first row is the head."""

import math
from collections.abc import Sequence
from typing import Any

from easthaven_evaluation.rows import STOCK_ROUNDS

Summary = dict[str, Any]
Cells = list[list[str]]

MISSING = "-"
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


def aligned(cells: Cells) -> str:
    """Names to the left and figures to the right. No name can break a line or move the cursor."""
    rows = [[printable(cell) for cell in row] for row in cells]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for name, *rest in rows
    )


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def heading(summary: Summary) -> str:
    count, numbers = summary["deals"], summary["deal_numbers"]
    deals = f"{count:,} deal{'s' * (count != 1)}"
    parts = [
        f"Rules {summary['rules']}",
        f"{deals} ({numbers})" if isinstance(numbers, str) else deals,
    ]
    if summary["budget"] is not None:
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
            f"{pair['only_first']:,}",
            f"{pair['only_second']:,}",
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
    parts = [heading(summary), aligned([row + endings[1:] for row, endings in pairs])]
    if summary["ceiling"] is not None:
        parts.append(ceiling_sentence(summary))
    if len(losses := hindsight_cells(summary)) > 1:
        parts.append(f"{HINDSIGHT}\n{aligned(losses)}")
    return "\n\n".join(parts)


def study_text(summary: Summary) -> str:
    sentences = f"{ceiling_sentence(summary).splitlines()[0]}\n{aces_sentence(summary)}"
    return "\n\n".join([heading(summary), aligned(study_cells(summary)), sentences])


def _count(value: int | None) -> str:
    return MISSING if value is None else f"{value:,}"


def _milliseconds(value: float | None) -> str:
    if not value:
        return MISSING
    return f"{value:,.{max(0, 1 - math.floor(math.log10(value)))}f}"
