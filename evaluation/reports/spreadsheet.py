"""The per-deal CSV. It holds no times, so equal runs give equal bytes."""

import csv
import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from easthaven_env.internal import atomic_file
from easthaven_evaluation.formats import as_text
from easthaven_evaluation.results import AgentResults, Results, Study
from easthaven_evaluation.rows import NONE, STILL_WINNABLE, UNSETTLED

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
