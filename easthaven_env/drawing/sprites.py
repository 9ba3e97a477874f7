"""Card faces, the back and the empty places. Each is drawn once, when it is first needed."""

from collections.abc import Iterable
from functools import cache
from math import cos, pi, sin

from PIL import Image, ImageDraw, ImageFont

from easthaven_env.cards import RANK_LETTERS, is_red, rank, suit

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, right, bottom

CARD_WIDTH, CARD_HEIGHT = 90, 126
FULL_INDEX = 26  # how much of a covered card must show for its index at full size

_ZOOM = 4
_MIDDLE, _CENTRE = CARD_WIDTH / 2, CARD_HEIGHT / 2
_OUTLINE = (0, 0, CARD_WIDTH, CARD_HEIGHT)
_PAPER, _EDGE = "#fffdf7", "#7d8580"
_RED, _BLACK = "#c8202c", "#1c1d24"
_BACK, _BACK_PATTERN = "#274a86", "#6f92cc"
_PLACE, _PLACE_MARK = "#145235", "#4c9470"
_MARK, _GOLD, _LINE, _SKIN, _LIPS = "#ffb81c", "#e9b43c", "#3a2c28", "#f6d3b0", "#c1272d"
_KNOWN_PAPER = "#bfd0ee"

_ROBES = ("#27695a", "#d2542c", "#b3202f", "#29477f")  # by suit
_BACKDROPS = ("#e0efe4", "#fdeed5", "#fbe5e0", "#e1e9f7")
_COURT = (11, 26, 79, 100)  # the frame of a portrait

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


