"""The habits of a good player, with no search: each move gets points, and the best is played.

It uses public names alone, so that it can be copied and changed.
"""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from easthaven_env import InputError, Moves, Rules, Views, is_red, rank, split_observation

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
    """What a move earns, against 0 for dealing. `easthaven tune` fitted both sets of points."""

    # Where the card goes.
    goes_home: float = 38.1
    builds: float = 57.2
    fills_space: float = 27.1
    fills_space_before_deal: float = -5.21
    per_obstacle_in_target: float = 1.95
    escapes_last_round: float = -1.99
    borrows_space: float = 5.27  # a card that could build can leave the space again
    blocks_twin: float = -0.298
    per_card_left_waiting: float = 1.6  # by a card that goes home
    # What it leaves.
    turns_card: float = 28.4
    empties_column: float = 17.6
    splits_run: float = -64
    per_break_in_source: float = 6.3
    per_low_card_beneath: float = 0.975
    per_stuck_run: float = -12.6
    can_dig_out: float = 22.5
    # What the uncovered card can do next.
    then_goes_home: float = 13
    then_builds: float = 17.1
    then_fills_space: float = 27.9
    then_takes_run: float = 26.8
    then_clears_column: float = 11


ANY_SPACES = Points()
KINGS_ONLY = Points(
    goes_home=8.58,
    builds=25.1,
    fills_space=27.6,
    fills_space_before_deal=0.372,
    per_obstacle_in_target=-1.1,
    escapes_last_round=2.96,
    borrows_space=0.54,
    blocks_twin=-1.25,
    per_card_left_waiting=-9.65,
    turns_card=29.7,
    empties_column=7.91,
    splits_run=-33.6,
    per_break_in_source=12.4,
    per_low_card_beneath=0.457,
    per_stuck_run=-4.55,
    can_dig_out=7.32,
    then_goes_home=34.6,
    then_builds=33.5,
    then_fills_space=8.23,
    then_takes_run=36.1,
    then_clears_column=-1.45,
)
COLUMNS, KING = 7, 13
PATIENCE = 15  # idle moves in a row; more wins it little, and makes its games long
WILL_BUILD, WILL_BURY = (
    40,
    -10,
)  # points, for a card that it knows the next round to lay on a column
MOST_POINTS = 10_000  # of a weight, either way
AT_ONCE, LAST_RESORT, NEVER = 1e9, -1e9, -np.inf  # beyond any sum of weights


def usual_habits(rules: Rules) -> dict[str, bool]:
    """Which tips it follows unless told otherwise: all but those that lost games in tuning."""
    gap_locks_stock = rules.spaces == "kings" and not rules.deal_with_gaps
    return dict.fromkeys(TIPS, True) | {"king_at_hand": gap_locks_stock, "hold_middle": False}


def usual_points(rules: Rules) -> Points:
    return KINGS_ONLY if rules.spaces == "kings" else ANY_SPACES


class HeuristicAgent:
    """Judges each move by itself. A keyword switches one of `TIPS`, or sets one of `Points`."""

    batch_size = 2048  # a batch's last few games cost as much time in NumPy as all of them did

    def __init__(self, **options: Any) -> None:
        self._habits: dict[str, bool] = {}
        self._weights: dict[str, float] = {}
        for name, value in options.items():
            is_switch = isinstance(value, bool | np.bool_)
            if name in TIPS:
                if not is_switch:
                    raise InputError(f"{name} must be true or false, not {value!r:.40}")
                self._habits[name] = bool(value)
            elif name in Points._fields:
                if is_switch or not isinstance(value, Real) or not abs(float(value)) <= MOST_POINTS:
                    limits = f"from {-MOST_POINTS} to {MOST_POINTS}"
                    raise InputError(f"{name} must be a number {limits}, not {value!r:.40}")
                self._weights[name] = float(value)
            else:
                choices = ", ".join([*TIPS, *Points._fields])
                raise InputError(f"unknown habit {name!r:.40}; choose from {choices}")

    def act_batch(self, views: Views) -> np.ndarray:
        # Clearing the table takes many steps with many legal moves each, and needs no points.
        actions = np.where(views.stock == 0, views.safe_actions(), -1)
        rest = actions == -1
        actions[rest] = self._best_moves(views if rest.all() else views[rest])
        return actions

    def _best_moves(self, views: Views) -> np.ndarray:
        habits = usual_habits(views.rules) | self._habits
        moves, objections = views.moves(), _objections(views, habits)
        scores = self._points(views, habits) + LAST_RESORT * objections
        scores[moves.to_foundation & moves.is_spare & (objections == 0)] = AT_ONCE
        scores[is_futile(views, PATIENCE)] = NEVER
        return moves.best(scores)

    def _points(self, views: Views, habits: dict[str, bool]) -> np.ndarray:
        points = _points_for(views, usual_points(views.rules)._replace(**self._weights), habits)
        if (known := views.known).any():
            points += _points_for_next_round(views, known.astype(np.int64) - 1)
        return points


