"""What `--out` writes: an HTML page, a JSON summary and, for a run, a CSV of its deals."""

import csv
import html
import io
import json
import os
import re
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from easthaven_env import InputError
from easthaven_env.files import atomic_file, write_together
from easthaven_evaluation.results import Results, Study
from easthaven_evaluation.runs.experiment import described_deals
from easthaven_evaluation.runs.journal import FIRST_FORMAT, JOURNAL, NONE, STILL_WINNABLE, UNSETTLED
from easthaven_evaluation.tables import Summary, as_text, csv_file

FORMAT = 1  # of an analysis's figures; a run's summary and CSV have their journal's
FILES = CSV, SUMMARY, PAGE = "results.csv", "summary.json", "report.html"
FIGURES, GAMES = "analysis.json", "analysis.csv"

_NOT_A_NUMBER: dict[Any, str] = {NONE: "", STILL_WINNABLE: "still winnable", UNSETTLED: "unsettled"}
_GAMES_KEYS = ("agent", "rules", "seed", "deal_numbers", "wins", "decisions")


def out_path(out: str | os.PathLike[str]) -> Path:
    if not os.fspath(out):  # as from an unset shell variable; Path takes it for the working folder
        raise InputError("the folder's name is empty")
    return Path(out)


def write_report(folder: Path, results: Results | Study, settings: dict[str, Any]) -> None:
    """`settings` are the journal's, and say which code and files gave the results."""
    from easthaven_evaluation.reports.pages import render_page  # matplotlib is slow to import

    summary = {
        "format": settings.get("format", FIRST_FORMAT),
        **results.to_dict(),
        "rule_fields": asdict(results.rules),
        "versions": settings.get("versions", {}),
        "code_sha256": settings.get("code", ""),
        "agent_files": settings.get("files", []),
    }
    _write_csv(folder / CSV, results)
    page = render_page(results, summary, settings.get("curves", {}))
    files = {folder / SUMMARY: json.dumps(summary, indent=2) + "\n", folder / PAGE: page}
    write_together(files, skip_if_open=True)


def _write_csv(path: Path, results: Results | Study) -> None:
    """It holds no times, so equal runs give equal bytes."""
    names, columns = zip(*results._columns(), strict=True)
    headings = [*map(as_text, names)]
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    encoding = "utf-8" if "".join(headings).isascii() else "utf-8-sig"
    with atomic_file(path, skip_if_open=True) as file:
        text = io.TextIOWrapper(file, encoding, newline="")
        csv.writer(text).writerow(headings)
        csv.writer(text).writerows(map(_cell, row) for row in zip(*columns, strict=True))
        text.detach()


def _cell(value: Any) -> Any:
    if isinstance(value, np.integer):
        return _NOT_A_NUMBER.get(value, value)
    return int(value) if isinstance(value, np.bool_) else value


def page_of(out: str | os.PathLike[str]) -> Path:
    """An analysis goes into a folder, as a page with its figures beside it, or into a page."""
    path = out_path(out)
    return path if path.suffix.lower() == ".html" else path / PAGE


def prepare_analysis(out: Path, subject: Summary) -> None:
    """Checked before the games, which take a while. `subject` says whose and which they are."""
    if (page := page_of(out)).is_dir():
        raise InputError(f"{page} is a folder")
    _check_replaceable(out, subject)
    page.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(page.parent, os.W_OK):
        raise InputError(f"cannot write in {page.parent}")


def write_analysis(out: Path, summary: Summary, columns: dict[str, Any]) -> None:
    """`columns` have an entry for each game."""
    from easthaven_evaluation.reports.pages import render_analysis  # it is slow to import

    games = {key: summary[key] for key in _GAMES_KEYS if key in summary}
    files = {page_of(out): render_analysis(summary, json.dumps(games))}
    if page_of(out) != out:
        files[out / FIGURES] = json.dumps({"format": FORMAT} | summary, indent=2) + "\n"
        cells = [[*map(_game_cell, row)] for row in zip(*columns.values(), strict=True)]
        files[out / GAMES] = csv_file([[*columns], *cells])
    _check_replaceable(out, summary)
    write_together(files)


def _game_cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:.4f}"
    return str(_cell(value))


def _check_replaceable(out: Path, new: Summary) -> None:
    """An analysis replaces only one of the same games, or of some of them."""
    is_page = page_of(out) == out
    taken = [out] if is_page else [out / name for name in (PAGE, FIGURES, GAMES, JOURNAL)]
    if not any(path.exists() for path in taken):
        return
    refusal = f"{out} holds another report"
    with suppress(OSError, ValueError, LookupError, TypeError):
        text = (out if is_page else out / FIGURES).read_text(encoding="utf-8")
        mark = re.search('name="games" content="([^"]*)"', text) if is_page else None
        old = json.loads(html.unescape(mark[1]) if mark else text)
        deals, new_deals = ({*described_deals(each["deal_numbers"])} for each in (old, new))
        # On the same deals, other results mean another agent that goes by the same name.
        keys = ["agent", "rules", "seed", *["wins", "decisions"] * (deals == new_deals)]
        if deals <= new_deals and all(new.get(key, old[key]) == old[key] for key in keys):
            return
        refusal += f", of other games by {old['agent']!r}"
    raise InputError(f"{refusal}; choose a new --out")
