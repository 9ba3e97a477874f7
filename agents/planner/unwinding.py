"""The game without its stock, in a few sets of cards, where a move takes nanoseconds.

It rests on the argument of the solver's `endgame.py`. While nothing is dealt, it does not matter
how the runs in reach are arranged, but only whether there is room for them all. So a state is the
*covered* cards, the *pinned* ones, and those at home. A pinned card is the deepest of a column's
top run, and lies on something that it does not build on. All other cards are loose. A move sends a
card home, or makes a pinned card loose, which uncovers the next run.

This only advises the planner, and proves nothing.
"""

from typing import Any

import numpy as np

from easthaven_env.kernels import (
    ACES,
    ALL_CARDS,
    ANY_PILE,
    CARDS,
    COLUMNS,
    KING,
    KINGS,
    KINGS_ONLY,
    SINGLE_CARDS,
    Position,
    Record,
    can_build_on,
    compiled,
    first_of,
    home_cards,
    is_card,
    next_home,
    only,
    parents_of,
    size_of,
    without_first,
)

State = tuple[int, int, int]  # the cards that are covered, pinned and at home

# The pinned set may also hold a column's face-down cards, as the bit `CARDS + column`.
LAYOUT = np.dtype(
    [
        ("space_takes", np.int64),  # the cards that may fill an empty column
        ("uncovers", np.int64, CARDS),  # by pinned card: the run under it
        ("pins", np.int64, CARDS),  # by pinned card: what is pinned once it has left, if anything
    ],
    align=True,
)

_NO_CARDS: Any = np.int64(0)  # numba would compile a callee anew for a plain 0
_SUIT = (1 << KING) - 1
_KINDS = 2 * KING  # of card: a rank and a colour
_ONE_OF_EACH = (1 << _KINDS) - 1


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
def _tally(first: int, second: int) -> int:
    """Two sets of kinds as counts: a low bit for one card of a kind, and a high bit for two."""
    return first | second | (first & second) << _KINDS


@compiled
def room_in(state: State) -> tuple[int, int]:
    """The cards that have a free card to lie on, and how many columns can be left empty."""
    covered, pinned, home = state
    in_reach = ALL_CARDS & ~(covered | home)
    # The suits lie in the order CDHS. Kinds are black and then red, and a holder counts as the
    # kind that it holds.
    loose, holders = in_reach & ~pinned, (in_reach & ~ACES) >> 1
    wanted = _tally(loose & _ONE_OF_EACH, loose >> 3 * KING | loose >> KING & _SUIT << KING)
    offered = _tally(holders >> _KINDS, holders >> KING & _SUIT | (holders & _SUIT) << KING)
    free = offered & ~wanted
    free = (free | free >> _KINDS) & _ONE_OF_EACH
    welcome = free | (free & ~_SUIT) << KING | (free & _SUIT) << 3 * KING
    return welcome, COLUMNS - size_of(pinned) - size_of(wanted & ~offered)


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
def after(layout: Record, state: State, card: int, going_home: int) -> State:
    """Move a card: home if it is one of `going_home`, or else to wherever there is room."""
    covered, pinned, home = state
    if pinned & only(card):
        covered &= ~layout.uncovers[card]
        pinned ^= only(card) | layout.pins[card]
    return covered, pinned, home | only(card) & going_home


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
    return _unwind_without_spaces(layout, after(layout, state, card, _NO_CARDS))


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


@compiled
def hash_of(state: State) -> int:
    """Its high bits are well mixed."""
    covered, pinned, home = state
    return ((covered | pinned) * 0x1E3779B97F4A7C15 + home) * 0x2545F4914F6CDD1D
