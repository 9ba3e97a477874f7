"""The game once nothing more will be dealt, searched without regard to where the loose cards lie.

A card is *pinned* if it is the highest of its column that still lies where it was dealt, and
*covered* if it lies under such a card. All other cards in the columns are *loose*. Each loose card
needs a *holder*, which is a pinned or loose card that it builds on, or else a column of its own.

In a real line there is always room for them all, and carrying one about changes none of the three
sets. A real line is therefore a series of two kinds of step, each of which needs room too:

- A card goes home. It must be bare, so the loose cards have room without it as a holder.
- A pinned card leaves for a holder or a space. Where cards move singly, it must be bare as well.

`search_endgame` tries every such series. If none unpins every card, no real line wins. Each step is
for good, so the search is small. The argument fails if a card may be taken back or may carry any
pile, so under those rules the search proves nothing.
"""

import numpy as np

from easthaven_env.core.cardsets import (
    ACES,
    ALL_CARDS,
    CARDS,
    CLUBS,
    KING,
    KINGS,
    first_of,
    next_home,
    only,
    parents_of,
    size_of,
)
from easthaven_env.core.jit import compiled, int64
from easthaven_env.core.moves import can_build_on
from easthaven_env.core.position import (
    COLUMN_CARDS,
    COLUMNS,
    DEAL_WITH_GAPS,
    KINGS_ONLY,
    SINGLE_CARDS,
    Array,
    Position,
    Record,
    home_cards,
    is_card,
    keeps_to,
    stock_left,
)

HOLDS_FOR = SINGLE_CARDS | KINGS_ONLY | DEAL_WITH_GAPS
LOST, UNDECIDED = -1, -2
LONGEST_SERIES = 2 * CARDS  # each card is unpinned once, and goes home once
SEEN_BITS = 10

State = tuple[int, int, int]  # the cards that are covered, pinned and at home

LAYOUT = np.dtype(
    [
        ("space_takes", np.int64),  # the cards that may fill an empty column
        # For each card that is pinned, or will be:
        ("uncovers", np.int64, CARDS),  # what comes into reach once it has left
        ("pins", np.int64, CARDS),  # what is pinned then, if anything
    ],
    align=True,
)
# Working room for a search.
ENDGAME = np.dtype(
    [
        ("layout", LAYOUT),
        ("searches", np.int64),
        # Along the series: the state, and the three kinds of step still to try from it.
        ("series", np.int64, (LONGEST_SERIES, 6)),
        ("seen", np.int64, (1 << SEEN_BITS, 3)),  # whole states, and the search that met each
    ],
    align=True,
)

_KINDS = 2 * KING  # of card: a rank and a colour
_ONE_OF_EACH = (1 << _KINDS) - 1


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
    wanted = _tally(loose & _ONE_OF_EACH, loose >> 3 * KING | loose >> KING & CLUBS << KING)
    offered = _tally(holders >> _KINDS, holders >> KING & CLUBS | (holders & CLUBS) << KING)
    free = offered & ~wanted
    free = (free | free >> _KINDS) & _ONE_OF_EACH
    welcome = free | (free & ~CLUBS) << KING | (free & CLUBS) << 3 * KING
    return welcome, COLUMNS - size_of(pinned) - size_of(wanted & ~offered)


@compiled
def after(layout: Record, state: State, card: int, going_home: int) -> State:
    """Move a card: home if it is one of `going_home`, or else to wherever there is room."""
    covered, pinned, home = state
    if pinned & only(card):
        covered &= ~layout.uncovers[card]
        pinned ^= only(card) | layout.pins[card]
    return covered, pinned, home | only(card) & going_home


@compiled
def hash_of(state: State) -> int:
    """Its high bits are well mixed."""
    covered, pinned, home = state
    return ((covered | pinned) * 0x1E3779B97F4A7C15 + home) * 0x2545F4914F6CDD1D


