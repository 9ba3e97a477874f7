"""The table as a picture. Stock and foundations stand aside, to give columns the full height."""

from collections.abc import Container
from functools import cache
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from easthaven_env.core.cardsets import KING
from easthaven_env.drawing import sprites
from easthaven_env.drawing.sprites import CARD_HEIGHT, CARD_WIDTH, FULL_INDEX
from easthaven_env.seen_cards import SeenCards

# Multiples of 16, which video encoders like. The height takes a column of all 52 cards.
WIDTH, HEIGHT = 864, 704

_FELT, _SIDE_FELT = "#1e7049", "#185e3d"
_MARGIN, _GAP = 15, 11
_SIDE_WIDTH = CARD_WIDTH + 2 * _MARGIN
_FIRST_COLUMN, _COLUMN_PITCH = _SIDE_WIDTH + 18, CARD_WIDTH + 13
_FACE_DOWN_STEP = 11
_ROOM_FOR_STEPS = HEIGHT - _MARGIN - CARD_HEIGHT - 2


def draw_picture(view: SeenCards, marked: Container[int] = ()) -> NDArray[np.uint8]:
    """A fresh RGB array of shape (704, 864, 3). The `marked` cards that show get a gold edge."""
    table = _bare_table().copy()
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
    for column, (hidden, cards) in enumerate(zip(view.face_down, view.columns, strict=True)):
        left = _FIRST_COLUMN + column * _COLUMN_PITCH
        if cards:
            _lay_column(table, left, hidden, cards, marked)
        else:
            label = "Kings" if view.rules.spaces == "kings" else ""
            _lay(table, sprites.empty_place(label=label), left, _MARGIN)
    return np.array(table)


def draw_png(view: SeenCards) -> bytes:
    """The picture as the content of a PNG file, which notebooks show."""
    file = BytesIO()
    Image.fromarray(draw_picture(view)).save(file, "PNG")
    return file.getvalue()


@cache
def _bare_table() -> Image.Image:
    table = Image.new("RGB", (WIDTH, HEIGHT), _FELT)
    table.paste(_SIDE_FELT, (0, 0, _SIDE_WIDTH, HEIGHT))
    return table


def _lay_column(
    table: Image.Image, left: int, hidden: int, cards: tuple[int, ...], marked: Container[int]
) -> None:
    for depth in range(hidden):
        _lay(table, sprites.back(), left, _MARGIN + depth * _FACE_DOWN_STEP)
    top = _MARGIN + hidden * _FACE_DOWN_STEP
    *covered, uppermost = cards
    step = min(FULL_INDEX, (_ROOM_FOR_STEPS - hidden * _FACE_DOWN_STEP) // max(1, len(covered)))
    for card in covered:
        _lay(table, sprites.covered_face(card, step), left, top, card in marked)
        top += step
    _lay(table, sprites.face(uppermost), left, top, uppermost in marked)


def _lay(
    table: Image.Image, sprite: Image.Image, left: int, top: int, marked: bool = False
) -> None:
    table.paste(sprite, (left, top), mask=sprite)
    if marked:
        _lay(table, sprites.mark(), left, top)
