"""The habits of a good player, with no search: each move gets points, and the best is played."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from easthaven_agents.trail import PATIENCE, Trail, is_idle, is_obvious
from easthaven_env import Move, Rules, View, is_red, rank
from easthaven_env.internal import one_of, true_or_false

TIPS = {
    "turn_first": "turn face-down cards before dealing",
    "deal_when_stuck": "deal only when stuck",
    "use_spaces": "use empty columns to reorganise",
    "last_round": "mind that the last round reaches only three columns",
    "dig_low": "dig for Aces and low cards",
    "king_at_hand": "empty a column only with a King at hand",
    "hold_middle": "don't rush middle cards to the foundations",
}


class Points(NamedTuple):
    """What a move earns, against 0 for dealing. The defaults are tuned for the standard rules."""

    # Where the card goes.
    goes_home: int = 11
    builds: int = 18
    fills_space: int = 15
    fills_space_before_deal: int = 75
    per_obstacle_in_target: int = 2  # a messy column has the least to lose
    escapes_last_round: int = 1
    # What it leaves.
    turns_card: int = 15
    empties_column: int = 10
    splits_run: int = -20
    per_break_in_source: int = 0
    per_low_card_beneath: int = 2
    # What the uncovered card can do next.
    then_goes_home: int = 12
    then_builds: int = 18
    then_fills_space: int = 13
    then_takes_run: int = 9


ANY_SPACES = Points()
KINGS_ONLY = Points(
    goes_home=10,
    builds=12,
    fills_space=14,
    fills_space_before_deal=0,
    turns_card=12,
    empties_column=6,
    splits_run=-16,
    per_break_in_source=2,
    per_low_card_beneath=1,
    then_goes_home=10,
    then_builds=12,
    then_fills_space=6,
    then_takes_run=12,
)
LAST_RESORT = -400  # below dealing, whatever else the move earns

KING = 13
MIDDLE_RANKS = range(5, 10)
PACK = range(52)
PARENTS = [
    {other for other in PACK if rank(other) == rank(card) + 1 and is_red(other) != is_red(card)}
    for card in PACK
]
CHILDREN = [{other for other in PACK if card in PARENTS[other]} for card in PACK]


def usual_habits(rules: Rules) -> dict[str, bool]:
    """Which tips it follows unless told otherwise: all but those that lost games in tuning."""
    gap_locks_stock = rules.spaces == "kings" and not rules.deal_with_gaps
    return dict.fromkeys(TIPS, True) | {"king_at_hand": gap_locks_stock, "hold_middle": False}


class HeuristicAgent:
    """Judges each legal move by itself. Each keyword switches one of `TIPS` on or off."""

    def __init__(self, **habits: bool) -> None:
        self._chosen = {
            one_of(name, "habit", TIPS): true_or_false(value, name)
            for name, value in habits.items()
        }
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        self._trail = Trail(PATIENCE)

    def act(self, view: View) -> int | None:
        habits = usual_habits(view.rules) | self._chosen
        moves = [move for move in self._trail.new_moves(view) if not is_idle(move)]
        if not habits["deal_when_stuck"] and any(move.deals for move in moves):
            moves = [move for move in moves if is_obvious(move)]
        if len(moves) < 2:
            return moves[0].action if moves else None
        return _Judge(view, habits).best(moves).action


class _Judge:
    """One look at the table, and the points that each move earns there."""

    def __init__(self, view: View, habits: dict[str, bool]) -> None:
        self.view, self.habits = view, habits
        self.kings_only = view.rules.spaces == "kings"
        self.points = KINGS_ONLY if self.kings_only else ANY_SPACES
        self.spaces = view.columns.count(())
        self.tops = {column[-1] for column in view.columns if column}
        self.run_feet = {self._run_foot(column) for column in view.columns if column}
        self.breaks = [_breaks(column) for column in view.columns]
        self.next_home = _cards_within(view.foundations, 1)
        self.low_cards = _cards_within(view.foundations, 2) if habits["dig_low"] else set()
        # How many columns it expects the next round to reach.
        self.reach = view.stock if habits["last_round"] or not view.stock else len(view.columns)

    def best(self, moves: list[Move]) -> Move:
        for move in moves:
            spare = move.card is not None and move.to_foundation and self._is_spare(move.card)
            if spare and not self._lacks_king(move):
                return move
        return max(moves, key=self._score)

    def _score(self, move: Move) -> int:
        if move.card is None or move.source is None:
            return 0
        leaving = self._for_leaving(move, move.card, move.source)
        if move.target is None:
            return leaving + self._for_going_home(move, move.card)
        escape = (move.source < self.reach) - (move.target < self.reach)
        landing = self._for_landing(move, move.card, move.target)
        return leaving + landing + escape * self.points.escapes_last_round

    def _for_going_home(self, move: Move, card: int) -> int:
        is_rushed = rank(card) in MIDDLE_RANKS and not (move.turns_card or self._is_spare(card))
        if is_rushed and self.habits["hold_middle"]:
            return LAST_RESORT
        return self.points.goes_home

    def _for_landing(self, move: Move, card: int, target: int) -> int:
        if move.covers is not None:
            obstacles = self.view.face_down[target] + self.breaks[target]
            return self.points.builds + obstacles * self.points.per_obstacle_in_target
        if not (self.habits["use_spaces"] or rank(card) == KING or move.turns_card):
            return LAST_RESORT
        before_deal = target < self.reach
        return self.points.fills_space + before_deal * self.points.fills_space_before_deal

    def _for_leaving(self, move: Move, card: int, source: int) -> int:
        points = self.points
        if move.turns_card:
            return points.turns_card if self.habits["turn_first"] else 0
        if move.empties_column:
            return LAST_RESORT if self._lacks_king(move) else points.empties_column

        column = self.view.columns[source]
        beneath = column[: column.index(card)]
        uncovered = beneath[-1]
        total = self.breaks[source] * points.per_break_in_source
        total += len(self.low_cards.intersection(beneath)) * points.per_low_card_beneath
        follows_it_home = move.to_foundation and uncovered == card + 1
        if uncovered in self.next_home or follows_it_home:
            total += points.then_goes_home

        splits_run = uncovered in PARENTS[card]
        if not splits_run:
            total += self._for_freeing(move, self._run_foot(beneath), column[-1])
        elif not move.to_foundation:
            total += points.splits_run
        # A run that changes parents covers as good a place as it opens.
        if not splits_run or move.covers is None:
            waiting = (self.run_feet & CHILDREN[uncovered]).difference(column)
            total += points.then_takes_run if waiting else 0
        return total

    def _for_freeing(self, move: Move, foot: int, source_top: int) -> int:
        """For what the run that starts at `foot` could do, once the move has uncovered it."""
        tops = self.tops - {source_top if move.to_foundation else move.covers}
        spaces = self.spaces - (not move.to_foundation and move.covers is None)
        fits_space = spaces > 0 and (rank(foot) == KING or not self.kings_only)
        total = self.points.then_builds if tops & PARENTS[foot] else 0
        return total + (fits_space and not self._is_settled(foot)) * self.points.then_fills_space

    def _is_spare(self, card: int) -> bool:
        """Whether no card could still need to lie on it."""
        clubs, diamonds, hearts, spades = self.view.foundations
        other_colour = min(clubs, spades) if is_red(card) else min(diamonds, hearts)
        return rank(card) <= max(2, other_colour + 1)

    def _is_settled(self, card: int) -> bool:
        """Whether it lies on the bare table, so that an empty column is no use to it."""
        columns = zip(self.view.columns, self.view.face_down, strict=True)
        return any(column[:1] == (card,) and not face_down for column, face_down in columns)

    def _lacks_king(self, move: Move) -> bool:
        """Whether it minds the move for opening a space, before a deal, that no King can fill."""
        if not (self.habits["king_at_hand"] and move.empties_column and self.view.stock):
            return False
        kings = sum(rank(foot) == KING and not self._is_settled(foot) for foot in self.run_feet)
        return kings <= self.spaces

    def _run_foot(self, cards: Sequence[int]) -> int:
        """The deepest card of the run on top that moves as one."""
        at = len(cards) - 1
        while at and cards[at - 1] in PARENTS[cards[at]] and self.view.rules.groups != "single":
            at -= 1
        return cards[at]


def _breaks(cards: Sequence[int]) -> int:
    """How many cards lie on one that they do not build on."""
    return sum(lower not in PARENTS[upper] for lower, upper in pairwise(cards))


def _cards_within(foundations: Sequence[int], steps: int) -> set[int]:
    """The next few cards that each foundation needs."""
    return {
        KING * suit + below
        for suit, reached in enumerate(foundations)
        for below in range(reached, min(reached + steps, KING))
    }
