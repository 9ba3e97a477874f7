"""Summaries as tables of cells, and those as text, Markdown, LaTeX, CSV or HTML.

Users' names stay plain text in each.
"""

import base64
import csv
import html
import io
import math
import re
from collections.abc import Container, Sequence
from typing import Any

from tabulate import tabulate

from easthaven_env import View
from easthaven_env.checks import one_of
from easthaven_env.drawing import draw_png
from easthaven_env.kernels import ROUNDS

Cells = list[list[str]]  # the first row is the head, and the first column has the names
Sections = list[tuple[str, Cells]]  # each is some words, then a table; either may be empty
Summary = dict[str, Any]

FORMATS = ("text", "markdown", "latex", "csv")
MISSING = "-"
MARK = " *"  # after the name of an agent with second chances
ROUND_NAMES = ["opening", *(f"round {dealt + 1}" for dealt in range(ROUNDS))]
LOSS_KINDS = [*ROUND_NAMES, "still winnable", "unsettled"]
CHANCES = {  # each key of a row's second chances, and its heading
    "undos": "undos allowed",
    "restarts": "restarts allowed",
    "memory": "memory",
    "undos_used": "undos a game",
    "restarts_used": "restarts a game",
}


class Tabled:
    """Its sections are printed as text, and shown in a notebook as HTML."""

    def _sections(self) -> Sections:
        raise NotImplementedError

    def __str__(self) -> str:
        return sections_text(self._sections())

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return sections_html(self._sections())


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


def csv_file(cells: Cells) -> str:
    """Excel takes a file for UTF-8 only if it starts with a byte-order mark."""
    text = format_table(cells, "csv") + "\n"
    return text if text.isascii() else f"\ufeff{text}"


def sections_text(sections: Sections) -> str:
    parts = (filter(None, [words, cells and format_table(cells)]) for words, cells in sections)
    return "\n\n".join("\n".join(map(str, part)) for part in parts)


def sections_html(sections: Sections) -> str:
    """For a notebook. The classes keep it from reading a name's dollar signs as mathematics."""
    parts = []
    for words, cells in sections:
        parts += [f"<p>{html.escape(line)}</p>" for line in words.splitlines()]
        if cells:
            head, *rows = [[printable(cell) for cell in row] for row in cells]
            parts.append(tabulate(rows, head, "html", disable_numparse=True, stralign="right"))
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def board_html(view: View, marked: Container[int] = ()) -> str:
    source = data_url("png", draw_png(view, marked))
    return f'<img class="board" width="480" alt="{html.escape(str(view))}" src="{source}">'


