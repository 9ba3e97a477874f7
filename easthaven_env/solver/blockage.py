"""Proves a loss early, by showing that even a far more generous game cannot be won.

In that game a card is *pinned* until there is some way for it to leave its place. From then on it
is *loose*: it lies in every column that it could have reached, all at once, and is in nobody's
way. Nothing is ever used up, so there is no choice to make. Each round, everything that can
happen does, and then the next cards are dealt on top. Every real line of play stays within what
this game allows, so a card that does not get home here never gets home.
"""

from typing import Any

import numpy as np

from easthaven_env.core.cardsets import (
    ACE,
    ALL_CARDS,
    CARDS,
    KING,
    KINGS,
    NO_CARD,
    RANK,
    SUITS,
    card_of,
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
    is_card,
)

RELAXED = np.dtype(
    [
        ("home", np.int64),  # the cards that may be home
        ("loose", np.int64),
        ("exposed", np.int64, COLUMNS),  # the cards that may be a column's top in this round
        ("covers", np.int64, CARDS),  # the face-up cards that a pinned card may lie on
        ("pinned", np.int8, COLUMNS),  # a column's highest pinned card, or NO_CARD
        ("under", np.int8, CARDS),  # the next pinned card down, or NO_CARD
    ],
    align=True,
)
Relaxed = Any  # one record of RELAXED

_ACES = sum(1 << card for card in range(CARDS) if RANK[card] == ACE)
_ONE_SUIT = (1 << KING) - 1


@compiled
def _other_colour(cards: int) -> int:
    """The cards of the same ranks and the other colour. The suits lie in the order CDHS."""
    black = (cards | cards >> 3 * KING) & _ONE_SUIT
    red = (cards >> KING | cards >> 2 * KING) & _ONE_SUIT
    return red | black << KING | black << 2 * KING | red << 3 * KING


@compiled
def children_of(cards: int) -> int:
    return _other_colour(cards & ~_ACES) >> 1


@compiled
def parents_of(cards: int) -> int:
    return _other_colour(cards & ~KINGS) << 1


@compiled
def _next_home(home: int) -> int:
    return (home & ~KINGS) << 1 | _ACES


@compiled
def _lay_out(game: Relaxed, position: Position, deal: Array) -> None:
    game.home = 0
    for suit in range(SUITS):
        game.home |= (only(position.foundation[suit]) - 1) << card_of(suit, ACE)
    game.loose = game.home
    for column in range(COLUMNS):
        hidden = NO_CARD
        for slot in range(COLUMN_CARDS * column, COLUMN_CARDS * column + position.face_down[column]):
            game.under[deal[slot]], game.covers[deal[slot]] = hidden, 0
            hidden = deal[slot]
        card = position.top[column]
        game.pinned[column] = card if is_card(card) else NO_CARD
        game.exposed[column] = only(card) & ALL_CARDS
        while is_card(card):
            beneath = position.beneath[card]
            game.under[card] = beneath if is_card(beneath) else hidden
            game.covers[card] = only(beneath) & ALL_CARDS
            card = beneath


@compiled
def _can_be_carried(game: Relaxed, card: int, welcome: int) -> bool:
    """Whether a pinned card may top a run with a deeper card that is welcome somewhere."""
    run = only(card)
    while run and not run & welcome:
        run = parents_of(run) & game.covers[card]
        under = game.under[card]
        if under != NO_CARD and contains(run, under):
            # The run goes on either through that pinned card, or through a loose one above it.
            if run != only(under):
                return True
            card = under
    return run != 0


@compiled
def _loosen(game: Relaxed, column: int, welcome: int, rules: int) -> None:
    """Free the pinned cards of a column that have somewhere to go."""
    card = game.pinned[column]
    while card != NO_CARD:
        if contains(_next_home(game.home), card):
            game.home |= only(card)
        elif not contains(welcome, card) and (
            rules & SINGLE_CARDS or not _can_be_carried(game, card, welcome)
        ):
            break
        game.loose |= only(card)
        game.exposed[column] |= game.covers[card]
        card = game.under[card]
        if card != NO_CARD:
            game.exposed[column] |= only(card)
    game.pinned[column] = card


@compiled
def _play_round(game: Relaxed, rules: int) -> bool:
    """Let everything happen that can. False if a space opens for any card: then all can."""
    before = (0, 0, 0)
    while True:
        exposed = spaces = total = 0
        for column in range(COLUMNS):
            exposed |= game.exposed[column]
            total += game.exposed[column]
            spaces += game.pinned[column] == NO_CARD
        if spaces and not rules & KINGS_ONLY:
            return False
        game.home |= exposed & game.loose & _next_home(game.home)
        if before == (total + spaces, game.home, game.loose):  # all of them only ever grow
            return True
        before = (total + spaces, game.home, game.loose)

        welcome = children_of(exposed) | (KINGS if spaces else 0)
        in_reach = exposed & game.loose | (game.home if rules & TAKE_BACK else 0)
        for column in range(COLUMNS):
            _loosen(game, column, welcome, rules)
            fitting = children_of(game.exposed[column])
            if game.pinned[column] == NO_CARD:
                fitting |= KINGS
            game.exposed[column] |= fitting & in_reach


@compiled
def is_blocked(game: Relaxed, position: Position, deal: Array) -> bool:
    """True proves the position lost; False proves nothing. `game` is room to work in."""
    if position.rules & ANY_PILE:
        return False
    _lay_out(game, position, deal)
    slot = STOCK_START + position.dealt
    while _play_round(game, position.rules):
        if slot == CARDS:
            return game.home != ALL_CARDS
        for column in range(min(COLUMNS, CARDS - slot)):
            card = deal[slot]
            game.under[card], game.covers[card] = game.pinned[column], game.exposed[column]
            game.pinned[column], game.exposed[column] = card, only(card)
            slot += 1
    return False
