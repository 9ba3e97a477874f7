"""The Jack, the Queen and the King: three portraits, dressed in their suit's colours."""

from easthaven_env.drawing.pen import Pen, Point, mirrored

_MIDDLE = 45  # of the card
_LEFT, _TOP, _RIGHT, _BOTTOM = 11, 26, 79, 100

_LINE = "#3a2c28"
_GOLD = "#e9b43c"
_WHITE = "#fffdf7"
_SKIN = "#f6d3b0"
_LIPS = "#c1272d"
_ROBES = ("#27695a", "#d2542c", "#b3202f", "#29477f")  # by suit
_BACKDROPS = ("#e0efe4", "#fdeed5", "#fbe5e0", "#e1e9f7")


def draw_court(pen: Pen, rank: int, suit: int) -> None:
    frame = (_LEFT, _TOP, _RIGHT, _BOTTOM)
    pen.box(frame, 4, _BACKDROPS[suit])
    {11: _jack, 12: _queen, 13: _king}[rank](pen, _ROBES[suit])
    pen.pip(suit, _MIDDLE, 92, 10, _WHITE)
    pen.box(frame, 4, None, _GOLD)


def _jack(pen: Pen, robe: str) -> None:
    hair = "#8a5428"
    pen.box((31, 48, 59, 72), 7, hair)
    _shoulders(pen, robe)
    _part(pen, [(0, 76), (7, 72), (14, 77), (8, 85), (0, 79)], _WHITE)
    _face(pen)
    pen.shape([(34, 50), (56, 50), (56, 56), (49, 53), (41, 55), (34, 56)], hair)
    pen.shape([(51, 46), (55, 36), (63, 31), (73, 30), (68, 38), (60, 44)], _WHITE, _LINE)
    pen.line([(52, 46), (60, 37), (69, 32)], _GOLD, 0.7)
    pen.oval((27, 38, 60, 52), robe, _LINE)
    pen.box((33, 47, 57, 52), 2, _GOLD)


def _queen(pen: Pen, robe: str) -> None:
    pen.box((29, 44, 61, 88), 15, hair := "#6b3423")
    _shoulders(pen, robe)
    pen.shape(mirrored([(4, 70), (5, 76), (11, 78), (7, 83), (0, 85)], _MIDDLE), _SKIN)
    for x, y in ((-10, 79), (-7, 82), (-3.6, 84), (0, 84.6), (3.6, 84), (7, 82), (10, 79)):
        pen.dot(_MIDDLE + x, y, 1.5, _GOLD)
    _face(pen)
    pen.shape(mirrored([(0, 47), (11, 47), (12, 61), (8, 55), (0, 51)], _MIDDLE), hair)
    _part(pen, [(0, 34), (3.5, 42), (7, 37), (9, 43), (14, 40), (11, 49), (0, 47)], _GOLD)
    for x, y in ((-14, 39), (-7, 36), (0, 33), (7, 36), (14, 39)):
        pen.dot(_MIDDLE + x, y, 1.8, robe)


def _king(pen: Pen, robe: str) -> None:
    hair = "#b9b9c0"
    pen.box((30, 46, 60, 74), 7, hair)
    _shoulders(pen, robe)
    _part(pen, [(0, 74), (13, 73), (24, 79), (21, 87), (10, 85), (0, 80)], _WHITE)
    for x, y in ((-19, 82), (-13, 79), (13, 79), (19, 82)):
        pen.dot(_MIDDLE + x, y, 1, _LINE)
    _face(pen)
    _part(pen, [(0, 66), (4, 65), (8, 66), (11, 62), (11, 72), (6, 80), (0, 84)], "#e4e4e8")
    pen.line([(42, 70), (45, 70.6), (48, 70)], _LIPS, 1.2)
    _part(pen, [(0, 31), (6, 41), (15, 33), (13, 52), (0, 52)], _GOLD)
    for across, down in ((-15, 33), (0, 31), (15, 33), (-8, 47.5), (0, 47.5), (8, 47.5)):
        pen.dot(_MIDDLE + across, down, 2, robe)


def _shoulders(pen: Pen, robe: str) -> None:
    _part(pen, [(0, 75), (10, 76), (21, 80), (26, 86), (29, _BOTTOM - 1)], robe)
    for side in (-1, 1):
        pen.line([(_MIDDLE + side * 15, 79), (_MIDDLE + side * 11, _BOTTOM - 1)], _GOLD, 2)


def _face(pen: Pen) -> None:
    pen.oval((34, 47, 56, 75), _SKIN, _LINE)
    for side in (-1, 1):
        pen.dot(_MIDDLE + side * 4.5, 59.5, 1.3, _LINE)
    pen.line([(45, 61), (46, 64.5), (44.5, 65)], "#c9946c", 0.8)
    pen.line([(42, 68), (45, 69.3), (48, 68)], _LIPS, 1.2)


def _part(pen: Pen, right_half: list[Point], fill: str) -> None:
    pen.shape(mirrored(right_half, _MIDDLE), fill, _LINE)
