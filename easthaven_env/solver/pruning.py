"""The moves that a search forces or skips. Each rule keeps a winnable position winnable."""

from easthaven_env.core.cardsets import (
    CARDS,
    KING,
    OPPOSITE_SUITS,
    RANK,
    SUIT,
    TWIN_SUIT,
    contains,
    first_of,
    next_home,
    without_first,
)
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import (
    DEAL,
    FOUNDATION,
    NO_ACTION,
    action_of,
    card_moved,
    is_next_home,
    list_actions,
    play,
    target_of,
)
from easthaven_env.core.position import (
    BASE,
    COLUMNS,
    DEAL_WITH_GAPS,
    KINGS_ONLY,
    SINGLE_CARDS,
    TAKE_BACK,
    Array,
    Position,
    cards_on_top,
    home_cards,
    is_card,
    is_empty,
    keeps_to,
    stock_left,
)
from easthaven_env.core.safety import is_safe_home
from easthaven_env.solver.keys import is_interchangeable

HOLDS_FOR = SINGLE_CARDS | KINGS_ONLY | DEAL_WITH_GAPS | TAKE_BACK  # the forced moves below
LONGEST_STEP = 1 + CARDS  # one action of choice, and then every card home


@compiled
def _may_fill_a_gap(position: Position, card: int) -> bool:
    """Whether a top card could ever be all that keeps a column from locking the stock."""
    if stock_left(position) == 0 or position.rules & DEAL_WITH_GAPS:
        return False
    if RANK[card] == KING or not position.rules & KINGS_ONLY:
        return True
    # Where only Kings go into spaces, another card is alone in a column only if it is so now.
    beneath = position.beneath[card]
    return not is_card(beneath) and position.face_down[beneath - BASE] == 0


@compiled
def _may_hold_a_card(position: Position, card: int) -> bool:
    """Whether any card could do better lying on this one than going home."""
    rank, suit = RANK[card], SUIT[card]
    opposite = min(
        position.foundation[OPPOSITE_SUITS[suit, 0]], position.foundation[OPPOSITE_SUITS[suit, 1]]
    )
    # Not if the two that build on it are home for good.
    if opposite >= rank - 1 and not position.rules & TAKE_BACK:
        return False
    # Nor if they can go home at once, so can those that they would hold, and all lower ones are
    # home. A card taken back could then hold nothing that needs it either.
    return opposite < rank - 2 or position.foundation[TWIN_SUIT[suit]] < rank - 3


@compiled
def _has_no_more_use(position: Position, card: int) -> bool:
    if not keeps_to(position, HOLDS_FOR):  # where a card can carry off any pile, fewer are safe
        return is_safe_home(position, card)
    return not (_may_hold_a_card(position, card) or _may_fill_a_gap(position, card))


@compiled
def _forced_action(position: Position) -> int:
    """A foundation move that is as good as any other move, or NO_ACTION."""
    cards = cards_on_top(position) & next_home(home_cards(position))
    while cards:
        if _has_no_more_use(position, first_of(cards)):
            return action_of(first_of(cards), FOUNDATION)
        cards = without_first(cards)
    return NO_ACTION


@compiled
def list_useful_actions(position: Position, loose: int, actions: Array) -> int:
    """Like `list_actions`, less some whose result another action or the position itself has."""
    spaces = 0
    for column in range(COLUMNS):
        spaces |= (is_empty(position, column) & is_interchangeable(position, column)) << column
    spare_spaces = without_first(spaces)  # the first of them leads to the same key

    count = 0
    for index in range(list_actions(position, actions)):
        action = actions[index]
        card, target = card_moved(action), target_of(action)
        if action != DEAL and target != FOUNDATION:
            if contains(spare_spaces, target):
                continue
            # Moving a loose card changes no key, so it only serves to send its holder home.
            holder = position.beneath[card]
            if contains(loose, card) and not (is_card(holder) and is_next_home(position, holder)):
                continue
        actions[count] = action
        count += 1
    return count


@compiled
def take_step(position: Position, deal: Array, loose: int, action: int, line: Array) -> int:
    """Play a useful action, or NO_ACTION, and all that must follow it.

    Writes the actions played to `line`, and returns how many there are.
    """
    count = 0
    if action == NO_ACTION:
        action = _forced_action(position)
    while action != NO_ACTION:
        card, follow_up = card_moved(action), NO_ACTION
        if contains(loose, card) and target_of(action) != FOUNDATION:
            follow_up = action_of(position.beneath[card], FOUNDATION)
        play(position, deal, action)
        line[count] = action
        count += 1
        action = _forced_action(position) if follow_up == NO_ACTION else follow_up
    return count
