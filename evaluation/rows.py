"""What is kept of one deal: a row of whole numbers. Its order and codes are a stored format."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from easthaven_agents.internal import Ending
from easthaven_env.solver import Verdict

Table = NDArray[np.int64]  # a row for each deal

# A verdict or an ending is stored as its place here.
VERDICTS = (Verdict.SOLVED, Verdict.IMPOSSIBLE, Verdict.UNDECIDED)
ENDINGS = (Ending.WON, Ending.RESIGNED, Ending.STUCK, Ending.CAPPED)

STOCK_ROUNDS = 5  # the largest losing round

NONE = -1  # for a number that was not measured or does not apply
STILL_WINNABLE = -2  # for a losing step: the game ended where it could still be won
UNSETTLED = -3  # for a losing step: the budget was too small to find it


class DealRow(NamedTuple):
    """A row starts with these, and goes on with one `GameRow` for each agent."""

    verdict: int
    positions: int
    no_opening_move: int
    aces_face_down: int


class GameRow(NamedTuple):
    ending: int
    steps: int
    cards_home: int = NONE
    losing_step: int = NONE
    losing_round: int = NONE
    microseconds: int = 0
