"""The game without its stock, in a few sets of cards, where a move takes nanoseconds.

It rests on the argument of the solver's `endgame.py`. While nothing is dealt, it does not matter
how the runs in reach are arranged, but only whether there is room for them all. So a state is the
*covered* cards, the *pinned* ones, and those at home. A pinned card is the deepest of a column's
top run, and lies on something that it does not build on. All other cards are loose. A move sends a
card home, or makes a pinned card loose, which uncovers the next run.

This only advises the planner, and proves nothing.
"""

import numpy as np

from easthaven_env.kernels import (
    ACES,
    ALL_CARDS,
    ANY_PILE,
    CARDS,
    COLUMNS,
    KINGS,
    KINGS_ONLY,
    SINGLE_CARDS,
    UNDER_PINS,
    Position,
    Record,
    State,
    after,
    can_build_on,
    compiled,
    first_of,
    home_cards,
    int64,
    is_card,
    next_home,
    only,
    parents_of,
    room_in,
    without_first,
)

# The pinned set may also hold a column's face-down cards, as the bit `CARDS + column`.
LAYOUT = np.dtype(
    [
        ("space_takes", np.int64),  # the cards that may fill an empty column
        *UNDER_PINS,
    ],
    align=True,
)


@compiled
def applies_to(position: Position) -> bool:
    """Whether the rules are those of this model. Under others it is only a hint."""
    return position.rules & (SINGLE_CARDS | ANY_PILE) == 0


@compiled
def lay_out(layout: Record, position: Position) -> State:
    """The state of the cards in sight. The unseen ones stay covered for good."""
    layout.space_takes = KINGS if position.rules & KINGS_ONLY else ALL_CARDS
    home = home_cards(position)
    covered, pinned = ALL_CARDS & ~home, 0
    for column in range(COLUMNS):
        card, above = position.top[column], -1
        while True:
            run = pin = 0
            if is_card(card):
                while can_build_on(card, position.beneath[card]):
                    run |= only(card)
                    card = position.beneath[card]
                run |= only(card)
                in_space = not is_card(position.beneath[card]) and position.face_down[column] == 0
                pin = only(card) & ~(layout.space_takes * in_space)
            elif position.face_down[column] > 0:
                pin = only(CARDS + column)
            if above < 0:
                covered, pinned = covered & ~run, pinned | pin
            else:
                layout.uncovers[above], layout.pins[above] = run, pin
            if pin & ALL_CARDS == 0:
                break
            card, above = position.beneath[card], card
    return covered, pinned, home


@compiled
def list_moves(layout: Record, state: State) -> tuple[int, int, int, int]:
    """The cards that can go home safely, onto a card, home at all, and into a space."""
    covered, pinned, home = state
    welcome, spaces = room_in(state)
    into_space = layout.space_takes * (spaces > 0)
    due = next_home(home)
    going_home = due & ~covered & (ACES | parents_of(welcome | into_space))
    # A card is of no more use if all that it could hold is home, or would go there for good.
    gone = home | due & ~parents_of(ALL_CARDS & ~home)
    safe = going_home & ~parents_of(ALL_CARDS & ~gone)
    return safe, pinned & welcome, going_home, pinned & into_space


@compiled
def _unwind_without_spaces(layout: Record, state: State) -> State:
    while True:
        safe, building, going_home, _ = list_moves(layout, state)
        cards = safe or building or going_home
        if not cards:
            return state
        state = after(layout, state, first_of(cards), safe | going_home & ~building)


@compiled
def unwind_from(layout: Record, state: State, card: int) -> State:
    """Put a pinned card into a space, whether or not there is one, and play on without another."""
    return _unwind_without_spaces(layout, after(layout, state, card, int64(0)))


@compiled
def unwind(layout: Record, state: State) -> State:
    """Play greedily, and put a pinned card into a space only if that wins a space back."""
    state = _unwind_without_spaces(layout, state)
    spaces = room_in(state)[1]
    cards = state[1] & layout.space_takes * (spaces > 0)
    while cards:
        further = unwind_from(layout, state, first_of(cards))
        cards = without_first(cards)
        if room_in(further)[1] >= spaces:
            state, spaces = further, room_in(further)[1]
            cards = state[1] & layout.space_takes
    return state
