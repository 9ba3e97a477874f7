"""Deals: the order of the 52 cards, hidden ones included."""

import functools
import random
import re
import reprlib
import warnings
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from itertools import islice

import numpy as np

from easthaven_env.cards import CARD_NAMES, SUIT_LETTERS
from easthaven_env.checks import InputError, true_or_false, whole_number
from easthaven_env.core.cardsets import CARDS, KING
from easthaven_env.core.position import COLUMN_CARDS, COLUMNS, STOCK_START, Array
from easthaven_env.text import parse_cards

MOST_DEALS = 1_000_000  # in one batch or pool
_FIRST_LONG_PYSOL_GAME = 32000
_MOST_MICROSOFT = 2**33 - 1
_NUMBER = re.compile(r"[-+]?([0-9]+(_[0-9]+)*|[1-9][0-9]{0,2}(,[0-9]{3})+)")
_MOST_DIGITS = 100
_CARD_NUMBERS = {name: card for card, name in enumerate(CARD_NAMES)}


@dataclass(frozen=True, init=False)
class Deal:
    """Column `j` is `cards[3j : 3j + 3]`, the last one face up. The stock is `cards[21:]`."""

    cards: tuple[int, ...]

    def __init__(self, cards: Iterable[int]) -> None:
        if isinstance(cards, str | bytes):
            raise TypeError("Deal takes card numbers; Deal.parse reads text")
        if not isinstance(cards, Iterable) or isinstance(cards, Set | Mapping):
            raise TypeError(
                f"Deal takes 52 cards in order, not {type(cards).__name__}; "
                "Deal.numbered takes a deal's number"
            )
        pack = tuple(
            whole_number(card, "a card", most=CARDS - 1) for card in islice(cards, CARDS + 1)
        )
        if len(pack) != CARDS:
            raise InputError(
                f"a deal has 52 cards, not {'more' if len(pack) > CARDS else len(pack)}"
            )
        if len(set(pack)) != CARDS:
            doubled = next(card for card in pack if pack.count(card) > 1)
            missing = min(set(range(CARDS)) - set(pack))
            raise InputError(
                f"the deal has {CARD_NAMES[doubled]} twice and no {CARD_NAMES[missing]}"
            )
        object.__setattr__(self, "cards", pack)

    @classmethod
    def numbered(cls, number: int) -> "Deal":
        """Deals 0..9999 are kept for published figures; tune on 10000..99999."""
        return cls(list(_numbered_pack(number)))

    @classmethod
    def pysol(cls, number: int, microsoft: bool = False) -> "Deal":
        """PySolFC's Easthaven game of this number; with `microsoft`, its game "ms" + number."""
        most = _MOST_MICROSOFT if true_or_false(microsoft, "microsoft") else None
        number = whole_number(number, "a PySolFC game number", 1, most)
        pile = _pysol_pack(number, microsoft or number < _FIRST_LONG_PYSOL_GAME)[::-1]
        rows = pile[:STOCK_START]
        columns = [card for column in range(COLUMNS) for card in rows[column::COLUMNS]]
        return cls(columns + pile[STOCK_START:])

    @classmethod
    def parse(cls, text: str | bytes) -> "Deal":
        """A typed layout or 52 cards, as text or as a file's bytes, of at most 64 KiB.

        Raises:
            ValueError: naming the line of a missing, doubled or unknown card, or of a shape that
                could mean two deals.
        """
        return cls(parse_cards(text))

    def __str__(self) -> str:
        """The layout, one column a line, as `parse` reads it."""
        names = [CARD_NAMES[card] for card in self.cards]
        columns = [
            f"Column {column + 1}: {' '.join(names[COLUMN_CARDS * column :][:COLUMN_CARDS])}"
            for column in range(COLUMNS)
        ]
        return "\n".join([*columns, f"Stock: {' '.join(names[STOCK_START:])}"])


def as_deal(deal: Deal | int | str) -> Deal:
    deal = _read_label(deal) if isinstance(deal, str) else deal
    return deal if isinstance(deal, Deal) else Deal.numbered(deal)


def deal_label(deal: Deal | int | str) -> str:
    """One short text for a deal, which `as_deal` reads back: "12", "pysol:7" or the 52 cards."""
    read = _read_label(deal) if isinstance(deal, str) else deal
    if not isinstance(read, Deal):
        return str(whole_number(read, "a deal's number"))
    if isinstance(deal, str) and is_numbered(deal):
        number, microsoft = _pysol_number(deal)
        return f"pysol:{'ms' * (microsoft and number >= _FIRST_LONG_PYSOL_GAME)}{number}"
    return " ".join(CARD_NAMES[card] for card in read.cards)


