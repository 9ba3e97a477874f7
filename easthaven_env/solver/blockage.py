"""Proves a loss early, by showing that even a far more generous game cannot be won.

In that game a card is *pinned* until there is some way for it to leave its place. From then on it
is *free*: it lies in every column that it could have reached, all at once, and is in nobody's
way. Nothing is ever used up, so there is no choice to make. Each round, everything that can
happen does, and then the next cards are dealt on top. Every real line of play stays within what
this game allows, so a card that does not get home here never gets home.
"""

import numpy as np

from easthaven_env.core.cardsets import (
    ALL_CARDS,
    CARDS,
    KINGS,
    NO_CARD,
    PARENTS,
    contains,
    only,
)
from easthaven_env.core.jit import compiled
from easthaven_env.core.position import (
    ANY_PILE,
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
from easthaven_env.solver.kin import children_of, next_home, parents_of

GENEROUS_GAME = np.dtype(
    [
        ("rules", np.int64),
        ("home", np.int64),  # the cards that may be home
        ("free", np.int64),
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
def _lay_out(game: Record, position: Position, deal: Array) -> None:
    game.rules = position.rules
    game.home = game.free = home_cards(position)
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
            card = beneath
        game.exposed[column] = 0
        _pin(game, column, top if is_card(top) else NO_CARD)


@compiled
def _play_round(game: Record) -> bool:
    """Free every card that can be. False if a space opens for any card: then all can be."""
    exposed = welcome = 0  # the cards that may be on top, and those that have a column to go to
    while True:
        before = (exposed, welcome, game.home, game.free)
        for column in range(COLUMNS):
            card = game.pinned[column]
            while card != NO_CARD and (
                game.carriers[column] & welcome or contains(next_home(game.home), card)
            ):
                game.free |= only(card)
                game.home |= only(card) & next_home(game.home)
                game.exposed[column] |= game.covers[card]
                card = game.under[card]
                _pin(game, column, card)
            if card == NO_CARD:
                if not game.rules & KINGS_ONLY:
                    return False
                welcome |= KINGS
            exposed |= game.exposed[column]
        welcome |= children_of(exposed)
        game.home |= exposed & game.free & next_home(game.home)
        if game.rules & TAKE_BACK:
            exposed |= game.home & welcome
        if before == (exposed, welcome, game.home, game.free):
            return True


@compiled
def _deal_round(game: Record, cards: Array) -> None:
    """Lay each free card in reach wherever it could be by now, and then deal on top of them all."""
    in_reach = game.home if game.rules & TAKE_BACK else 0
    for column in range(COLUMNS):
        in_reach |= game.exposed[column] & game.free
    for column in range(COLUMNS):
        arriving = children_of(game.exposed[column]) & in_reach
        if game.pinned[column] == NO_CARD:
            arriving |= KINGS & in_reach
        while arriving & ~game.exposed[column]:
            game.exposed[column] |= arriving
            arriving = children_of(arriving) & in_reach
        if column < len(cards):
            card = cards[column]
            game.under[card], game.covers[card] = game.pinned[column], game.exposed[column]
            game.exposed[column] = 0
            _pin(game, column, card)


@compiled
def is_blocked(game: Record, position: Position, deal: Array) -> bool:
    """True proves the position lost; False proves nothing. `game` is room to work in."""
    if position.rules & ANY_PILE:
        return False
    _lay_out(game, position, deal)
    slot = STOCK_START + position.dealt
    while _play_round(game):
        if slot >= CARDS:
            return game.home != ALL_CARDS
        _deal_round(game, deal[slot:])
        slot += COLUMNS
    return False