def data_url(kind: str, picture: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


def printable(text: str) -> str:
    """So that no name can break a line or move the cursor."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def as_text(name: str) -> str:
    """No spreadsheet runs it as a formula, not even one that splits lines at semicolons."""
    parts = printable(name).split(";")
    return ";".join(f"'{part}" if part.lstrip(' "')[:1] in [*"=+-@"] else part for part in parts)


def percent(rate: float | None) -> str:
    return MISSING if rate is None else f"{100 * rate:.1f}%"


def percent_range(interval: Sequence[float] | None) -> str:
    return MISSING if interval is None else f"{100 * interval[0]:.1f} to {100 * interval[1]:.1f}"


def rate_cells(row: Summary, prefix: str = "") -> list[str]:
    return [percent(row[f"{prefix}win_rate"]), percent_range(row[f"{prefix}interval"])]


def points_cells(pair: Summary, prefix: str = "") -> list[str]:
    if (difference := pair[f"{prefix}difference"]) is None:
        return [MISSING] * 2
    points, low, high = (f"{100 * x:+z.1f}" for x in (difference, *pair[f"{prefix}interval"]))
    return [points, f"{low} to {high}"]


def heading(summary: Summary) -> str:
    count, numbers = summary["deals"], summary["deal_numbers"]
    deals = f"{count:,} deal{'s' * (count != 1)}"
    if "planned_deals" in summary:
        deals = f"unfinished: {count:,} of {summary['planned_deals']:,} deals"
    elif isinstance(numbers, str):
        deals += f" ({numbers})"
    parts = [f"Rules {summary['rules']}", deals]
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


def marked(summary: Summary) -> Summary:
    """A comparison's summary, with MARK after each name whose games had second chances."""
    rows = summary["agents"] + summary["groups"]
    names = {row["name"]: row["name"] + MARK * bool(row["second_chances"]) for row in rows}
    return summary | {
        "agents": [agent | {"name": names[agent["name"]]} for agent in summary["agents"]],
        "groups": [
            group | {"name": names[group["name"]], "members": [*map(names.get, group["members"])]}
            for group in summary["groups"]
        ],
        "differences": [
            pair | {side: names[pair[side]] for side in ("first", "second")}
            for pair in summary["differences"]
        ],
    }


def comparison_cells(summary: Summary) -> Cells:
    head = ["agent", "wins", "win rate", "95% interval", "of ceiling", "95% interval", "ms/game"]
    return [head] + [
        [
            agent["name"],
            f"{agent['wins']:,}",
            *rate_cells(agent),
            percent(agent["share_of_ceiling"]),
            percent_range(agent["share_interval"]),
            _milliseconds(agent["ms_per_game"]),
        ]
        for agent in summary["agents"]
    ]


def group_cells(summary: Summary) -> Cells:
    return [["group", "runs", "mean win rate", "95% interval"]] + [
        [each["name"], str(each["runs"]), *rate_cells(each)] for each in summary["groups"]
    ]


def standings(summary: Summary) -> list[Summary]:
    """The agents in order, with each group in the place of its runs."""
    group_of = {name: group for group in summary["groups"] for name in group["members"]}
    rows = [group_of.get(agent["name"], agent) for agent in summary["agents"]]
    return list({id(row): row for row in rows}.values())


def standing_cells(summary: Summary, exact: bool) -> Cells:
    """The table for a paper. `exact` gives plain fractions, for another program to read."""
    rows = standings(summary)
    has_chances = any(row["second_chances"] for row in rows)
    prefixes = ["", "adjusted_"] if "adjusted_interval" in rows[0] else [""]
    head = ["win rate", "95% interval", "without luck", "95% interval"][: 2 * len(prefixes)]
    if exact:
        head = ["deals", *(p + key for p in prefixes for key in ("win_rate", "low", "high"))]
    cells = [["agent", "runs", *head, *list(CHANCES if exact else CHANCES.values()) * has_chances]]
    for row in rows:
        line = [row["name"], str(row.get("runs", 1)), *[str(summary["deals"])] * exact]
        for prefix in prefixes:
            line += _fractions(row, prefix) if exact else rate_cells(row, prefix)
        cells.append(line + _chances(row, exact) * has_chances)
    return cells


def _fractions(row: Summary, prefix: str) -> list[str]:
    rate, interval = row[f"{prefix}win_rate"], row[f"{prefix}interval"]
    return [""] * 3 if rate is None else [*map(str, [rate, *interval])]


def chance_cells(summary: Summary) -> Cells:
    rows = [row for row in summary["agents"] + summary["groups"] if row["second_chances"]]
    return [["agent", *CHANCES.values()], *([row["name"], *_chances(row)] for row in rows)]


def _chances(row: Summary, exact: bool = False) -> list[str]:
    if not (chances := row["second_chances"]):
        return ["" if exact else MISSING] * len(CHANCES)
    style = {"undos_used": ".2f", "restarts_used": ".2f", "memory": "g"}
    return [format(chances[key], "" if exact else style.get(key, ",")) for key in CHANCES]


def adjusted_cells(summary: Summary) -> Cells:
    """No rows follow the head unless the luck was taken out."""
    rows = [row for row in summary["agents"] + summary["groups"] if "adjusted_interval" in row]
    cells = ([row["name"], *rate_cells(row, "adjusted_")] for row in rows)
    return [["agent", "win rate", "95% interval"], *cells]


def adjusted_difference_cells(summary: Summary) -> Cells:
    return [["first minus second", "points", "95% interval"]] + [
        [f"{pair['first']} - {pair['second']}", *points_cells(pair, "adjusted_")]
        for pair in summary["differences"]
        if "adjusted_interval" in pair
    ]


def adjusted_sentence(summary: Summary) -> str:
    words = "With the luck taken out, which holds for deals that were not picked by their cards"
    if any(agent.get("adjusted_interval", ()) is None for agent in summary["agents"]):
        words += ".\nGames played elsewhere get no figure, because their moves are not known"
    return words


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
            *points_cells(pair),
            _count(pair["only_first"]),
            _count(pair["only_second"]),
            "< 0.001" if pair["p_value"] < 0.001 else f"{pair['p_value']:.3f}",
        ]
        for pair in summary["differences"]
    ]


def hindsight_cells(summary: Summary) -> Cells:
    """No rows follow the head unless losing moves were looked for."""
    return [["agent", "games", *LOSS_KINDS]] + [
        [agent["name"], *map(_count, [lost["games"], *hindsight_counts(lost)])]
        for agent in summary["agents"]
        if (lost := agent.get("hindsight"))
    ]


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


def comparison_sections(summary: Summary) -> Sections:
    summary = marked(summary)
    pairs = zip(comparison_cells(summary), ending_cells(summary), strict=True)
    sections = [(heading(summary), []), ("", [row + endings[1:] for row, endings in pairs])]
    if (chances := chance_cells(summary))[1:]:
        sections.append(("* With second chances, so these are no figures of one attempt:", chances))
    if summary["ceiling"] is not None:
        sections.append((ceiling_sentence(summary), []))
    others = {
        "Groups, whose intervals also cover the spread between their runs:": group_cells,
        "Paired differences, on the same deals:": difference_cells,
        f"{adjusted_sentence(summary)}:": adjusted_cells,
        "Paired differences, with the luck taken out:": adjusted_difference_cells,
        "In hindsight, the stock round in which a winnable game was lost:": hindsight_cells,
    }
    return sections + [(words, of(summary)) for words, of in others.items() if of(summary)[1:]]


def study_sections(summary: Summary) -> Sections:
    sentences = f"{ceiling_sentence(summary).splitlines()[0]}\n{aces_sentence(summary)}"
    return [(heading(summary), []), ("", study_cells(summary)), (sentences, [])]


def _count(value: int | None) -> str:
    return MISSING if value is None else f"{value:,}"


def _milliseconds(value: float | None) -> str:
    if not value:
        return MISSING
    return f"{value:,.{max(0, 1 - math.floor(math.log10(value)))}f}"
