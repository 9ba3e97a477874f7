"""Small GIFs, written a frame at a time. `Image.save` would hold every frame in memory."""

from collections.abc import Iterable
from math import dist
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

_COLOURS = 63
_TRANSPARENT = _COLOURS  # the index after them: "as in the frame before"
_FLAT_PIXELS = 1500  # a colour that covers as many in the sample is kept exactly
_LEAST_CONTRAST = 30  # that any other must add, as finely shaded edges compress badly
_KEEP_FRAME = 1  # GIF's disposal method for drawing the next frame over this one
_TRAILER = b";"


def write_frames(
    file: BinaryIO, frames: Iterable[tuple[Image.Image, int]], sample: Image.Image
) -> None:
    """Each frame comes with its milliseconds. All take the sample's colours, so none flickers."""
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
