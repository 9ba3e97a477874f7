"""The kinds of mistake. A decision's kind is that of the move in it which did the harm."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from easthaven_agents import Engine
from easthaven_agents.engine import follow
from easthaven_env import Move, View, Views, is_red, rank
from easthaven_env.kernels import count_unknown

SEARCH = 1000  # positions, to tell what is still in reach along a line

DEALS_EARLY = "dealing too early"
DEALS_ON_WRONG_CARDS = "covering the wrong cards"
LEAVES_SPACE = "leaving a space unused"
WRONG_SPACE = "the wrong card into a space"
HOME_EARLY = "going home too soon"
WRONG_BUILD = "the wrong build"
WRONG_TURN = "turning the wrong card"
WRONG_ORDER = "moves in the wrong order"
TAKES_BACK = "a needless take-back"
GIVES_UP = "giving up too soon"

KINDS = {
    DEALS_EARLY: "dealt while it paid to turn a card, send one home or build a run first",
    DEALS_ON_WRONG_CARDS: "dealt while it paid to rearrange the runs, so that others lay on top",
    LEAVES_SPACE: "dealt while it paid to move a card into an empty column first",
    WRONG_SPACE: "filled an empty column with a card that was better left elsewhere",
    HOME_EARLY: "sent a card to its foundation that was still of use in the columns",
    WRONG_BUILD: "built a card on one that was better kept free, or for another card",
    WRONG_TURN: "turned a card where it paid to turn another, or to deal",
    WRONG_ORDER: "made a good move before others that had to come first",
    TAKES_BACK: "brought a card back from its foundation that was better left there",
    GIVES_UP: "resigned, or went round in circles, while there was a way on",
}


def kind_of(
    engine: Engine, view: View, played: Sequence[int], better: Sequence[int], at: int | None = None
) -> str:
    """By default it uses no rollout, so the noise of the points cannot sort decisions into kinds.

    Args:
        at: the place of the harmful move, if it is known.
    """
    (views, moves), (better_views, better_moves) = follow(view, played), follow(view, better)
    at = _harmful_step(engine, views, moves) if at is None else at
    if at == len(moves):
        return GIVES_UP
    if moves[at].deals:
        return _kind_of_deal(views[at], moves, better_views, better_moves)
    return _kind_of_move(moves[at], better_moves)


def _harmful_step(engine: Engine, views: list[View], moves: list[Move]) -> int:
    """Where half of what was lost went out of reach. It is past the moves if stopping lost it."""
    batch, end = Views.of(views), 0
    if len(views) == len(moves):
        (end,) = engine.before_new_cards(batch[-1:].afterstates([moves[-1].action]))

    def in_reach(step: int) -> float:
        here, is_endgame = batch[[step]], count_unknown(views[step]) <= 1
        return float((engine.values(here) if is_endgame else engine.estimates(here, SEARCH))[0])

    halfway = (in_reach(0) + end) / 2
    return bisect_left(range(1, len(views)), True, key=lambda step: in_reach(step) < halfway)


def _kind_of_deal(
    view: View, moves: list[Move], better_views: list[View], better: list[Move]
) -> str:
    made = set(map(_gist, moves))
    missed = [move for move in better if _gist(move) not in made]
    if missed and _fills_space(missed[0]) and not all(view.columns):
        return LEAVES_SPACE
    if not better or not better[-1].deals:
        return DEALS_EARLY
    return DEALS_EARLY if _progress(better_views[-1]) > _progress(view) else DEALS_ON_WRONG_CARDS


def _kind_of_move(move: Move, better: list[Move]) -> str:
    if _gist(move) in map(_gist, better):
        return WRONG_ORDER
    if move.to_foundation:
        return HOME_EARLY
    if move.source is None:
        return TAKES_BACK
    if _fills_space(move):
        return WRONG_SPACE
    is_moved_anyway = any(other.card == move.card for other in better)
    return WRONG_TURN if move.turns_card and not is_moved_anyway else WRONG_BUILD


def _gist(move: Move) -> tuple[int | None, int | None, bool]:
    """One empty column is as good as another."""
    return move.card, move.covers, move.to_foundation


def _fills_space(move: Move) -> bool:
    return move.target is not None and move.covers is None


def _progress(view: View) -> int:
    """The cards home, less the pairs in the columns that do not build."""
    pairs = [pair for cards in view.columns for pair in pairwise(cards)]
    builds = sum(rank(low) == rank(top) + 1 and is_red(low) != is_red(top) for low, top in pairs)
    return sum(view.foundations) + builds - len(pairs)
