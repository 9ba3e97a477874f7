"""Smooth shapes. Pillow draws hard edges, so a pen draws large and shrinks the result."""

from collections.abc import Iterable
from functools import cache
from math import cos, pi, sin

from PIL import Image, ImageDraw, ImageFont

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, right, bottom

_ZOOM = 4


class Pen:
    """Draws on a transparent sheet, in the pixels of the finished image."""

    def __init__(self, width: int, height: int) -> None:
        self._sheet = Image.new("RGBA", (width * _ZOOM, height * _ZOOM))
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
        font, weight = _font(size), round(size / 9)
        self._draw.text((x * _ZOOM, y * _ZOOM), text, ink, font, anchor, stroke_width=weight)
        return font.getlength(text) / _ZOOM

    def pip(self, suit: int, x: float, y: float, height: float, ink: str) -> None:
        """A suit's symbol, centred on the point."""
        for outline in _SUIT_OUTLINES[suit]:
            self.shape([(x + dx * height, y + dy * height) for dx, dy in outline], ink)


def mirrored(right_half: list[Point], axis: float = 0) -> list[Point]:
    """A symmetrical outline from its right half, whose x values count from the axis."""
    return [(axis + x, y) for x, y in right_half] + [(axis - x, y) for x, y in right_half[::-1]]


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """The typeface that is built into Pillow, so that no system font is needed."""
    return ImageFont.load_default(size * _ZOOM)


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
_STEM = mirrored(_curve((0.03, -0.1), (0.03, 0.25), (0.07, 0.42), (0.2, 0.5)))
_LEAVES = [_circle(0, -0.27, 0.23), _circle(-0.26, 0.1, 0.23), _circle(0.26, 0.1, 0.23)]
_DIAMOND = mirrored(
    _curve((0, -0.53), (0.12, -0.33), (0.26, -0.15), (0.41, 0))
    + _curve((0.41, 0), (0.26, 0.15), (0.12, 0.33), (0, 0.53))
)
_HEART = mirrored(
    _curve((0, -0.25), (0.08, -0.58), (0.48, -0.54), (0.48, -0.2))
    + _curve((0.48, -0.2), (0.48, 0.05), (0.16, 0.24), (0, 0.5))
)
_BLADE = [(x * 0.93, -0.09 - y * 0.86) for x, y in _HEART]
_SUIT_OUTLINES = ([*_LEAVES, _circle(0, 0, 0.12), _STEM], [_DIAMOND], [_HEART], [_BLADE, _STEM])
