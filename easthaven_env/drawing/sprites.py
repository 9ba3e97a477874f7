"""Card faces, the back and the empty places. Each is drawn once, when it is first needed."""

from functools import cache

from PIL import Image

from easthaven_env.cards import RANK_LETTERS, is_red, rank, suit
from easthaven_env.drawing.courts import draw_court
from easthaven_env.drawing.pen import Pen, Point

CARD_WIDTH, CARD_HEIGHT = 90, 126
FULL_INDEX = 26  # how much of a covered card must show for its index at full size

_MIDDLE, _CENTRE = CARD_WIDTH / 2, CARD_HEIGHT / 2
_OUTLINE = (0, 0, CARD_WIDTH, CARD_HEIGHT)
_PAPER, _EDGE = "#fffdf7", "#7d8580"
_RED, _BLACK = "#c8202c", "#1c1d24"
_BACK, _BACK_PATTERN = "#274a86", "#6f92cc"
_PLACE, _PLACE_MARK = "#145235", "#4c9470"
_MARK = "#ffb81c"

# Pips from -1 to 1, across and down.
_CORNERS: list[Point] = [(x, y) for x in (-1, 1) for y in (-1, 1)]
_SIX: list[Point] = [*_CORNERS, (-1, 0), (1, 0)]
_EIGHT: list[Point] = [*_CORNERS, *((x, y / 3) for x, y in _CORNERS)]
_PIPS: dict[int, list[Point]] = {
    2: [(0, -1), (0, 1)],
    3: [(0, -1), (0, 0), (0, 1)],
    4: _CORNERS,
    5: [*_CORNERS, (0, 0)],
    6: _SIX,
    7: [*_SIX, (0, -1 / 2)],
    8: [*_SIX, (0, -1 / 2), (0, 1 / 2)],
    9: [*_EIGHT, (0, 0)],
    10: [*_EIGHT, (0, -2 / 3), (0, 2 / 3)],
}


@cache
def face(card: int) -> Image.Image:
    pen = _blank_card()
    pips = _PIPS.get(rank(card), [])
    size = 15 if rank(card) > 8 else 17
    for half in ([(-x, -y) for x, y in pips if y > 0], [(x, y) for x, y in pips if y <= 0]):
        pen.turn_round()
        _draw_index(pen, card, FULL_INDEX)
        for x, y in half:
            pen.pip(suit(card), _MIDDLE + 21 * x, _CENTRE + 27.5 * y, size, _ink(card))
    if rank(card) == 1:
        pen.pip(suit(card), _MIDDLE, _CENTRE, 46, _ink(card))
    elif not pips:
        draw_court(pen, rank(card), suit(card))
    return pen.finish()


@cache
def covered_face(card: int, showing: int) -> Image.Image:
    """The top of a card of which only `showing` pixels show, with an index that fits in them."""
    pen = _blank_card()
    _draw_index(pen, card, showing)
    return pen.finish().crop((0, 0, CARD_WIDTH, 2 * FULL_INDEX))


@cache
def back() -> Image.Image:
    return _card_back().finish()


@cache
def mark() -> Image.Image:
    """An edge to lay over a card."""
    pen = Pen(CARD_WIDTH, CARD_HEIGHT)
    pen.box(_OUTLINE, 7, None, _MARK, width=3)
    return pen.finish()


@cache
def stock_top(rounds_left: int) -> Image.Image:
    pen = _card_back()
    pen.box((14, 35, CARD_WIDTH - 14, 91), 8, _PAPER)
    pen.write(_MIDDLE, 68, str(rounds_left), 34, _BACK)
    pen.write(_MIDDLE, 83, "round left" if rounds_left == 1 else "rounds left", 11, _BACK)
    return pen.finish()


@cache
def empty_place(for_suit: int | None = None, label: str = "") -> Image.Image:
    pen = Pen(CARD_WIDTH, CARD_HEIGHT)
    pen.box(_OUTLINE, 7, _PLACE, _PLACE_MARK)
    if for_suit is not None:
        pen.pip(for_suit, _MIDDLE, _CENTRE, 40, _PLACE_MARK)
    pen.write(_MIDDLE, _CENTRE + 6, label, 17, _PLACE_MARK)
    return pen.finish()


def _blank_card() -> Pen:
    pen = Pen(CARD_WIDTH, CARD_HEIGHT)
    pen.box(_OUTLINE, 7, _PAPER, _EDGE)
    return pen


def _card_back() -> Pen:
    pen = _blank_card()
    pen.box((4, 4, CARD_WIDTH - 4, CARD_HEIGHT - 4), 4, _BACK)
    for row in range(19):
        for x in range(13 + row % 2 * 4, CARD_WIDTH - 12, 8):
            y = 9 + 6 * row
            pen.shape([(x, y - 3), (x + 2, y), (x, y + 3), (x - 2, y)], _BACK_PATTERN)
    return pen


def _draw_index(pen: Pen, card: int, height: int) -> None:
    """Rank and suit side by side, so that both show on a covered card."""
    margin = max(2, height // 5)
    tall = height - margin - max(1, height // 6)
    letter = RANK_LETTERS[rank(card) - 1].replace("T", "10")
    width = pen.write(6, margin + tall - 0.5, letter, round(tall * 1.3), _ink(card), anchor="ls")
    pen.pip(suit(card), 9 + width + tall / 2, margin + tall / 2, min(tall + 0.5, 14), _ink(card))


def _ink(card: int) -> str:
    return _RED if is_red(card) else _BLACK