@compiled
def list_steps(layout: Record, state: State, singly: bool) -> tuple[int, int, int, int]:
    """The cards that can go home safely, onto a holder, home at all, and into a space."""
    covered, pinned, home = state
    welcome, spaces = room_in(state)
    into_space = layout.space_takes * (spaces > 0)
    is_spare, can_be_bare = ACES | parents_of(welcome), ACES | parents_of(welcome | into_space)
    if singly:  # one space cannot take both a card and the one that lay on it
        welcome &= can_be_bare
        into_space &= can_be_bare if spaces > 1 else is_spare
    due = next_home(home)
    going_home = due & ~covered & can_be_bare
    # A card is of no use as a holder if each of its children is home, or can go there whenever it
    # could come to lie on it, and has no child left to hold itself.
    gone = home | due & ~parents_of(ALL_CARDS & ~home)
    safe = going_home & ~parents_of(ALL_CARDS & ~gone)
    return safe, pinned & welcome, going_home, pinned & into_space


@compiled
def is_provable(position: Position) -> bool:
    """Whether the argument covers this position."""
    return stock_left(position) == 0 and keeps_to(position, HOLDS_FOR)


@compiled
def _lay_out(layout: Record, position: Position, deal: Array) -> tuple[State, int]:
    """The state, and the face-down cards. Where runs move as one, their deepest card pins them."""
    home, in_runs = home_cards(position), position.rules & SINGLE_CARDS == 0
    layout.space_takes = KINGS if position.rules & KINGS_ONLY else ALL_CARDS
    covered, pinned, face_down = ALL_CARDS & ~home, 0, 0
    for column in range(COLUMNS):
        card, hidden, above, run = int64(position.top[column]), position.face_down[column], -1, 0
        while is_card(card):
            run |= only(card)
            beneath = int64(position.beneath[card])
            if in_runs and can_build_on(card, beneath):
                card = beneath
                continue
            if not is_card(beneath) and hidden > 0:  # an unseen card lies on no card either
                hidden -= 1
                beneath = int64(deal[COLUMN_CARDS * column + hidden])
                face_down |= only(beneath)
            pin = only(card) & (ALL_CARDS if is_card(beneath) else ~layout.space_takes)
            if above < 0:
                covered, pinned = covered & ~run, pinned | pin
            else:
                layout.uncovers[above], layout.pins[above] = run, pin
            layout.uncovers[card] = layout.pins[card] = 0
            card, above, run = beneath, card, 0
    return (covered, pinned, home), face_down


@compiled
def _is_new(endgame: Record, state: State) -> bool:
    """A state that has been forgotten is only searched again."""
    covered, pinned, home = state
    seen = endgame.seen[hash_of(state) >> (64 - SEEN_BITS) & ((1 << SEEN_BITS) - 1)]
    is_new = (seen[0] != covered | pinned) | (seen[1] != home) | (seen[2] != endgame.searches)
    seen[0], seen[1], seen[2] = covered | pinned, home, endgame.searches
    return is_new


@compiled
def search_endgame(endgame: Record, position: Position, deal: Array, most_steps: int) -> int:
    """Search depth first for a series that unpins every card.

    Returns LOST if there is none, and UNDECIDED if the steps run out. Otherwise it returns how
    often it backtracked over a step that had turned a card, as no player could.
    """
    layout, singly = endgame.layout, position.rules & SINGLE_CARDS != 0
    state, face_down = _lay_out(layout, position, deal)
    endgame.searches += 1
    depth = backtracks = 0
    for _ in range(most_steps):
        if state[1] == 0:
            return backtracks
        safe, building, going_home, into_space = list_steps(layout, state, singly)
        if safe:
            state = after(layout, state, first_of(safe), safe)
            continue
        # A card that can leave for a holder can still go home from there.
        going_home, into_space = going_home & ~building, into_space & ~building
        if not _is_new(endgame, state):
            building = going_home = into_space = 0
        while not building | going_home | into_space:
            if depth == 0:
                return LOST
            depth -= 1
            kept = endgame.series[depth]
            backtracks += kept[0] & ~state[0] & face_down != 0
            state = kept[0], kept[1], kept[2]
            building, going_home, into_space = kept[3], kept[4], kept[5]
        card = first_of(building or going_home or into_space)
        kept, goes_home = endgame.series[depth], going_home & only(card)
        kept[0], kept[1], kept[2] = state
        kept[3], kept[4] = building & ~only(card), going_home & ~only(card)
        kept[5] = into_space if goes_home else into_space & ~only(card)
        state, depth = after(layout, state, card, goes_home), depth + 1
    return UNDECIDED
