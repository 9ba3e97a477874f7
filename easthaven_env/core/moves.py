"""The rules of Easthaven. Everything that plays the game calls these functions."""

import numpy as np

from easthaven_env.core.cardsets import (
    ALL_CARDS,
    CARDS,
    CHILDREN,
    KINGS,
    PARENTS,
    RANK,
    SUIT,
    SUITS,
    card_of,
    contains,
    first_of,
    next_home,
    only,
    without_first,
)
from easthaven_env.core.jit import compiled
from easthaven_env.core.position import (
    ANY_PILE,
    BASE,
    COLUMN_CARDS,
    COLUMNS,
    DEAL_WITH_GAPS,
    HOME,
    KEYS,
    KINGS_ONLY,
    SINGLE_CARDS,
    STOCK_START,
    TAKE_BACK,
    UNSEEN,
    Array,
    Position,
    cards_in,
    cards_on_top,
    column_of,
    empty_columns,
    home_cards,
    is_card,
    is_won,
    keeps_to,
    lay,
    stock_left,
)

# Action `8 * card + target` moves a card; a target is a column or FOUNDATION.
FOUNDATION = COLUMNS
TARGETS = COLUMNS + 1
DEAL = CARDS * TARGETS
ACTIONS = DEAL + 1
NO_ACTION = -1
NO_COLUMN = -1

# By a column's top, without and with KINGS_ONLY. A test for an empty one is often mispredicted.
_ACCEPTED = np.array([[*CHILDREN, *[in_space] * COLUMNS] for in_space in (ALL_CARDS, KINGS)])


@compiled
def action_of(card: int, target: int) -> int:
    return card * TARGETS + target


@compiled
def card_moved(action: int) -> int:
    return action // TARGETS


@compiled
def target_of(action: int) -> int:
    return action % TARGETS


# What is legal


@compiled
def can_build_on(card: int, place: int) -> bool:
    """Down in alternating colours."""
    return is_card(place) and contains(CHILDREN[place], card)


@compiled
def is_next_home(position: Position, card: int) -> bool:
    return RANK[card] == position.foundation[SUIT[card]] + 1


@compiled
def can_deal(position: Position) -> bool:
    if stock_left(position) == 0:
        return False
    return position.rules & DEAL_WITH_GAPS != 0 or empty_columns(position) == 0


@compiled
def carriers_of(position: Position, card: int) -> int:
    """The cards that can be picked up with `card` lying on them."""
    if position.rules & SINGLE_CARDS:
        return 0
    return ALL_CARDS if position.rules & ANY_PILE else PARENTS[card]


@compiled
def _carrier_of(position: Position, card: int) -> int:
    """The card beneath, as a set, if it can be picked up with this one."""
    return only(position.beneath[card]) & carriers_of(position, card)


@compiled
def liftable(position: Position) -> int:
    """The cards that can be picked up, each with all that lies on it."""
    cards, waiting = cards_on_top(position), 0
    for column in range(COLUMNS):
        top = min(position.top[column], CARDS - 1)
        waiting |= _carrier_of(position, top) * is_card(position.top[column])
    cards |= waiting
    while waiting:  # one loop for all columns: the end of each loop costs a mispredicted branch
        carrier = _carrier_of(position, first_of(waiting))
        cards |= carrier
        waiting = without_first(waiting) | carrier
    if position.rules & TAKE_BACK and not is_won(position):
        for suit in range(SUITS):
            if position.foundation[suit] > 0:
                cards |= only(card_of(suit, position.foundation[suit]))
    return cards


@compiled
def liftable_again(position: Position, before: int) -> int:
    """`liftable`, given its answer at most one step earlier in the same game, or else 0.

    Where runs move as one, a run only grows by what was in reach, until a new card is on top.
    """
    in_runs = keeps_to(position, ANY_PILE | KINGS_ONLY | DEAL_WITH_GAPS)
    if in_runs and cards_on_top(position) & ~before == 0:
        return before & ~home_cards(position)
    return liftable(position)


@compiled
def accepted_by(position: Position, column: int) -> int:
    """The cards that may be put on a column."""
    top = position.top[column]
    cards = _ACCEPTED[1 if position.rules & KINGS_ONLY else 0, top]
    if position.rules & ANY_PILE:  # only here can a liftable card fit on its own column
        cards &= ~cards_in(position, column)
    return cards


