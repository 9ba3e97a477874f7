"""A relaxed game, which can follow every real line of play, and has few choices to make.

A card is *pinned* until there is some way for it to leave its place. From then on it is *free*:
it lies in every column that it could have reached, all at once, and is in nobody's way. Each
round, everything that can happen does, and then the next cards are dealt on top. Only two things
are ever used up, and blockage.py tries every way of sharing them out.

**A scarce parent.** Two twins build on the same two parents. While only one of the parents has
been uncovered, it serves whoever *claims* it first: either twin by sitting on it, or the parent
itself by going home. In the real game a twin that sits there can leave only for its foundation,
for the other parent or for a space, and until then it shuts out the other claims. So a claim
holds here until one of those three could have happened. Where cards move singly, a twin also
keeps the parent from moving, unless a space lets it step aside. Where cards may be taken back, a
parent can return from home, so no claim holds.

**A space,** where any card may fill one. A card that is put there is pinned there.
"""

import numpy as np

from easthaven_env.core.cardsets import (
    ALL_CARDS,
    CARDS,
    KINGS,
    NO_CARD,
    PARENTS,
    children_of,
    contains,
    first_of,
    next_home,
    only,
    parents_of,
    twins_of,
)
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import NO_COLUMN
from easthaven_env.core.position import (
    COLUMN_CARDS,
    COLUMNS,
    KINGS_ONLY,
    SINGLE_CARDS,
    STOCK_START,
    TAKE_BACK,
    Array,
    Position,
    Record,
    home_cards,
    is_card,
)

# The kinds of claim: a card is first to sit on its parent, a parent goes home before any card
# sits on it, and a card sits on its parent before that has moved. Claims are a set for each kind.
SITS_FIRST, LEAVES_FIRST, SITS_EARLY, CLAIMS = range(4)

RELAXED_GAME = np.dtype(
    [
        ("rules", np.int64),
        ("slot", np.int64),  # of the next card to be dealt
        ("home", np.int64),  # the cards that may be home
        ("gone", np.int64),  # those of them that were not home at the start
        ("free", np.int64),
        ("moved", np.int64),  # the cards that have been free
        ("uncovered", np.int64),  # the cards that may have been a column's top
        ("in_runs", np.int64),  # the cards that lay on a parent at the start
        ("sitting", np.int64),  # the cards that have claimed a parent
        ("released", np.int64),  # the cards that may have left their parent for a space
        ("evicted", np.int64),  # those that did so in this round, to give way to another claim
        ("spaces", np.int64),  # the columns, as bits, that may be empty and would take any card
        ("fillers", np.int64),  # the cards that could gain by going there
        ("exposed", np.int64, COLUMNS),  # the cards that may be a column's top in this round
        ("carriers", np.int64, COLUMNS),  # the cards that, moved, take along its highest pinned one
        ("covers", np.int64, CARDS),  # the face-up cards that a pinned card may lie on
        ("pinned", np.int8, COLUMNS),  # a column's highest pinned card, or NO_CARD
        ("under", np.int8, CARDS),  # the next pinned card down, or NO_CARD
    ],
    align=True,
)


@compiled
def _carriers_of(game: Record, card: int) -> int:
    """A pinned card, and the deeper cards of every run that it may be the top of."""
    carriers = only(card)
    while not game.rules & SINGLE_CARDS:
        run = PARENTS[card] & game.covers[card]
        while run:
            carriers |= run
            run = parents_of(run) & game.covers[card]
        card = game.under[card]
        if card == NO_CARD or not contains(carriers, card):
            break
    return carriers


@compiled
def _pin(game: Record, column: int, card: int) -> None:
    """Make a card, or NO_CARD, the highest pinned one of its column."""
    game.pinned[column] = card
    game.carriers[column] = 0
    if card != NO_CARD:
        game.carriers[column] = _carriers_of(game, card)
        game.exposed[column] |= only(card)


@compiled
def _unpin(game: Record, column: int) -> None:
    card = game.pinned[column]
    game.exposed[column] |= game.covers[card]
    _pin(game, column, game.under[card])


@compiled
def lay_out(game: Record, position: Position, deal: Array) -> None:
    game.rules, game.slot = position.rules, STOCK_START + position.dealt
    game.home = game.free = home_cards(position)
    game.gone = game.moved = game.uncovered = game.sitting = game.released = game.evicted = 0
    in_runs = 0
    for column in range(COLUMNS):
        hidden = NO_CARD
        for depth in range(position.face_down[column]):
            card = deal[COLUMN_CARDS * column + depth]
            game.under[card], game.covers[card] = hidden, 0
            hidden = card
        card = top = position.top[column]
        while is_card(card):
            beneath = position.beneath[card]
            game.under[card] = beneath if is_card(beneath) else hidden
            game.covers[card] = only(beneath) & ALL_CARDS
            in_runs |= contains(PARENTS[card], beneath) << card
            card = beneath
        game.exposed[column] = 0
        _pin(game, column, top if is_card(top) else NO_CARD)
    game.in_runs = in_runs


