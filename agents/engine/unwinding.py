"""The game without its stock, in a few sets of cards, where a move takes nanoseconds.

It uses the states and steps of the core's `endgame.py`, for a player who does not see the face-down
cards. It only advises the planner, and proves nothing. The pinned set may also hold a column's
face-down cards, as the bit `CARDS + column`.
"""

from typing import Any

import numpy as np

from easthaven_env.kernels import (
    ALL_CARDS,
    CARDS,
    COLUMNS,
    DEAL_WITH_GAPS,
    KINGS,
    KINGS_ONLY,
    TAKE_BACK,
    Position,
    Record,
    State,
    after,
    can_build_on,
    compiled,
    first_of,
    home_cards,
    is_card,
    keeps_to,
    list_steps,
    only,
    room_in,
    without_first,
)

_IN_RUNS: Any = np.bool_(False)  # cards do not move singly


@compiled
def applies_to(position: Position) -> bool:
    """Whether the rules are those of this model. Under others it is only a hint."""
    return keeps_to(position, KINGS_ONLY | DEAL_WITH_GAPS | TAKE_BACK)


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
def _unwind_without_spaces(layout: Record, state: State) -> State:
    while True:
        safe, building, going_home, _ = list_steps(layout, state, _IN_RUNS)
        cards = safe or building or going_home
        if not cards:
            return state
        state = after(layout, state, first_of(cards), safe | going_home & ~building)


@compiled
def unwind_from(layout: Record, state: State, card: int) -> State:
    """Put a pinned card into a space, whether or not there is one, and play on without another."""
    return _unwind_without_spaces(layout, after(layout, state, card, 0))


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
