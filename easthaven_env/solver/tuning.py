"""How a search spends its time, for each kind of rules. None of it can make a verdict false.

The weights and turns were tuned by CMA-ES and then by trial, with the efforts, on deals
10000..19999.
"""

import numpy as np

from easthaven_env.core.position import KINGS_ONLY, SINGLE_CARDS, Record

# Each triple is for rules like `standard`, like `kings` and like `single`.
# What each of these adds to a position's cost.
# A head is the deepest card of a run, and "over" means anywhere above, in the same column.
_WEIGHTS = {
    "not_home": (2, 1.7, 2.4),
    "face_down": (4, 3, 3),
    "column_in_use": (4, 0, 2.5),
    "breaks": (6, 6, 5),  # a card on a face-up card that it does not build on
    "head_over_lower": (6, 7.5, 2),
    "run_over_lower": (0, 0, 5.5),  # any other card of a run
    "stock_over_lower": (1, 3, 0.8),  # a card of the stock, once it is dealt
    "over_own_suit": (3, 3, 3),  # a card over a lower one of its suit
    "stock_over_own_suit": (2, 0, 0),
    "over_parents": (2, 4.3, 3),  # a head, or a card of the stock, over both that it builds on
    "over_next_home": (0.5, 0.4, 2.6),  # each move that uncovering a foundation's next card takes
    "crowding": (8, 5.6, 4),  # each doubling of a position's crowd
    "penalty": (4, 18, 12),  # each doubling of the rounds that a failed proof played
}
# An effort is the most rounds that one proof of a blockage may play.
_EFFORTS = {
    "first_effort": (10, 10, 10),
    "positions_per_effort": (200, 20, 100),  # storing this many positions adds a round
    "most_effort": (30, 1000, 10),
    "most_late_effort": (100, 100, 10),  # once the stock is gone, with take-backs
    "endgame_steps": (2000, 2000, 300),  # the most that a proof of core/endgame.py may take
    "proving_from": (2**62, 2000, 2**62),  # from this many positions on, proofs follow moves too
}
# By rounds left, from none: how many of all the turns its queue gets. None may be zero.
TURNS = 20
_SHARES = ((10, 2, 2, 2, 2, 2), (11, 2, 1, 2, 2, 2), (8, 3, 2, 3, 2, 2))

TUNING = np.dtype(
    [
        *((name, np.float64) for name in _WEIGHTS),
        *((name, np.int64) for name in _EFFORTS),
        ("turns", np.uint8, TURNS),  # whose each turn is
    ],
    align=True,
)


def _spread(shares: tuple[int, ...]) -> list[int]:
    due = [(turn / share, queue) for queue, share in enumerate(shares) for turn in range(share)]
    return [queue for _, queue in sorted(due)]


_TUNINGS = np.array(
    list(zip(*_WEIGHTS.values(), *_EFFORTS.values(), map(_spread, _SHARES), strict=True)), TUNING
)


def tuning_for(rules: int) -> Record:
    return _TUNINGS[2 if rules & SINGLE_CARDS else 1 if rules & KINGS_ONLY else 0]
