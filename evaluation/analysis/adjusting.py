"""A win rate with the luck taken out: a control variate, in the words of statistics."""

import numpy as np

from easthaven_agents import win_chances
from easthaven_env import Games, Rules
from easthaven_env.kernels import Array

FIRST_OTHER_DEAL = 10**12  # the average opening is taken from here on, where nobody plays
OPENINGS_A_GAME, FEWEST_OPENINGS, MOST_OPENINGS = 20, 2000, 200_000
PRIOR = 1.0  # the luck's weight starts at 1, as firmly as the squared luck of some eight games


def opening_luck(deals: list[int], rules: Rules) -> Array:
    """How much better than the average each deal's seven face-up cards look."""
    count = min(max(OPENINGS_A_GAME * len(deals), FEWEST_OPENINGS), MOST_OPENINGS)
    others = Games(range(FIRST_OTHER_DEAL, FIRST_OTHER_DEAL + count), rules)
    return win_chances(Games(deals, rules).views()) - win_chances(others.views()).mean()


def without_luck(won: Array, luck: Array) -> Array:
    """Each result, less as much of its luck as the player makes use of.

    A weak player wastes good cards, so the whole of the planner's luck would add noise. A game's
    weight is fitted to the other games alone, which leaves what is subtracted zero on average.
    """
    others_rate = (won.sum() - won) / max(len(won) - 1, 1)
    products = (luck @ won - luck * won) - others_rate * (luck.sum() - luck)
    weights = (products + PRIOR) / (luck @ luck - luck**2 + PRIOR)
    return won - np.clip(weights, 0, 2) * luck
