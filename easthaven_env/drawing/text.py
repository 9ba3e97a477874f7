"""The table in plain ASCII."""

from itertools import zip_longest

from easthaven_env.cards import CARD_NAMES, RANK_LETTERS, SUIT_LETTERS
from easthaven_env.seen_cards import SeenCards

_FACE_DOWN = "##"
_EMPTY = "--"


def draw_text(view: SeenCards) -> str:
    """The stock, the foundations, and the columns growing downwards under their numbers."""
    homes = [
        RANK_LETTERS[reached - 1] + suit if reached else _EMPTY
        for suit, reached in zip(SUIT_LETTERS, view.foundations, strict=True)
    ]
    columns = [
        [f"{number:2}", *([_FACE_DOWN] * hidden + [CARD_NAMES[card] for card in cards] or [_EMPTY])]
        for number, (hidden, cards) in enumerate(zip(view.face_down, view.columns, strict=True), 1)
    ]
    rows = ["  ".join(row).rstrip() for row in zip_longest(*columns, fillvalue="  ")]
    rounds = "1 round" if view.rounds_left == 1 else f"{view.rounds_left} rounds"
    stock = f"{view.stock} cards, {rounds} left" if view.stock else "empty"
    return "\n".join([f"Stock: {stock}", f"Foundations: {' '.join(homes)}", "", *rows])
