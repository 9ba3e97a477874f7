"""Opening a run that `evaluate` or `study` stored."""

import csv
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from easthaven_env import InputError
from easthaven_evaluation import reports
from easthaven_evaluation.results import Results, Study
from easthaven_evaluation.runs.experiment import Experiment, ExternalGames
from easthaven_evaluation.runs.journal import JOURNAL, Journal, columns_of


def load_results(folder: str | os.PathLike[str]) -> Results | Study:
    """The results in a folder, from any release. An unfinished run gives its finished deals.

    Nothing is played or written, so the agents' files are not needed.
    """
    return _load(Path(folder))[0]


def report(folder: str | os.PathLike[str]) -> Results | Study:
    """Like `load_results`, but also writes the run's report again."""
    results, settings = _load(Path(folder))
    reports.write_report(Path(folder), results, settings)
    return results


def _load(folder: Path) -> tuple[Results | Study, dict[str, Any]]:
    journal = Journal(folder)
    if not journal.has_results:
        raise InputError(f"{folder} holds no run of compare or study: it has no {JOURNAL}")
    settings = journal.settings = journal.stored_settings()
    try:
        experiment = Experiment.from_settings(settings)
        agents = len(experiment.config.names)
        if agents and "guests" not in settings:
            experiment = replace(experiment, external=_external_in_report(folder, agents))
    except (ValueError, TypeError, LookupError) as error:
        raise InputError(f"{folder} is damaged, or holds no run of compare or study") from error

    rows = np.zeros((len(experiment.deals), columns_of(agents).stop), np.int64)
    finished = journal.read_into(rows)
    if not finished.any():
        raise InputError(f"the run in {folder} has not finished a deal yet")
    outcome = Results if agents or experiment.external else Study
    return outcome(experiment, rows, finished), settings


def _external_in_report(folder: Path, agents: int) -> list[ExternalGames]:
    """The first release kept a person's games in the report alone, and only their mean time."""
    try:
        rows = json.loads((folder / reports.SUMMARY).read_bytes())["agents"][agents:]
    except (OSError, ValueError, KeyError):  # the journal is whole without it
        return []
    external = []
    for place, row in enumerate(rows, agents):
        name, seconds = row["name"], row["ms_per_game"] / 1000
        with (folder / reports.CSV).open(encoding="utf-8-sig", newline="") as file:
            games = list(csv.DictReader(file))
        won, steps = ([int(game[f"{name} {key}"]) for game in games] for key in ("won", "steps"))
        external.append(ExternalGames(name, won, steps, [seconds] * len(won), place))
    return external
