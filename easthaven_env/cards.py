"""Cards are the numbers 0..51: clubs, diamonds, hearts and spades, each from Ace to King."""

from typing import Any, TypeVar

import numpy as np

from easthaven_env.checks import whole_number

Cards = TypeVar("Cards", int, np.ndarray[Any, Any])

SUIT_LETTERS = "CDHS"
RANK_LETTERS = "A23456789TJQK"
CARD_NAMES = tuple(rank + suit for suit in SUIT_LETTERS for rank in RANK_LETTERS)


def rank(card: Cards) -> Cards:
    """1 for an Ace, up to 13 for a King. It takes an array of cards too."""
    return card % 13 + 1


def suit(card: Cards) -> Cards:
    """The index of the card's suit in "CDHS", and of its foundation."""
    return card // 13


def is_red(card: Any) -> Any:
    """Whether the card is a diamond or a heart. It takes an array of cards too."""
    return (card >= 13) & (card < 39)


def card_name(card: int) -> str:
    """Such as "AC", "TH" or "KS"."""
    return CARD_NAMES[whole_number(card, "a card", most=51)]
