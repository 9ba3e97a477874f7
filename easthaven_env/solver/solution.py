"""`solve` and its three verdicts."""

from dataclasses import dataclass
from enum import StrEnum

from easthaven_env.checks import InputError, whole_number
from easthaven_env.deals import deal_array
from easthaven_env.game import Game, position_of
from easthaven_env.memory import available_memory
from easthaven_env.solver.search import EXHAUSTED, WON, Search
from easthaven_env.solver.store import BYTES_PER_POSITION, MAX_POSITIONS

DEFAULT_BUDGET = 100_000


class Verdict(StrEnum):
    """What the solver says of a game. Each equals its name in lower case.

    Attributes:
        SOLVED: with a line that replays to a win.
        IMPOSSIBLE: a proof: no line wins.
        UNDECIDED: the budget ran out first.
    """

    SOLVED = "solved"
    IMPOSSIBLE = "impossible"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Solution:
    """What `solve` found.

    Attributes:
        verdict: solved, impossible or undecided.
        actions: every action of the win, from the position given; empty unless solved.
        positions: how many positions were stored, which is never more than the budget.
    """

    verdict: Verdict
    actions: list[int]
    positions: int


def solve(game: Game, budget: int = DEFAULT_BUDGET) -> Solution:
    """Decide whether `game` can be won from where it stands, with all its cards in sight.

    At most `budget` positions are stored. The game is left as it was, equal calls give equal
    results, threads may solve side by side, and Ctrl-C stops a search within moments.
    """
    if not isinstance(game, Game):
        raise TypeError(f"solve takes a Game, such as Game(deal), not {type(game).__name__}")
    search = Search(position_of(game.view()), deal_array(game.deal), check_budget(budget))
    status = search.run()
    if status == WON:
        return Solution(Verdict.SOLVED, search.winning_line(), search.positions)
    verdict = Verdict.IMPOSSIBLE if status == EXHAUSTED else Verdict.UNDECIDED
    return Solution(verdict, [], search.positions)


def check_budget(budget: int, workers: int = 1) -> int:
    """Return the budget, or raise ValueError unless `workers` such searches fit in memory."""
    budget = whole_number(budget, "the budget", least=1)
    positions = budget * whole_number(workers, "the number of workers", least=1)
    if positions > DEFAULT_BUDGET:  # asking the system takes as long as an easy search
        available = available_memory(workers)
        if positions * BYTES_PER_POSITION > available:
            each = "" if workers == 1 else f" for each of {workers} workers"
            raise InputError(
                f"the budget is past the memory available: {available / 1e9:.1f} GB hold at most "
                f"{available // (BYTES_PER_POSITION * workers):,} positions{each}"
            )
    return whole_number(budget, "the budget", least=1, most=MAX_POSITIONS)
