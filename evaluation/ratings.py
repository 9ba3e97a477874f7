"""`rate` and `find_deals`: how hard a deal is, by how often a mix of fair players wins it."""

import reprlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from easthaven_agents import SlippingAgent, play_out
from easthaven_agents.planner import PlannerAgent
from easthaven_agents.wavering import WaveringAgent
from easthaven_env import Game, Games, InputError, Rules, Verdict, draw_deals, solve
from easthaven_env.checks import one_of, real_number, whole_number
from easthaven_env.deals import as_deal
from easthaven_env.kernels import reseed
from easthaven_env.solver import check_budget
from easthaven_evaluation import tables
from easthaven_evaluation.parallel import in_order, open_executors, progress_bar
from easthaven_evaluation.parallel.executors import MOST_WORKERS
from easthaven_evaluation.runs.experiment import Deals, Label, checked_deals
from easthaven_evaluation.statistics import Interval, mixed_interval


class Member(NamedTuple):
    """A player of the mix."""

    share: float
    games: int  # of each deal
    make: Callable[[Rules], Any]


# The cheaper one comes first, so that `find_deals` can drop most deals after its games.
MIX = (
    Member(0.75, 64, lambda _: WaveringAgent(temperature=15)),
    Member(0.25, 6, lambda rules: SlippingAgent(PlannerAgent(rules, effort=120), slip=0.03)),
)
# Of winnable deals. No chance of the mix falls on an inner bound.
GRADES = {
    "gentle": (0.7, 1.0),
    "moderate": (0.3, 0.7),
    "tough": (0.05, 0.3),
    "fiendish": (0.0, 0.05),
}
ANY_CHANCE = 0.0, 1.0
BUDGET = 100_000
MOST_TO_FIND = 10_000
FIRST_TRIES, TRIES_A_FIND = 400, 100  # a search has so many deals, and so many more for each find
DEALS_A_TASK = 16
DEALS_A_WORKER = 64  # fewer are rated before a worker has started
_WARM_UP_DEAL = 10_000
_SHARES, _GAMES = np.array([(member.share, member.games) for member in MIX]).T


class Rating(NamedTuple):
    deal: Label
    verdict: str
    chance: float
    interval: Interval
    grade: str


class Ratings(tables.Tabled):
    """What `rate` found. `print` it for a table.

    Attributes:
        deals: numbers, or labels such as "pysol:7". Each array has a row for each.
        verdicts: "solved", "impossible" or "undecided". A player's win also solves a deal.
        chances: how often the mix of players wins the deal, from 0 to 1.
        intervals: the lower and upper ends of each chance's 95% interval.
        grades: "gentle", "moderate", "tough" or "fiendish" if it is solved, and else the verdict.
    """

    def __init__(self, ratings: Sequence[Rating], rules: Rules, budget: int) -> None:
        self._ratings, self.rules, self.budget = ratings, rules, budget
        deals, *columns = zip(*ratings, strict=True)
        self.deals: list[Label] = list(deals)
        self.verdicts, self.chances, self.intervals, self.grades = map(np.array, columns)

    def __len__(self) -> int:
        return len(self._ratings)

    def to_dict(self) -> dict[str, Any]:
        """What `easthaven rate --json` prints."""
        deals = [each._asdict() | {"interval": [*each.interval]} for each in self._ratings]
        return {"rules": str(self.rules), "budget": self.budget, "deals": deals}

    def to_frame(self) -> Any:
        """A pandas frame with a row for each deal. pandas is not installed with Easthaven."""
        import pandas

        head, *rows = self._flat_rows()
        return pandas.DataFrame(rows, columns=head)

    def table(self, format: str = "text") -> str:
        """As "text", "markdown", "latex" or "csv". The last has plain fractions."""
        exact = [[*map(str, row)] for row in self._flat_rows()] if format == "csv" else None
        return tables.format_table(exact or self._cells(), format)

    def _flat_rows(self) -> list[list[Any]]:
        return [["deal", "verdict", "chance", "low", "high", "grade"]] + [
            [deal, verdict, chance, *interval, grade]
            for deal, verdict, chance, interval, grade in self._ratings
        ]

    def _cells(self) -> tables.Cells:
        return [["deal", "verdict", "chance", "95% interval", "grade"]] + [
            [str(deal), verdict, tables.percent(chance), tables.percent_range(interval), grade]
            for deal, verdict, chance, interval, grade in self._ratings
        ]

    def _sections(self) -> tables.Sections:
        settings = self.to_dict() | {"deals": len(self), "deal_numbers": None}
        bounds = ", ".join(f"{grade} from {least:.0%}" for grade, (least, _) in GRADES.items())
        words = (
            "The chance is how often a mix of fair players wins at the first attempt.\n"
            f"A winnable deal is {bounds}."
        )
        return [(tables.heading(settings), []), ("", self._cells()), (words, [])]


def rate(
    deals: Deals,
    rules: Rules | str = "standard",
    budget: int = BUDGET,
    workers: int = 1,
    *,
    progress: bool = False,
) -> Ratings:
    """Give each deal its verdict, the chance that a fair player wins it, and a grade.

    The player is drawn from a mix: three times in four it is the heuristic with a wavering
    judgement, and else a quick planner that slips. A rating follows from the deal's cards and the
    rules alone. The arguments are those of `evaluate`.
    """
    labels, rules, ratings = checked_deals(deals), Rules.parse(rules), list[Rating]()
    with (
        _rating(labels, ANY_CHANCE, rules, budget, workers, len(labels)) as rated,
        progress_bar(len(labels), 0, progress) as bar,
    ):
        for rating in filter(None, rated):
            ratings.append(rating)
            bar.update()
    return Ratings(ratings, rules, int(budget))


