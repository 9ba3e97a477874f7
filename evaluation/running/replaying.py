"""Judging by behaviour whether results can be added to: some finished deals are done again."""

import numpy as np

from easthaven_agents.internal import ENDINGS, Ending
from easthaven_evaluation.executors.worker import Call
from easthaven_evaluation.running.sheet import SOLVER, Sheet

FEWEST_DEALS = 16  # for each part, however slow
SECONDS = 1.0  # for each part; ten times as long if an agent's file has changed


def find_change(sheet: Sheet, call: Call, files_changed: bool) -> str | None:
    """Who does otherwise than the sheet says, and on which deal; None if nobody does."""
    for part in range(sheet.parts):
        done = sheet.done[part].copy()
        batches = np.random.default_rng(0).permutation(sheet.batches_with(part, done))
        allowance = SECONDS * (10 if files_changed and part != SOLVER else 1)
        count, deals = 1, 0
        while len(batches) and (deals < FEWEST_DEALS or allowance > 0):
            places, batches = sheet.places_in(part, batches[:count]), batches[count:]
            found = call(*sheet.request(part, places, hindsight=False))
            was, now = (_gist(part, rows) for rows in (sheet.cells(part)[places], found.rows))
            if (differs := (was != now).any(axis=1) & done[places]).any():
                deal = sheet.plan.deals[places[differs.argmax()]]
                if part == SOLVER:
                    return f"the solver no longer does the same on deal {deal}"
                return f"agent {sheet.plan.job.names[part - 1]!r} plays deal {deal} differently now"
            deals, allowance = deals + len(places), allowance - found.seconds
            count = min(2 * count, 32)
    return None


def _gist(part: int, rows: np.ndarray) -> np.ndarray:
    """Times differ. So do two endings: the first release called a policy's dead end resigning."""
    if part == SOLVER:
        return rows
    return np.column_stack([rows[:, 0] == ENDINGS.index(Ending.WON), rows[:, 1:3]])