class Pen:
    """Draws a card. Pillow draws hard edges, so a pen draws large and shrinks the result."""

    def __init__(self) -> None:
        self._sheet = Image.new("RGBA", (CARD_WIDTH * _ZOOM, CARD_HEIGHT * _ZOOM))
        self._draw = ImageDraw.Draw(self._sheet)

    def finish(self) -> Image.Image:
        return self._sheet.reduce(_ZOOM)

    def turn_round(self) -> None:
        """Turns the sheet by 180 degrees, for the half of a card that is upside down."""
        self._sheet.paste(self._sheet.transpose(Image.Transpose.ROTATE_180))

    def box(
        self, box: Box, radius: float, fill: str | None, edge: str | None = None, width: int = 1
    ) -> None:
        self._draw.rounded_rectangle(_zoomed_box(box), radius * _ZOOM, fill, edge, width * _ZOOM)

    def oval(self, box: Box, fill: str, edge: str | None = None) -> None:
        self._draw.ellipse(_zoomed_box(box), fill, edge, _ZOOM // 2)

    def dot(self, x: float, y: float, radius: float, fill: str) -> None:
        self.oval((x - radius, y - radius, x + radius, y + radius), fill)

    def shape(self, points: Iterable[Point], fill: str, edge: str | None = None) -> None:
        corners = _zoomed(points)
        self._draw.polygon(corners, fill)
        if edge:
            self._draw.line([*corners, corners[0]], edge, _ZOOM // 2)

    def line(self, points: Iterable[Point], colour: str, width: float = 1) -> None:
        self._draw.line(_zoomed(points), colour, round(width * _ZOOM), joint="curve")

    def write(
        self, x: float, y: float, text: str, size: int, ink: str, anchor: str = "ms"
    ) -> float:
        """Bold text on the baseline `y`. Returns its width."""
        font, weight = ImageFont.load_default(size * _ZOOM), round(size / 9)  # no system font
        self._draw.text((x * _ZOOM, y * _ZOOM), text, ink, font, anchor, stroke_width=weight)
        return font.getlength(text) / _ZOOM

    def pip(self, suit: int, x: float, y: float, height: float, ink: str) -> None:
        """A suit's symbol, centred on the point."""
        for outline in _SUIT_OUTLINES[suit]:
            self.shape([(x + dx * height, y + dy * height) for dx, dy in outline], ink)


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
        _draw_court(pen, rank(card), suit(card))
    return pen.finish()


@cache
def covered_face(card: int, showing: int, face_down: bool = False) -> Image.Image:
    """The top of a card of which only `showing` pixels show, with an index that fits in them.

    A card that lies face down, and is known, has the blue of the back.
    """
    pen = _blank_card(_KNOWN_PAPER if face_down else _PAPER)
    _draw_index(pen, card, showing)
    return pen.finish().crop((0, 0, CARD_WIDTH, 2 * FULL_INDEX))


@cache
def back() -> Image.Image:
    return _card_back().finish()


@cache
def mark() -> Image.Image:
    """An edge to lay over a card."""
    pen = Pen()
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
    pen = Pen()
    pen.box(_OUTLINE, 7, _PLACE, _PLACE_MARK)
    if for_suit is not None:
        pen.pip(for_suit, _MIDDLE, _CENTRE, 40, _PLACE_MARK)
    pen.write(_MIDDLE, _CENTRE + 6, label, 17, _PLACE_MARK)
    return pen.finish()


def _blank_card(paper: str = _PAPER) -> Pen:
    pen = Pen()
    pen.box(_OUTLINE, 7, paper, _EDGE)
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


# The Jack, the Queen and the King: three portraits, dressed in their suit's colours


def _draw_court(pen: Pen, rank: int, suit: int) -> None:
    pen.box(_COURT, 4, _BACKDROPS[suit])
    {11: _jack, 12: _queen, 13: _king}[rank](pen, _ROBES[suit])
    pen.pip(suit, _MIDDLE, 92, 10, _PAPER)
    pen.box(_COURT, 4, None, _GOLD)


def _jack(pen: Pen, robe: str) -> None:
    hair = "#8a5428"
    pen.box((31, 48, 59, 72), 7, hair)
    _shoulders(pen, robe)
    _part(pen, [(0, 76), (7, 72), (14, 77), (8, 85), (0, 79)], _PAPER)
    _head(pen)
    pen.shape([(34, 50), (56, 50), (56, 56), (49, 53), (41, 55), (34, 56)], hair)
    pen.shape([(51, 46), (55, 36), (63, 31), (73, 30), (68, 38), (60, 44)], _PAPER, _LINE)
    pen.line([(52, 46), (60, 37), (69, 32)], _GOLD, 0.7)
    pen.oval((27, 38, 60, 52), robe, _LINE)
    pen.box((33, 47, 57, 52), 2, _GOLD)


def _queen(pen: Pen, robe: str) -> None:
    pen.box((29, 44, 61, 88), 15, hair := "#6b3423")
    _shoulders(pen, robe)
    pen.shape(_mirrored([(4, 70), (5, 76), (11, 78), (7, 83), (0, 85)], _MIDDLE), _SKIN)
    for x, y in ((-10, 79), (-7, 82), (-3.6, 84), (0, 84.6), (3.6, 84), (7, 82), (10, 79)):
        pen.dot(_MIDDLE + x, y, 1.5, _GOLD)
    _head(pen)
    pen.shape(_mirrored([(0, 47), (11, 47), (12, 61), (8, 55), (0, 51)], _MIDDLE), hair)
    _part(pen, [(0, 34), (3.5, 42), (7, 37), (9, 43), (14, 40), (11, 49), (0, 47)], _GOLD)
    for x, y in ((-14, 39), (-7, 36), (0, 33), (7, 36), (14, 39)):
        pen.dot(_MIDDLE + x, y, 1.8, robe)


def _king(pen: Pen, robe: str) -> None:
    hair = "#b9b9c0"
    pen.box((30, 46, 60, 74), 7, hair)
    _shoulders(pen, robe)
    _part(pen, [(0, 74), (13, 73), (24, 79), (21, 87), (10, 85), (0, 80)], _PAPER)
    for x, y in ((-19, 82), (-13, 79), (13, 79), (19, 82)):
        pen.dot(_MIDDLE + x, y, 1, _LINE)
    _head(pen)
    _part(pen, [(0, 66), (4, 65), (8, 66), (11, 62), (11, 72), (6, 80), (0, 84)], "#e4e4e8")
    pen.line([(42, 70), (45, 70.6), (48, 70)], _LIPS, 1.2)
    _part(pen, [(0, 31), (6, 41), (15, 33), (13, 52), (0, 52)], _GOLD)
    for across, down in ((-15, 33), (0, 31), (15, 33), (-8, 47.5), (0, 47.5), (8, 47.5)):
        pen.dot(_MIDDLE + across, down, 2, robe)


def _shoulders(pen: Pen, robe: str) -> None:
    _part(pen, [(0, 75), (10, 76), (21, 80), (26, 86), (29, 99)], robe)
    for side in (-1, 1):
        pen.line([(_MIDDLE + side * 15, 79), (_MIDDLE + side * 11, 99)], _GOLD, 2)


def _head(pen: Pen) -> None:
    pen.oval((34, 47, 56, 75), _SKIN, _LINE)
    for side in (-1, 1):
        pen.dot(_MIDDLE + side * 4.5, 59.5, 1.3, _LINE)
    pen.line([(45, 61), (46, 64.5), (44.5, 65)], "#c9946c", 0.8)
    pen.line([(42, 68), (45, 69.3), (48, 68)], _LIPS, 1.2)


def _part(pen: Pen, right_half: list[Point], fill: str) -> None:
    pen.shape(_mirrored(right_half, _MIDDLE), fill, _LINE)


# Outlines


def _mirrored(right_half: list[Point], axis: float = 0) -> list[Point]:
    """A symmetrical outline from its right half, whose x values count from the axis."""
    return [(axis + x, y) for x, y in right_half] + [(axis - x, y) for x, y in right_half[::-1]]


def _zoomed(points: Iterable[Point]) -> list[Point]:
    return [(x * _ZOOM, y * _ZOOM) for x, y in points]


def _zoomed_box(box: Box) -> Box:
    left, top, right, bottom = box
    return left * _ZOOM, top * _ZOOM, right * _ZOOM - 1, bottom * _ZOOM - 1


def _curve(a: Point, b: Point, c: Point, d: Point) -> list[Point]:
    """A cubic Bezier curve."""

    def along(axis: int, t: float) -> float:
        s = 1 - t
        return s**3 * a[axis] + 3 * s * t * (s * b[axis] + t * c[axis]) + t**3 * d[axis]

    return [(along(0, step / 12), along(1, step / 12)) for step in range(13)]


def _circle(x: float, y: float, radius: float) -> list[Point]:
    return [(x + radius * cos(k * pi / 16), y + radius * sin(k * pi / 16)) for k in range(32)]


# Each symbol is one unit high, around the origin.
_STEM = _mirrored(_curve((0.03, -0.1), (0.03, 0.25), (0.07, 0.42), (0.2, 0.5)))
_LEAVES = [_circle(0, -0.27, 0.23), _circle(-0.26, 0.1, 0.23), _circle(0.26, 0.1, 0.23)]
_DIAMOND = _mirrored(
    _curve((0, -0.53), (0.12, -0.33), (0.26, -0.15), (0.41, 0))
    + _curve((0.41, 0), (0.26, 0.15), (0.12, 0.33), (0, 0.53))
)
_HEART = _mirrored(
    _curve((0, -0.25), (0.08, -0.58), (0.48, -0.54), (0.48, -0.2))
    + _curve((0.48, -0.2), (0.48, 0.05), (0.16, 0.24), (0, 0.5))
)
_BLADE = [(x * 0.93, -0.09 - y * 0.86) for x, y in _HEART]
_SUIT_OUTLINES = ([*_LEAVES, _circle(0, 0, 0.12), _STEM], [_DIAMOND], [_HEART], [_BLADE, _STEM])