def find_deals(
    count: int,
    chance: Interval | str = GRADES["moderate"],
    rules: Rules | str = "standard",
    seed: int | None = 0,
    *,
    budget: int = BUDGET,
    workers: int = 1,
    progress: bool = False,
) -> list[int]:
    """The numbers of `count` different deals, each a million or more and proven winnable.

    Args:
        chance: the least and the most that `rate` may give them, or a grade.
        seed: the same one gives the same deals, and a greater count only adds to them. None gives
            new ones.

    Raises:
        ValueError: for a bad argument, or if fewer than about 1 deal in 100 lies in the band.
    """
    found = find_ratings(count, chance, rules, seed, budget, workers, progress)
    return [*map(int, found.deals)]


def find_ratings(
    count: int,
    chance: Interval | str,
    rules: Rules | str,
    seed: int | None,
    budget: int,
    workers: int,
    progress: bool,
) -> Ratings:
    """`find_deals`, with the deals' ratings."""
    count = whole_number(count, "the number of deals to find", 1, MOST_TO_FIND)
    band, rules, found = _checked_band(chance), Rules.parse(rules), list[Rating]()
    candidates = draw_deals("normal", FIRST_TRIES + TRIES_A_FIND * count, rules, seed)
    with (
        _rating(candidates, band, rules, budget, workers, 4 * count) as rated,
        progress_bar(count, 0, progress) as bar,
    ):
        for tried, rating in enumerate(rated, 1):
            if rating is not None and rating.verdict == Verdict.SOLVED:
                found.append(rating)
                bar.update()
            if len(found) == count:
                return Ratings(found, rules, int(budget))
            if tried >= FIRST_TRIES + TRIES_A_FIND * len(found):
                break
    raise InputError(
        f"the band is all but empty: {len(found):,} of {tried:,} deals were winnable with a chance "
        f"from {band[0]:g} to {band[1]:g} under the rules {rules}; widen it"
    )


def _checked_band(chance: Any) -> Interval:
    if isinstance(chance, str):
        return GRADES[one_of(chance, "grade", GRADES)]
    if np.shape(np.array(chance, object)) != (2,):
        raise TypeError(
            f"chance must be a pair such as (0.3, 0.7) or a grade, not {reprlib.repr(chance)}"
        )
    low, high = (real_number(end, "a chance", 0, 1) for end in chance)
    if low > high:
        raise InputError(f"the band of chances {low:g} to {high:g} is reversed")
    return low, high


@contextmanager
def _rating(
    deals: Sequence[Label], band: Interval, rules: Rules, budget: int, workers: int, likely: int
) -> Iterator[Iterator[Rating | None]]:
    """`Rater.rate` of each deal in order, as it is asked for. About `likely` of them will be."""
    workers = min(whole_number(workers, "workers", 1, MOST_WORKERS), 1 + likely // DEALS_A_WORKER)
    make_rater = partial(Rater, rules, check_budget(budget, workers))
    if workers > 1:  # what is not compiled yet is compiled here, once for them all
        Rater(rules, 1).rate([_WARM_UP_DEAL], ANY_CHANCE)
    tasks = ((deals[at : at + DEALS_A_TASK], band) for at in range(0, len(deals), DEALS_A_TASK))
    with open_executors(make_rater, workers) as executors:
        yield chain.from_iterable(in_order(executors, "rate", tasks))


class Rater:
    """A worker's state. Only its solver is given a deal; its players are shown views."""

    def __init__(self, rules: Rules, budget: int) -> None:
        self._rules, self._budget = rules, budget
        self._players = [member.make(rules) for member in MIX]

    def rate(self, labels: Sequence[Label], band: Interval) -> list[Rating | None]:
        """None for a deal outside the band. Its games stop once they cannot bring it back."""
        deals = [*map(as_deal, labels)]
        verdicts = [solve(Game(deal, self._rules), self._budget).verdict for deal in deals]
        openings, wins = Games(deals, self._rules), np.zeros((len(deals), len(MIX)), np.int64)
        is_open, in_band = np.array(verdicts) != Verdict.IMPOSSIBLE, np.ones(len(deals), np.bool_)
        for at, player in enumerate(self._players):
            if len(rows := np.flatnonzero(is_open & in_band)):
                wins[rows, at] = _count_wins(player, openings[rows], MIX[at].games)
            chances = (_SHARES * wins / _GAMES).sum(axis=1)
            in_band &= (chances <= band[1]) & (chances + _SHARES[at + 1 :].sum() >= band[0])
        ratings = map(_rating_of, labels, verdicts, chances, wins)
        return [each if is_in else None for each, is_in in zip(ratings, in_band, strict=True)]


def _count_wins(player: Any, openings: Games, games: int) -> np.ndarray:
    """A game's seed follows from its face-up cards and its turn, and from no other deal."""
    copies = [openings[[row] * games] for row in range(len(openings))]
    for each, seed in zip(copies, openings.views().seeds.tolist(), strict=True):
        reseed(each, seed)
    with warnings.catch_warnings():  # the nearest shipped weights are part of the mix
        warnings.filterwarnings("ignore", ".* was trained for the rules ")
        return play_out(player, Games.of(copies)).reshape(-1, games).sum(axis=1)


def _rating_of(deal: Label, verdict: Verdict, chance: float, wins: np.ndarray) -> Rating:
    if verdict == Verdict.IMPOSSIBLE:
        return Rating(deal, str(verdict), 0.0, (0.0, 0.0), str(verdict))
    grade = str(verdict)
    if verdict == Verdict.SOLVED or wins.any():
        verdict = Verdict.SOLVED
        grade = next(grade for grade, (least, _) in GRADES.items() if chance >= least)
    return Rating(deal, str(verdict), float(chance), mixed_interval(wins, _GAMES, _SHARES), grade)
