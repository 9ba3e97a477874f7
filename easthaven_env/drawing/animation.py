"""A game as a GIF: a frame for each position, with its caption and the cards that just came."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import dist
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image, ImageDraw, ImageFont

from easthaven_env.core.cardsets import CARDS
from easthaven_env.drawing import sprites
from easthaven_env.drawing.table import HEIGHT, WIDTH, draw_picture
from easthaven_env.files import atomic_file
from easthaven_env.seen_cards import SeenCards, is_home

Scene = tuple[str, SeenCards]

_FIRST_MS, _LAST_MS = 1500, 3000
_DEAL_MS, _MOVE_MS, _HOME_MS = 1000, 600, 300
_WIDTH, _TABLE_HEIGHT = WIDTH * 3 // 4, HEIGHT * 3 // 4
_CAPTION_HEIGHT, _CAPTION_MARGIN = 30, 11
_CAPTION_BAND, _CAPTION_INK = "#10402a", "#fffdf7"
_COLOURS = 63
_TRANSPARENT = _COLOURS  # the index after them: "as in the frame before"
_FLAT_PIXELS = 1500  # a colour that covers as many in the sample is kept exactly
_LEAST_CONTRAST = 30  # that any other must add, as finely shaded edges compress badly
_KEEP_FRAME = 1  # GIF's disposal method for drawing the next frame over this one
_TRAILER = b";"


def write_gif(path: Path, scenes: Sequence[Scene]) -> None:
    """One frame for each caption and view. The animation loops."""
    with atomic_file(path) as file:
        _write_frames(file, _frames(scenes), _every_colour(scenes[0]))


def _frames(scenes: Sequence[Scene]) -> Iterator[tuple[Image.Image, int]]:
    yield _draw(*scenes[0], marked=set()), _FIRST_MS
    for number, ((_, before), (caption, view)) in enumerate(pairwise(scenes), 1):
        arrived = {card for card, _ in _places(view) - _places(before)}
        pause = _LAST_MS if number == len(scenes) - 1 else _pause(before, view)
        yield _draw(caption, view, arrived), pause


def _draw(caption: str, view: SeenCards, marked: set[int]) -> Image.Image:
    """The caption is on top, near the moves, so that little of each frame has to be stored."""
    frame = Image.new("RGB", (_WIDTH, _CAPTION_HEIGHT + _TABLE_HEIGHT), _CAPTION_BAND)
    table = Image.fromarray(draw_picture(view, marked))
    frame.paste(
        table.resize((_WIDTH, _TABLE_HEIGHT), Image.Resampling.HAMMING), (0, _CAPTION_HEIGHT)
    )
    where = (_CAPTION_MARGIN, _CAPTION_HEIGHT // 2)
    font = ImageFont.load_default(17)
    ImageDraw.Draw(frame).text(where, " ".join(caption.split()), _CAPTION_INK, font, "lm")
    return frame


def _places(view: SeenCards) -> set[tuple[int, int | None]]:
    """Each card that has been seen, with its column, or with None if it is home."""
    home = {(card, None) for card in range(CARDS) if is_home(card, view)}
    return home | {(card, column) for column, cards in enumerate(view.columns) for card in cards}


def _pause(before: SeenCards, after: SeenCards) -> int:
    if after.stock < before.stock:
        return _DEAL_MS
    return _HOME_MS if sum(after.foundations) > sum(before.foundations) else _MOVE_MS


def _every_colour(scene: Scene) -> Image.Image:
    """A frame, and under it all that later frames may add."""
    frame = _draw(*scene, marked=set())
    extras = [sprites.mark(), *map(sprites.face, range(CARDS))]
    size = (len(extras) * sprites.CARD_WIDTH, frame.height + sprites.CARD_HEIGHT)
    sample = Image.new("RGB", size, _CAPTION_BAND)
    sample.paste(frame)
    for place, sprite in enumerate(extras):
        sample.paste(sprite, (place * sprites.CARD_WIDTH, frame.height), mask=sprite)
    return sample


def _write_frames(
    file: BinaryIO, frames: Iterable[tuple[Image.Image, int]], sample: Image.Image
) -> None:
    """A frame at a time, each with its milliseconds: `Image.save` would hold them all in memory.

    All take the sample's colours, so none flickers.
    """
    palette = _palette(sample)
    shown = None
    for frame, duration in frames:
        patch, corner = frame.quantize(palette=palette, dither=Image.Dither.NONE), (0, 0)
        pixels = np.asarray(patch)
        if shown is None:
            file.writelines(GifImagePlugin.getheader(patch, info={"loop": 0})[0])
        else:
            changed = shown != pixels
            box = Image.fromarray(changed).getbbox() or (0, 0, 1, 1)
            patch = Image.fromarray(np.where(changed, pixels, _TRANSPARENT)).crop(box)
            corner = box[:2]
        settings = {"duration": duration, "transparency": _TRANSPARENT, "disposal": _KEEP_FRAME}
        file.writelines(GifImagePlugin.getdata(patch, corner, **settings))
        shown = pixels
    file.write(_TRAILER)


def _palette(sample: Image.Image) -> Image.Image:
    """Pillow's own palettes tint large flat areas, and spend their colours on edges."""
    counts: list = sample.getcolors(sample.width * sample.height) or []
    kept: list[tuple[int, int, int]] = []
    for pixels, colour in sorted(counts, reverse=True):
        if pixels >= _FLAT_PIXELS or all(dist(colour, other) >= _LEAST_CONTRAST for other in kept):
            kept.append(colour)
    kept = (kept + kept[:1] * _COLOURS)[:_COLOURS]  # the file's table must reach _TRANSPARENT
    palette = Image.new("P", (1, 1))
    palette.putpalette([level for colour in kept for level in colour])
    return palette