def is_numbered(text: str) -> bool:
    """Whether it is a number or `pysol:N`, and so neither cards nor a file's name."""
    return bool(_NUMBER.fullmatch(text.strip())) or text.strip().lower().startswith("pysol:")


def deal_array(deal: Deal) -> Array:
    """The deal as the compiled core reads it."""
    return np.array(deal.cards, np.int8)


def deal_without_opening(cards: Iterable[int]) -> Deal:
    """One that was imagined in mid-game, when nobody knows any more where the seen cards lay."""
    deal = Deal(cards)
    object.__setattr__(deal, "_lacks_opening", True)
    return deal


def opening_cards(deal: Deal | int | str) -> bytes:
    """The cards of a deal, its number or its label, for a game that starts from the opening."""
    deal = _read_label(deal) if isinstance(deal, str) else deal
    if not isinstance(deal, Deal):
        return _numbered_pack(deal)
    if hasattr(deal, "_lacks_opening"):
        warnings.warn(
            "this deal was sampled in mid-game, and fits only the cards that were unseen then: "
            "the sampled game's actions do not replay from its opening. Use the game's copy() "
            "and undo() instead",
            stacklevel=3,
        )
    return bytes(deal.cards)


def list_deals(deals: Iterable[Deal | int | str], least: int = 1) -> list[Deal | int]:
    """With labels read."""
    if isinstance(deals, str | bytes) or not isinstance(deals, Iterable):
        raise TypeError(f"deals must be a collection of numbers or Deals, not {deals!r:.40}")
    listed = list(islice(deals, MOST_DEALS + 1))
    if not least <= len(listed) <= MOST_DEALS:
        raise InputError(f"deals must hold from {least} to {MOST_DEALS:,} deals")
    read = (_read_label(deal) if isinstance(deal, str) else deal for deal in listed)
    # An environment's spec stores a Deal as its fields.
    return [Deal(**deal) if isinstance(deal, dict) else deal for deal in read]


def stack_deals(deals: Iterable[Deal | int | str], least: int = 1) -> Array:
    """Deals, their numbers or their labels, as one row each."""
    cards = bytearray().join(map(opening_cards, list_deals(deals, least)))
    return np.frombuffer(cards, np.int8).reshape(-1, CARDS)


def _read_label(text: str) -> Deal | int:
    if _NUMBER.fullmatch(text.strip()):
        return _number(text.strip())
    if is_numbered(text):
        return Deal.pysol(*_pysol_number(text))
    names = text.split()
    if len(names) == CARDS and set(names) == _CARD_NUMBERS.keys():  # far quicker than `parse`
        return Deal(_CARD_NUMBERS[name] for name in names)
    try:
        return Deal.parse(text)
    except InputError as error:
        cause = f": {error}".replace(": line 1:", ":") if len(text) > CARDS else ""
        raise InputError(
            f"{reprlib.repr(text)} is not a deal's number, pysol:N or 52 cards{cause}"
        ) from None


def _pysol_number(text: str) -> tuple[int, bool]:
    """As PySolFC reads a number: without its separators and a last L, and "ms" for Microsoft's."""
    digits = re.sub(r"[\s#_.,-]", "", text.partition(":")[2].lower()).removesuffix("l")
    return _number(digits.removeprefix("ms")), digits.startswith("ms")


def _number(text: str) -> int:
    if len(text) > _MOST_DIGITS or not _NUMBER.fullmatch(text):
        raise InputError(
            f"{reprlib.repr(text)} is not a whole number of at most {_MOST_DIGITS} digits"
        )
    return int(text.replace(",", ""))


def _numbered_pack(number: int) -> bytes:
    return _shuffled(whole_number(number, "a deal's number"))


@functools.lru_cache(8192)  # the solver and each agent ask for the same deals in turn
def _shuffled(number: int) -> bytes:
    cards = list(range(CARDS))
    random.Random(number).shuffle(cards)
    return bytes(cards)


def _pysol_pack(number: int, microsoft: bool) -> list[int]:
    if microsoft:
        pack = [suit * KING + rank for rank in range(KING) for suit in range(4)]
    else:
        pack = [SUIT_LETTERS.index(suit) * KING + rank for suit in "CSHD" for rank in range(KING)]
    draws, twister = _microsoft_draws(number), random.Random(number)
    for last in range(CARDS - 1, 0, -1):
        other = next(draws) % (last + 1) if microsoft else int(twister.random() * (last + 1))
        pack[last], pack[other] = pack[other], pack[last]
    return pack


def _microsoft_draws(number: int) -> Iterator[int]:
    """FreeCell's generator, with FreeCell Pro's two extensions for numbers from 2**31 on."""
    state = number
    while True:
        state = (214013 * state + 2531011) % 2**32
        if number >= 2**32:
            yield (state >> 16) + 1
        else:
            yield state >> 16 & 0x7FFF | (number >= 2**31) << 15
