"""Proves a loss once the stock is gone, by a search that forgets where the loose cards lie.

core/room.py has the words. In a real line every loose card lies on a holder or in a column of its
own, so there is always room for them all. Carrying one about changes none of the three sets. A
real line is therefore a series of two kinds of step, each of which needs room too:

- A card goes home. It must be bare, so the loose cards have room without it as a holder.
- A pinned card leaves for a holder or a space. Where cards move singly, it must be bare as well.

This search tries every such series. If none unpins every card, no real line wins. Each step is for
good, so the search is small, and it need store nothing. The argument fails if a card may be taken
back or may carry any pile, so under those rules it proves nothing.
"""

import numpy as np

from easthaven_env.core.cardsets import ALL_CARDS, CARDS, KINGS, first_of, only
from easthaven_env.core.jit import compiled, int64
from easthaven_env.core.kin import ACES, next_home, parents_of
from easthaven_env.core.moves import can_build_on
from easthaven_env.core.position import (
    ANY_PILE,
    COLUMN_CARDS,
    COLUMNS,
    KINGS_ONLY,
    SINGLE_CARDS,
    TAKE_BACK,
    Array,
    Position,
    Record,
    home_cards,
    is_card,
    stock_left,
)
from easthaven_env.core.room import UNDER_PINS, State, after, hash_of, room_in

LONGEST_SERIES = 2 * CARDS  # each card is unpinned once, and goes home once
SEEN_BITS = 9

UNPINNING = np.dtype(
    [
        ("searches", np.int64),
        *UNDER_PINS,
        # Along the series: the state, and the cards still to unpin and to send home from it.
        ("series", np.int64, (LONGEST_SERIES, 5)),
        ("seen", np.int64, (1 << SEEN_BITS, 3)),  # whole states, and the search that met each
    ],
    align=True,
)


@compiled
def can_be_unpinned(position: Position) -> bool:
    """Whether the argument covers this position."""
    return stock_left(position) == 0 and position.rules & (ANY_PILE | TAKE_BACK) == 0


@compiled
def _lay_out(room: Record, position: Position, deal: Array) -> State:
    """Where runs move as one, a run is pinned by its deepest card. A card in a space is loose."""
    home, in_runs = home_cards(position), position.rules & SINGLE_CARDS == 0
    fits_space = KINGS if position.rules & KINGS_ONLY else ALL_CARDS
    covered, pinned = ALL_CARDS & ~home, 0
    for column in range(COLUMNS):
        card, hidden, above, run = int64(position.top[column]), position.face_down[column], -1, 0
        is_face_up = True
        while is_card(card):
            run |= only(card)
            beneath = int64(position.beneath[card])
            if in_runs and is_face_up and can_build_on(card, beneath):
                card = beneath
                continue
            if not is_card(beneath) and hidden > 0:  # an unseen card lies on no card either
                hidden, is_face_up = hidden - 1, False
                beneath = int64(deal[COLUMN_CARDS * column + hidden])
            pin = only(card) & (ALL_CARDS if is_card(beneath) else ~fits_space)
            if above < 0:
                covered, pinned = covered & ~run, pinned | pin
            else:
                room.uncovers[above], room.pins[above] = run, pin
            room.uncovers[card] = room.pins[card] = 0
            card, above, run = beneath, card, 0
    return covered, pinned, home


@compiled
def _steps_from(state: State, rules: int) -> tuple[int, int, int]:
    """The cards that can be unpinned, that can go home, and that lose nothing by going home."""
    covered, pinned, home = state
    welcome, spaces = room_in(state)
    fits_space = (KINGS if rules & KINGS_ONLY else ALL_CARDS) * (spaces > 0)
    is_spare, can_be_bare = ACES | parents_of(welcome), ACES | parents_of(welcome | fits_space)
    leaving = welcome | fits_space
    if rules & SINGLE_CARDS:  # one space cannot take both a card and the one that lay on it
        leaving = welcome & can_be_bare | fits_space & (can_be_bare if spaces > 1 else is_spare)
    due = next_home(home)
    going_home = due & ~covered & can_be_bare
    # A card is of no use as a holder if each of its children is home, or can go there whenever it
    # could come to lie on it, and has no child left to hold itself.
    gone = home | due & ~parents_of(ALL_CARDS & ~home)
    safe = going_home & ~parents_of(ALL_CARDS & ~gone)
    # A card that can leave for a holder can still go home from there.
    return pinned & leaving, going_home & ~(pinned & welcome), safe


@compiled
def _is_new(room: Record, state: State) -> bool:
    """A state that has been forgotten is only searched again."""
    covered, pinned, home = state
    seen = room.seen[hash_of(state) >> (64 - SEEN_BITS) & ((1 << SEEN_BITS) - 1)]
    is_new = (seen[0] != covered | pinned) | (seen[1] != home) | (seen[2] != room.searches)
    seen[0], seen[1], seen[2] = covered | pinned, home, room.searches
    return is_new


@compiled
def stays_pinned(room: Record, position: Position, deal: Array, effort: int) -> bool:
    """True proves the position lost; False proves nothing. `effort` is the most steps to take."""
    state, depth = _lay_out(room, position, deal), 0
    room.searches += 1
    for _ in range(effort):
        if state[1] == 0:
            return False
        leaving, going_home, safe = _steps_from(state, int64(position.rules))
        if safe:
            state = after(room, state, first_of(safe), safe)
            continue
        if not _is_new(room, state):
            leaving = going_home = 0
        while not leaving | going_home:
            if depth == 0:
                return True
            depth -= 1
            kept = room.series[depth]
            state, leaving, going_home = (kept[0], kept[1], kept[2]), kept[3], kept[4]
        goes_home = going_home != 0
        card = first_of(going_home if goes_home else leaving)
        kept = room.series[depth]
        kept[0], kept[1], kept[2] = state
        kept[3], kept[4] = leaving & ~(only(card) * (not goes_home)), going_home & ~only(card)
        state, depth = after(room, state, card, going_home), depth + 1
    return False