def is_progress(moves: Moves) -> np.ndarray:
    """Progress that anyone can see."""
    return moves.deals | moves.to_foundation | moves.turns_card


def is_futile(views: Views, patience: int) -> np.ndarray:
    """A take-back, a whole column into an empty one, or more rearranging once patience is spent."""
    moves = views.moves()
    impatient = (views.idle_steps >= patience)[moves.game]
    pointless = moves.takes_back | (moves.empties_column & moves.fills_space)
    return pointless | (impatient & ~is_progress(moves))


def _points_for(views: Views, points: Points, habits: dict[str, bool]) -> np.ndarray:
    moves = views.moves()
    # How many columns it expects the next round to reach.
    reach = (views.stock if habits["last_round"] else COLUMNS * (views.stock > 0))[moves.game]
    leaves_reach, enters_reach = moves.source < reach, moves.target < reach
    changes_column = moves.target >= 0
    return (
        points.goes_home * moves.to_foundation
        + points.builds * moves.builds
        + points.fills_space * moves.fills_space
        + points.fills_space_before_deal * (moves.fills_space & enters_reach)
        + points.per_obstacle_in_target * moves.target_obstacles
        + points.escapes_last_round * changes_column * (1 * leaves_reach - enters_reach)
        + points.borrows_space * (moves.fills_space & moves.could_build)
        + points.blocks_twin * moves.blocks_twin
        + points.per_card_left_waiting * (moves.to_foundation * moves.waiting_cards)
        + points.turns_card * habits["turn_first"] * moves.turns_card
        + points.empties_column * moves.empties_column
        + points.splits_run * (moves.splits_run & changes_column)
        + points.per_break_in_source * moves.source_breaks
        + points.per_low_card_beneath * habits["dig_low"] * moves.low_cards_beneath
        + points.per_stuck_run * moves.stuck_runs
        + points.can_dig_out * moves.can_dig_out
        + points.then_goes_home * moves.then_goes_home
        + points.then_builds * moves.then_builds
        + points.then_fills_space * moves.then_fills_space
        + points.then_takes_run * moves.then_takes_run
        + points.then_clears_column * moves.then_clears_column
    )


def _points_for_next_round(views: Views, known: np.ndarray) -> np.ndarray:
    """After going back: how much better the cards that it remembers will land, for each move."""
    moves, tops = views.moves(), split_observation(views.observations("rich")).columns["top"]
    lifted = tops[moves.game, moves.source].astype(np.int64) - 1
    left = np.where(moves.turns_card, known[moves.game, 2 * moves.source], moves.uncovers)

    def landing(column: np.ndarray, top: np.ndarray) -> np.ndarray:
        card = known[moves.game, 2 * COLUMNS + column]
        builds = (rank(card) + 1 == rank(top)) & (is_red(card) != is_red(top))
        points = WILL_BUILD * builds + WILL_BURY * (rank(card) > rank(top))
        return points * ((column >= 0) & (card >= 0) & (top >= 0))

    gained = landing(moves.source, left) + landing(moves.target, lifted)
    return gained - landing(moves.source, lifted) - landing(moves.target, moves.covers)


def _objections(views: Views, habits: dict[str, bool]) -> np.ndarray:
    """How many of its habits speak against each move."""
    moves = views.moves()
    ranks, count = rank(moves.card), np.zeros(len(moves), np.int64)
    if not habits["deal_when_stuck"]:
        count += views.can_deal[moves.game] & ~is_progress(moves)
    if not habits["use_spaces"]:
        count += moves.fills_space & (ranks != KING) & ~moves.turns_card
    if habits["king_at_hand"]:
        count += moves.empties_column & (moves.spare_kings <= 0) & (views.stock > 0)[moves.game]
    if habits["hold_middle"]:
        is_middle = (ranks >= 5) & (ranks <= 9)
        count += moves.to_foundation & is_middle & ~(moves.turns_card | moves.is_spare)
    return count
