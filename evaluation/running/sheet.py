"""A run's table as it fills. The solver and each agent fill a *part* of every row, apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from easthaven_env.kernels import Array
from easthaven_evaluation.plan import Plan
from easthaven_evaluation.rows import DealRow, GameRow

SOLVER = 0  # agent `i` fills part `i + 1`


class Sheet:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.parts = plan, 1 + len(plan.job.names)
        self.table = np.zeros((len(plan.deals), plan.row_width), np.int64)
        self.done = np.zeros((self.parts, len(plan.deals)), np.bool_)
        self.batch_sizes = [1] * self.parts

    def cells(self, part: int) -> Array:
        stop = len(DealRow._fields) + part * len(GameRow._fields)
        return self.table[:, 0 if part == SOLVER else stop - len(GameRow._fields) : stop]

    def batches_with(self, part: int, wanted: Array) -> Array:
        """The numbers of the part's batches that hold a wanted deal.

        A batch is always the same deals, because a game may depend on its neighbours: through a
        shared generator, or in how a network rounds.
        """
        return np.unique(np.flatnonzero(wanted) // self.batch_sizes[part])

    def places_in(self, part: int, batches: Array) -> Array:
        size, deals = self.batch_sizes[part], len(self.plan.deals)
        places = (np.sort(batches)[:, None] * size + np.arange(min(size, deals))).ravel()
        return places[places < deals]

    def request(self, part: int, places: Array, hindsight: bool) -> Sequence[Any]:
        """The call of a `Referee` that fills these cells."""
        numbers = [self.plan.deals[place] for place in places.tolist()]
        return ("solve", numbers) if part == SOLVER else ("measure", part - 1, numbers, hindsight)