@compiled
def list_actions(position: Position, actions: Array) -> int:
    """Write the legal actions, in no special order, and return how many there are."""
    count = 0
    in_reach, due_home = liftable(position), next_home(home_cards(position))
    columns = 0  # few columns have an action, and a test for each would often be mispredicted
    for column in range(COLUMNS):
        cards = in_reach & accepted_by(position, column) | due_home & only(position.top[column])
        columns |= (cards != 0) << column
    while columns:
        column = first_of(columns)
        columns = without_first(columns)
        actions[count] = action_of(position.top[column], FOUNDATION)
        count += contains(due_home, position.top[column])
        cards = in_reach & accepted_by(position, column)
        while cards:
            actions[count] = action_of(first_of(cards), column)
            count += 1
            cards = without_first(cards)
    if can_deal(position):
        actions[count] = DEAL
        count += 1
    return count


@compiled
def write_legal(position: Position, in_reach: int, by_target: Array) -> None:
    """The same actions as a set of cards for each target. `in_reach` is what is `liftable`."""
    for column in range(COLUMNS):
        by_target[column] = in_reach & accepted_by(position, column)
    by_target[FOUNDATION] = next_home(home_cards(position)) & cards_on_top(position)
    by_target[target_of(DEAL)] |= only(card_moved(DEAL)) * can_deal(position)


# What a legal action does to the cards in sight


@compiled
def landing_place(position: Position, action: int) -> int:
    target = target_of(action)
    return HOME if target == FOUNDATION else position.top[target]


@compiled
def move(position: Position, action: int) -> int:
    """Move a card and turn none. Returns the column left with one to turn, or NO_COLUMN."""
    card, target = card_moved(action), target_of(action)
    left_behind = position.beneath[card]
    lay(position, card, landing_place(position, action))

    if left_behind == HOME:
        position.foundation[SUIT[card]] -= 1
        position.top[target] = card
        return NO_COLUMN

    source = NO_COLUMN
    for column in range(COLUMNS):  # most often the card is on top, which spares a walk down
        source = column if position.top[column] == card else source
    if source == NO_COLUMN:
        source = column_of(position, left_behind)
    if target == FOUNDATION:
        position.foundation[SUIT[card]] += 1
    else:
        position.top[target] = position.top[source]
    position.top[source] = left_behind
    return source if not is_card(left_behind) and position.face_down[source] > 0 else NO_COLUMN


@compiled
def key_after(position: Position, action: int) -> int:
    """The key that `move` would leave. A deal gets one that no position has."""
    if action == DEAL:
        return ~position.key
    card = card_moved(action)
    leaving, landing = position.beneath[card], landing_place(position, action)
    return position.key ^ KEYS[card, leaving] ^ KEYS[card, landing]


@compiled
def column_turned_by(position: Position, action: int) -> int:
    """What `move` would return."""
    column = position.beneath[card_moved(action)] - BASE if action != DEAL else NO_COLUMN
    return column if 0 <= column < COLUMNS and position.face_down[column] > 0 else NO_COLUMN


@compiled
def show(position: Position, card: int, column: int) -> None:
    lay(position, card, position.top[column])
    position.top[column] = card


# The only two operations that read hidden cards


@compiled
def turn_top_card(position: Position, deal: Array, column: int) -> None:
    position.face_down[column] -= 1
    show(position, deal[COLUMN_CARDS * column + position.face_down[column]], column)


@compiled
def deal_round(position: Position, deal: Array) -> None:
    for column in range(min(COLUMNS, stock_left(position))):
        show(position, deal[STOCK_START + position.dealt], column)
        position.dealt += 1


# Whole turns


@compiled
def reveal(position: Position, deal: Array, turning: int) -> None:
    """The second half of a move that shows cards. With NO_COLUMN, it deals."""
    if turning == NO_COLUMN:
        deal_round(position, deal)
    else:
        turn_top_card(position, deal, turning)


@compiled
def set_up(position: Position, deal: Array, rules: int) -> None:
    position.key = 0
    position.beneath[:] = UNSEEN
    position.foundation[:] = 0
    position.dealt = 0
    position.rules = rules
    for column in range(COLUMNS):
        position.top[column] = BASE + column
        position.face_down[column] = COLUMN_CARDS
        turn_top_card(position, deal, column)


@compiled
def play(position: Position, deal: Array, action: int) -> None:
    """Play an action that is known to be legal."""
    if action == DEAL:
        deal_round(position, deal)
        return
    uncovered = move(position, action)
    if uncovered != NO_COLUMN:
        turn_top_card(position, deal, uncovered)
