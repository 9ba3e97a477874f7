"""Pools of deals by level, for curricula and for the browser table."""

import numpy as np

from easthaven_env.checks import one_of, whole_number
from easthaven_env.deals import Deal
from easthaven_env.game import Game
from easthaven_env.rules import Rules
from easthaven_env.solver import Verdict, solve

LEVELS = ("easy", "normal", "hard")
FIRST_NUMBER = 10**6  # above every deal that figures are published or tuned on
NUMBERS = 10**9 - FIRST_NUMBER
MAX_POOL = 10**7
QUICK_BUDGET = 2_000


def draw_deals(
    level: str, count: int, rules: Rules | str = "standard", seed: int | None = None
) -> list[int]:
    """Draw the numbers of `count` different deals, each a million or more.

    "easy" deals are proven winnable under `rules` by a short search. "hard" ones are those where
    that search finds no win, so many cannot be won at all. "normal" ones are any deals.
    A seed repeats a pool, but easy and hard pools may change when the solver does.
    """
    one_of(level, "level", LEVELS)
    count = whole_number(count, "the number of deals", most=MAX_POOL)
    rules = Rules.parse(rules)
    rng = np.random.default_rng(None if seed is None else whole_number(seed, "the seed"))
    pool: dict[int, None] = {}  # a set that keeps its order
    while len(pool) < count:
        number = FIRST_NUMBER + int(rng.integers(NUMBERS))
        if level == "normal" or _is_easy(number, rules) == (level == "easy"):
            pool[number] = None
    return list(pool)


def _is_easy(number: int, rules: Rules) -> bool:
    return solve(Game(Deal.numbered(number), rules), QUICK_BUDGET).verdict == Verdict.SOLVED
