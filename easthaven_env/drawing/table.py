"""The table in plain ASCII, and as a picture."""

from collections.abc import Container
from io import BytesIO
from itertools import zip_longest

import numpy as np
from PIL import Image

from easthaven_env.cards import CARD_NAMES, RANK_LETTERS, SUIT_LETTERS
from easthaven_env.core.cardsets import KING
from easthaven_env.core.position import COLUMNS, Array
from easthaven_env.drawing import sprites
from easthaven_env.drawing.sprites import CARD_HEIGHT, CARD_WIDTH, FULL_INDEX
from easthaven_env.seen_cards import Hidden, SeenCards, known_cards

# Multiples of 16, which video encoders like. The height takes a column of all 52 cards.
WIDTH, HEIGHT = 864, 704

_FELT, _SIDE_FELT = "#1e7049", "#185e3d"
_MARGIN, _GAP = 15, 11
_SIDE_WIDTH = CARD_WIDTH + 2 * _MARGIN
_FIRST_COLUMN, _COLUMN_PITCH = _SIDE_WIDTH + 18, CARD_WIDTH + 13
_FACE_DOWN_STEP, _KNOWN_STEP = 11, 18


def draw_text(view: SeenCards) -> str:
    """The stock, the foundations, and the columns growing downwards under their numbers."""
    face_down, known_stock = known_cards(view)
    homes = [
        RANK_LETTERS[reached - 1] + suit if reached else "--"
        for suit, reached in zip(SUIT_LETTERS, view.foundations, strict=True)
    ]
    columns = []
    for number, (hidden, cards) in enumerate(zip(face_down, view.columns, strict=True), 1):
        places = ["##" if card is None else f"[{CARD_NAMES[card]}]" for card in hidden]
        columns.append([f"{number:2}", *(places + [CARD_NAMES[card] for card in cards] or ["--"])])
    rows = [
        "".join(f"{it:^4}" for it in row).rstrip() for row in zip_longest(*columns, fillvalue="")
    ]
    if not any(row.startswith("[") for row in rows):
        rows = [row[1:] for row in rows]
    rounds = "1 round" if view.rounds_left == 1 else f"{view.rounds_left} rounds"
    lines = [f"Stock: {view.stock} cards, {rounds} left" if view.stock else "Stock: empty"]
    if known_stock:
        names = ("##" if card is None else CARD_NAMES[card] for card in known_stock)
        lines.append(f"Known stock: {' '.join(names)}")
    return "\n".join([*lines, f"Foundations: {' '.join(homes)}", "", *rows])


def draw_picture(view: SeenCards, marked: Container[int] = ()) -> Array:
    """A fresh RGB array of shape (704, 864, 3). The `marked` cards that show get a gold edge.

    Known cards of the stock lie along the foot, under the columns that they will be dealt to.
    """
    face_down, known_stock = known_cards(view)
    foot = HEIGHT - len(known_stock[::COLUMNS]) * _KNOWN_STEP
    table = Image.new("RGB", (WIDTH, HEIGHT), _FELT)
    table.paste(_SIDE_FELT, (0, 0, _SIDE_WIDTH, HEIGHT))
    stock = (
        sprites.stock_top(view.rounds_left) if view.stock else sprites.empty_place(label="Stock")
    )
    _lay(table, stock, _MARGIN, _MARGIN)
    for suit, reached in enumerate(view.foundations):
        card, top = suit * KING + reached - 1, _MARGIN + (suit + 1) * (CARD_HEIGHT + _GAP)
        if reached:
            _lay(table, sprites.face(card), _MARGIN, top, card in marked)
        else:
            _lay(table, sprites.empty_place(suit), _MARGIN, top)
    for column, (hidden, cards) in enumerate(zip(face_down, view.columns, strict=True)):
        left = _FIRST_COLUMN + column * _COLUMN_PITCH
        if cards:
            _lay_column(table, left, hidden, cards, marked, foot)
        else:
            label = "Kings" if view.rules.spaces == "kings" else ""
            _lay(table, sprites.empty_place(label=label), left, _MARGIN)
        for row, coming in enumerate(known_stock[column::COLUMNS]):
            _lay(table, _hidden_sprite(coming), left, foot + row * _KNOWN_STEP)
    return np.array(table)


def draw_png(view: SeenCards, marked: Container[int] = ()) -> bytes:
    """The picture as the content of a PNG file, which notebooks show."""
    file = BytesIO()
    Image.fromarray(draw_picture(view, marked)).save(file, "PNG")
    return file.getvalue()


def _lay_column(
    table: Image.Image,
    left: int,
    hidden: Hidden,
    cards: tuple[int, ...],
    marked: Container[int],
    foot: int = HEIGHT,
) -> None:
    top = _MARGIN
    for face_down in hidden:
        _lay(table, _hidden_sprite(face_down), left, top)
        top += _FACE_DOWN_STEP if face_down is None else _KNOWN_STEP
    *covered, uppermost = cards
    step = min(FULL_INDEX, (foot - top - CARD_HEIGHT - 2) // max(1, len(covered)))
    for card in covered:
        _lay(table, sprites.covered_face(card, step), left, top, card in marked)
        top += step
    _lay(table, sprites.face(uppermost), left, top, uppermost in marked)


def _hidden_sprite(card: int | None) -> Image.Image:
    return sprites.back() if card is None else sprites.covered_face(card, _KNOWN_STEP, True)


def _lay(
    table: Image.Image, sprite: Image.Image, left: int, top: int, marked: bool = False
) -> None:
    table.paste(sprite, (left, top), mask=sprite)
    if marked:
        _lay(table, sprites.mark(), left, top)
