"""What `analyse --out` writes: an HTML page and, in a folder, the figures beside it."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from easthaven_env.internal import InputError, write_atomically
from easthaven_evaluation.reports import PAGE
from easthaven_evaluation.tables import Summary

FORMAT = 1
FIGURES = "analysis.json"


class Place(NamedTuple):
    page: Path
    figures: Path | None


def place_of(out: str | os.PathLike[str]) -> Place:
    path = Path(out)
    return (
        Place(path, None) if path.suffix.lower() == ".html" else Place(path / PAGE, path / FIGURES)
    )


def prepare_place(out: str | os.PathLike[str]) -> Place:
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
    from easthaven_evaluation.reports.analysis_page import render_analysis  # it is slow to import

    if place.figures is not None:
        write_atomically(place.figures, json.dumps({"format": FORMAT} | summary, indent=2) + "\n")
    write_atomically(place.page, render_analysis(summary))
