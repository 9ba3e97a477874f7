"""The moves that a search may force or skip. Each rule keeps a winnable position winnable."""

from easthaven_env.core.cardsets import KING, OPPOSITE_SUITS, RANK, SUIT, TWIN_SUIT
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import (
    DEAL,
    FOUNDATION,
    NO_ACTION,
    action_of,
    can_build_on,
    card_moved,
    is_next_home,
    target_of,
)
from easthaven_env.core.position import (
    ANY_PILE,
    BASE,
    COLUMNS,
    DEAL_WITH_GAPS,
    KINGS_ONLY,
    SINGLE_CARDS,
    Position,
    is_card,
    is_empty,
    stock_left,
)
from easthaven_env.core.safety import is_safe_home
from easthaven_env.solver.keys import is_interchangeable


@compiled
def _may_fill_a_gap(position: Position, card: int, column: int) -> bool:
    """Whether a top card could ever be all that keeps a column from locking the stock."""
    if stock_left(position) == 0 or position.rules & DEAL_WITH_GAPS:
        return False
    # Where only Kings go into spaces, another card is alone in a column only if it is so now.
    is_alone = position.beneath[card] == BASE + column and position.face_down[column] == 0
    return is_alone or RANK[card] == KING or not position.rules & KINGS_ONLY


@compiled
def _is_needed_as_holder(position: Position, card: int) -> bool:
    """Whether any card would do better lying on this one than going home. For runs and singles."""
    rank, suit = RANK[card], SUIT[card]
    opposite = min(
        position.foundation[OPPOSITE_SUITS[suit, 0]], position.foundation[OPPOSITE_SUITS[suit, 1]]
    )
    # The cards one rank down can go home at once, so can those that they would hold, and all
    # lower ones are home. A card taken back could therefore hold nothing that needs it either.
    return opposite < rank - 2 or position.foundation[TWIN_SUIT[suit]] < rank - 3


@compiled
def forced_action(position: Position) -> int:
    """A foundation move that is as good as any other move, or NO_ACTION."""
    for column in range(COLUMNS):
        card = position.top[column]
        if not (is_card(card) and is_next_home(position, card)):
            continue
        # Unless whole piles move, a card serves only to hold another or to fill a gap.
        if is_safe_home(position, card) or not (
            position.rules & ANY_PILE
            or _is_needed_as_holder(position, card)
            or _may_fill_a_gap(position, card, column)
        ):
            return action_of(card, FOUNDATION)
    return NO_ACTION


@compiled
def _has_empty_twin_before(position: Position, column: int) -> bool:
    """An earlier, interchangeable space leads to the same key."""
    for earlier in range(column):
        if is_empty(position, earlier) and is_interchangeable(position, earlier):
            return True
    return False


@compiled
def _splits_run_too_early(position: Position, card: int) -> bool:
    """Once the stock is gone, a run need be split only to send the uncovered card home.

    Two cards of one rank and colour hold the same cards and fit on the same cards. So whatever
    would go onto the uncovered card can go where the upper part of the run would have gone, and
    the uncovered card can move with that part on it. No deal will bury the run, so it can still
    be split when that card's turn comes. This needs runs to move as one, and nothing else to.
    """
    if stock_left(position) > 0 or position.rules & (SINGLE_CARDS | ANY_PILE):
        return False
    holder = position.beneath[card]
    return can_build_on(card, holder) and not is_next_home(position, holder)


@compiled
def is_needless(position: Position, action: int) -> bool:
    """Whether a legal action can be skipped."""
    target = target_of(action)
    if action == DEAL or target == FOUNDATION:
        return False
    if is_empty(position, target) and _has_empty_twin_before(position, target):
        return True
    return _splits_run_too_early(position, card_moved(action))