@compiled
def _with_twins(cards: int) -> int:
    return cards | twins_of(cards)


@compiled
def play_round(game: Record, barred: Array, conflicts: Array) -> None:
    """Free every card that can be, with no `barred` claim, and with no card put in a space.

    Adds to `conflicts` the claims that are then in the way of a move.
    """
    exposed = empty = 0
    for column in range(COLUMNS):
        exposed |= game.exposed[column]
        empty |= (game.pinned[column] == NO_CARD) << column
    while True:
        spaces = 0 if game.rules & KINGS_ONLY else empty
        fitting = children_of(exposed) | (KINGS if empty else 0)
        game.uncovered |= exposed
        plenty = children_of(game.uncovered & twins_of(game.uncovered)) | _with_twins(game.gone)
        scarce = 0 if game.rules & TAKE_BACK else ~(plenty | KINGS)  # cards, by their parent
        bound = scarce & ~_with_twins(game.released)
        sitting = game.sitting & bound
        shut_out = twins_of(sitting) & ~sitting | children_of(game.gone) | barred[SITS_FIRST]
        shut_out = bound & (shut_out | barred[SITS_EARLY] & ~children_of(game.moved))
        if not spaces:
            shut_out |= game.evicted & scarce
            shut_out |= parents_of(sitting) & ~game.moved if game.rules & SINGLE_CARDS else 0
        welcome, due = fitting & ~shut_out, next_home(game.home)
        leaving = due & ~parents_of(sitting) & ~(barred[LEAVES_FIRST] & parents_of(bound))

        if game.rules & TAKE_BACK and game.home & welcome & ~exposed:
            exposed |= game.home & welcome
            continue
        if exposed & game.free & leaving:
            game.home |= exposed & game.free & leaving
            game.gone |= exposed & game.free & leaving
            continue
        columns = carriers = tops = 0
        for column in range(COLUMNS):
            top = only(game.pinned[column] & 63) & ALL_CARDS
            # A card that rides on another into a space is free, and that other card pays.
            ways = game.carriers[column] & (welcome | (~top if spaces else 0)) | top & leaving
            columns |= (ways != 0) << column
            carriers |= game.carriers[column]
            tops |= top
        if not columns:
            break
        column = first_of(columns)  # only one, since its claim may shut out the others
        freed = only(game.pinned[column])
        game.free |= freed
        game.moved |= freed
        game.home |= freed & leaving
        game.gone |= freed & leaving
        game.sitting |= freed & ~leaving & (welcome | game.in_runs)
        _unpin(game, column)
        exposed |= game.exposed[column]
        empty |= (game.pinned[column] == NO_CARD) << column

    kept_off = carriers & fitting
    in_the_way = twins_of(kept_off) | children_of(due & (tops | exposed & game.free))
    conflicts[SITS_FIRST] |= sitting & in_the_way
    conflicts[LEAVES_FIRST] |= game.gone & parents_of(kept_off & bound)
    if game.rules & SINGLE_CARDS:
        conflicts[SITS_EARLY] |= sitting & children_of(kept_off)
    game.spaces = spaces
    game.fillers = tops | bound & in_the_way & exposed & game.free & ~game.home if spaces else 0


@compiled
def column_pinning(game: Record, card: int) -> int:
    """The column whose highest pinned card it is, or NO_COLUMN."""
    found = NO_COLUMN
    for column in range(COLUMNS):
        found = column if game.pinned[column] == card else found
    return found


@compiled
def is_alone(game: Record, card: int) -> bool:
    """Whether nothing can lie beneath a card that is not free."""
    return not contains(game.free, card) and game.under[card] == NO_CARD and not game.covers[card]


@compiled
def fill_space(game: Record, space: int, card: int) -> None:
    """A free card goes there to give way to another claim, so it cannot come back at once."""
    if contains(game.free, card):
        game.free &= ~only(card)
        game.released |= only(card)
        game.evicted |= only(card)
    else:
        _unpin(game, column_pinning(game, card))
    game.under[card], game.covers[card] = NO_CARD, 0
    _pin(game, space, card)


@compiled
def deal_round(game: Record, deal: Array) -> None:
    """Lay each free card in reach wherever it could be by now, and then deal on top of them all."""
    in_reach = game.home if game.rules & TAKE_BACK else 0
    for column in range(COLUMNS):
        in_reach |= game.exposed[column] & game.free
    if game.spaces:
        game.released |= in_reach & ~game.home
    game.evicted = 0
    for column in range(COLUMNS):
        arriving = children_of(game.exposed[column]) & in_reach
        if game.pinned[column] == NO_CARD:
            arriving |= in_reach & KINGS if game.rules & KINGS_ONLY else in_reach
        while arriving & ~game.exposed[column]:
            game.exposed[column] |= arriving
            arriving = children_of(arriving) & in_reach
        if game.slot + column < CARDS:
            card = deal[game.slot + column]
            game.under[card], game.covers[card] = game.pinned[column], game.exposed[column]
            game.exposed[column] = 0
            _pin(game, column, card)
    game.slot += COLUMNS
