"""What is kept of one deal: a row of whole numbers. Its order and codes are a stored format."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from easthaven_env.solver import Verdict

Values = Any  # a whole number, or one for each of several deals
Table = NDArray[np.int64]  # a row for each deal

# A verdict is stored as its place here, and an ending as its place in ENDINGS.
VERDICTS = (Verdict.SOLVED, Verdict.IMPOSSIBLE, Verdict.UNDECIDED)

STOCK_ROUNDS = 5  # the largest losing round

NONE = -1  # for a number that was not measured or does not apply
STILL_WINNABLE = -2  # for a losing step: the game ended where it could still be won
UNSETTLED = -3  # for a losing step: the budget was too small to find it


class DealRow(NamedTuple):
    """A row starts with these, and goes on with one `GameRow` for each agent."""

    verdict: Values
    positions: Values
    no_opening_move: Values
    aces_face_down: Values


class GameRow(NamedTuple):
    ending: Values
    steps: Values
    cards_home: Values = NONE
    losing_step: Values = NONE
    losing_round: Values = NONE
    microseconds: Values = 0


def as_table(values: DealRow | GameRow) -> Table:
    return np.stack(np.broadcast_arrays(*values), axis=1).astype(np.int64)
