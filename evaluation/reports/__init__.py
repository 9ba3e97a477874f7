"""What `--out` writes beside the journal: a CSV of deals, a JSON summary and an HTML page."""

import csv
import io
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from easthaven_env.internal import InputError, atomic_file, write_atomically
from easthaven_evaluation.results import AgentResults, Results, Study
from easthaven_evaluation.runs.journal import NONE, STILL_WINNABLE, UNSETTLED
from easthaven_evaluation.tables import Summary, as_text

FORMAT = 1  # of the summary and the CSV beside it
FILES = CSV, SUMMARY, PAGE = "results.csv", "summary.json", "report.html"


def write_all(folder: Path, results: Results | Study, settings: dict[str, Any]) -> None:
    """`settings` are the journal's, and say which code and files gave the results."""
    from easthaven_evaluation.reports.pages import render_page  # matplotlib is slow to import

    summary = {
        "format": FORMAT,
        **results.to_dict(),
        "rule_fields": asdict(results.rules),
        "versions": settings.get("versions", {}),
        "code_sha256": settings.get("code", ""),
        "agent_files": settings.get("files", []),
    }
    write_csv(folder / CSV, results)
    write_atomically(folder / SUMMARY, json.dumps(summary, indent=2) + "\n")
    write_atomically(folder / PAGE, render_page(results, summary, settings.get("curves", {})))


# A heading, a value for each deal, and how a value is written.
Column = tuple[str, Any, Callable[[Any], object]]

_NOT_A_NUMBER = {NONE: "", STILL_WINNABLE: "still winnable", UNSETTLED: "unsettled"}


def write_csv(path: Path, results: Results | Study) -> None:
    columns = list(_columns(results))
    headings = [as_text(heading) for heading, _, _ in columns]
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    encoding = "utf-8" if "".join(headings).isascii() else "utf-8-sig"
    with atomic_file(path) as file:
        text = io.TextIOWrapper(file, encoding, newline="")
        csv.writer(text).writerow(headings)
        cells = (map(spell, values) for _, values, spell in columns)
        csv.writer(text).writerows(zip(*cells, strict=True))
        text.detach()


def _columns(results: Results | Study) -> Iterator[Column]:
    yield "deal", results.deals, int
    if results.budget is not None:
        yield "verdict", results.verdicts, str
        yield "positions", results.positions, int
    if isinstance(results, Study):
        yield "no_opening_move", results.no_opening_move, int
        yield "aces_face_down", results.aces_face_down, int
        return
    names = [agent.name for agent in results.agents]
    for index, agent in enumerate(results.agents):
        repeats = names[:index].count(agent.name)
        name = f"{agent.name} #{repeats + 1}" if repeats else agent.name
        for field, values, spell in _agent_columns(agent):
            yield f"{name} {field}", values, spell


def _agent_columns(agent: AgentResults) -> Iterator[Column]:
    yield "won", agent.won, int
    yield "ending", agent.endings, str
    yield "steps", agent.steps, _number
    yield "cards_home", agent.cards_home, _number
    if agent.hindsight:
        yield "losing_step", agent.losing_steps, _number
        yield "losing_round", agent.losing_rounds, _number


def _number(value: np.int64) -> int | str:
    return _NOT_A_NUMBER.get(int(value), int(value))


FIGURES = "analysis.json"


class Place(NamedTuple):
    page: Path
    figures: Path | None


def place_of(out: str | os.PathLike[str]) -> Place:
    path = Path(out)
    return (
        Place(path, None) if path.suffix.lower() == ".html" else Place(path / PAGE, path / FIGURES)
    )


def prepare_place(out: str | os.PathLike[str], subject: Summary) -> Place:
    """Checked before the games, which take a while."""
    if not os.fspath(out):  # as from an unset shell variable; Path takes it for the working folder
        raise InputError("the folder's name is empty")
    page, figures = place = place_of(out)
    if page.is_dir():
        raise InputError(f"{page} is a folder")
    if figures is not None and page.exists() and not figures.exists():
        raise InputError(f"{out} holds another report; choose a new --out")
    page.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(page.parent, os.W_OK):
        raise InputError(f"cannot write in {page.parent}")
    return place


def write_analysis(place: Place, summary: Summary) -> None:
    from easthaven_evaluation.reports.pages import render_analysis  # it is slow to import

    if place.figures is not None:
        write_atomically(place.figures, json.dumps({"format": FORMAT} | summary, indent=2) + "\n")
    write_atomically(place.page, render_analysis(summary))
