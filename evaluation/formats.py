"""Cells as a table in text, Markdown, LaTeX or CSV. Names stay text in each."""

import csv
import io
import re

from tabulate import tabulate

from easthaven_env.internal import one_of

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
