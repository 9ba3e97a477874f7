"""A position made from the cards in sight, and the checks that a game could have led to it."""

import reprlib
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from easthaven_env.cards import CARD_NAMES, rank, suit
from easthaven_env.checks import InputError, whole_number
from easthaven_env.core.cardsets import CARDS, CHILDREN, KING, SUITS
from easthaven_env.core.observing import FACE_DOWN_SLOTS, HIDDEN_SLOTS
from easthaven_env.core.position import (
    BASE,
    COLUMN_CARDS,
    COLUMNS,
    HOME,
    KEYS,
    STOCK_CARDS,
    UNSEEN,
    Array,
    Position,
    new_position,
)
from easthaven_env.rules import Rules, rule_bits

STOCK_SIZES = (*range(STOCK_CARDS, 0, -COLUMNS), 0)
MOST_FACE_DOWN = COLUMN_CARDS - 1

Hidden = list[int | None]  # cards that lie face down, with None for each that is not known


class SeenCards(Protocol):
    """What it takes to draw or write a position, and to read its moves. A `View` has it all."""

    @property
    def columns(self) -> tuple[tuple[int, ...], ...]: ...
    @property
    def face_down(self) -> tuple[int, ...]: ...
    @property
    def foundations(self) -> tuple[int, ...]: ...
    @property
    def stock(self) -> int: ...
    @property
    def rounds_left(self) -> int: ...
    @property
    def rules(self) -> Rules: ...
    @property
    def known(self) -> Array: ...
    def legal_actions(self) -> list[int]: ...


class PlaceError(InputError):
    """`place` is the column, or the entry of `known`, that is at fault, counted from 0."""

    def __init__(self, text: str, place: int = 0) -> None:
        super().__init__(text)
        self.place = place


def position_from(
    columns: Sequence[Sequence[int]],
    face_down: Sequence[int],
    foundations: Sequence[int],
    rules: Rules,
) -> Position:
    position = new_position()
    beneath = position["beneath"]
    beneath[:], position["rules"] = UNSEEN, rule_bits(rules)
    for pile, reached in enumerate(_sized(foundations, "foundations", SUITS)):
        position["foundation"][pile] = reached = whole_number(reached, "a foundation", most=KING)
        beneath[pile * KING : pile * KING + reached] = HOME
    piles = _sized(columns, "columns", COLUMNS), _sized(face_down, "face_down", COLUMNS)
    for column, (cards, hidden) in enumerate(zip(*piles, strict=True)):
        _lay_column(position, column, cards, whole_number(hidden, "a count of face-down cards"))

    stock = int(np.sum(beneath == UNSEEN) - position["face_down"].sum())
    if stock not in STOCK_SIZES:
        raise InputError(_why_no_stock(stock))
    position["dealt"] = STOCK_CARDS - stock
    position["key"] = np.bitwise_xor.reduce(KEYS[np.arange(CARDS), beneath])
    _check_breaks(columns, STOCK_CARDS - stock, rules)
    return position


def check_known(position: Position, known: Sequence[int] | Array | None) -> Array:
    """A fresh array of the hidden cards that a player knows, laid out as by `write_hidden`."""
    slots = np.zeros(HIDDEN_SLOTS, np.uint8)
    for slot, entry in enumerate(() if known is None else _sized(known, "known", HIDDEN_SLOTS)):
        if whole_number(entry, "an entry of known (1 + a card, or 0)", most=CARDS):
            if fault := _why_not_known(position, slot, entry - 1, twice=entry in slots):
                raise PlaceError(f"{CARD_NAMES[entry - 1]} {fault}", slot)
            slots[slot] = entry
    return slots


def known_cards(seen: SeenCards) -> tuple[list[Hidden], Hidden]:
    """Each column's face-down cards from the deepest, and the stock up to its last known card."""
    entries = seen.known.tolist()
    cards = [entry - 1 if entry else None for entry in entries]
    stock = cards[FACE_DOWN_SLOTS:]
    while stock and stock[-1] is None:
        stock.pop()
    columns = enumerate(seen.face_down)
    return [cards[MOST_FACE_DOWN * column :][:count][::-1] for column, count in columns], stock


def is_home(card: int, seen: SeenCards) -> bool:
    return rank(card) <= seen.foundations[suit(card)]


def _why_not_known(position: Position, slot: int, card: int, twice: bool) -> str | None:
    if slot < FACE_DOWN_SLOTS:
        column, depth = divmod(slot, MOST_FACE_DOWN)
        pile, size = f"face-down cards of column {column + 1}", position["face_down"][column]
    else:
        pile, size, depth = "stock", STOCK_CARDS - position["dealt"], slot - FACE_DOWN_SLOTS
    if depth >= size:
        return f"cannot be card {depth + 1} of the {pile}: the count there is {size}"
    if position["beneath"][card] != UNSEEN:
        return f"appears twice, in sight and as a known card in the {pile}"
    return "appears twice among the known cards" if twice else None


def _sized(values: Any, what: str, size: int) -> Any:
    if not isinstance(values, Sequence | np.ndarray) or len(values) != size:
        raise InputError(f"{what} must be a list of {size}, not {reprlib.repr(values)}")
    return values


def _lay_column(position: Position, column: int, cards: Sequence[int], hidden: int) -> None:
    name, beneath, place = f"column {column + 1}", position["beneath"], BASE + column
    if hidden > MOST_FACE_DOWN:
        text = f"{name} has {hidden} face-down cards, and can have {MOST_FACE_DOWN} at most"
        raise PlaceError(text, column)
    if hidden and not len(cards):
        raise PlaceError(f"{name} ends in a face-down card, which would have been turned", column)
    for card in cards:
        card = whole_number(card, "a card", most=CARDS - 1)
        if beneath[card] != UNSEEN:
            other = beneath[card]
            while other < BASE:
                other = beneath[other]
            first = "on its foundation" if other == HOME else f"in column {other - BASE + 1}"
            raise PlaceError(f"{CARD_NAMES[card]} appears twice, {first} and in {name}", column)
        beneath[card], place = place, card
    position["top"][column], position["face_down"][column] = place, hidden


def _why_no_stock(stock: int) -> str:
    nearest = min(STOCK_SIZES, key=lambda size: abs(size - stock))
    count = abs(nearest - stock)
    fault = "missing" if nearest < stock else "too many"
    sizes = f"{', '.join(map(str, STOCK_SIZES[:-1]))} or 0"
    return (
        f"the cards on the table leave {stock} for the stock, which can only hold {sizes}; "
        f"perhaps {'a card is' if count == 1 else f'{count} cards are'} {fault}"
    )


def _check_breaks(columns: Sequence[Sequence[int]], dealt: int, rules: Rules) -> None:
    """Only the stock lays a card on one that it does not build on."""
    total = 0
    for column, cards in enumerate(columns):
        breaks = [
            pair for pair in pairwise(cards) if not int(CHILDREN[pair[0]]) >> int(pair[1]) & 1
        ]
        total += len(breaks)
        # Where any pile moves, such pairs can gather in one column.
        received = len(range(column, dealt, COLUMNS))
        if total > dealt if rules.groups == "any" else len(breaks) > received:
            lower, upper = (CARD_NAMES[card] for card in breaks[-1])
            raise PlaceError(
                f"column {column + 1} cannot be: {upper} does not build on {lower}, and the "
                f"{dealt} cards dealt from the stock are too few to explain all such pairs; "
                "a column runs from its deepest card to its top",
                column,
            )
