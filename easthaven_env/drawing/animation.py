"""A game as a GIF, with a caption under each position."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from easthaven_env.core.cardsets import CARDS
from easthaven_env.drawing import picture, sprites
from easthaven_env.files import atomic_file
from easthaven_env.view import View

_FIRST_MS, _MOVE_MS, _LAST_MS = 1500, 500, 3000
_CAPTION_HEIGHT, _CAPTION_MARGIN = 36, 15
_CAPTION_BAND, _CAPTION_INK = "#10402a", "#fffdf7"
_COLOURS = 127  # with one to spare for "as in the last frame", which keeps the file small


def write_gif(path: Path, scenes: Sequence[tuple[str, View]]) -> None:
    """One frame for each caption and view, of which there are at least two. It loops."""
    font = ImageFont.load_default(18)

    def draw(caption: str, view: View) -> Image.Image:
        size = (picture.WIDTH, picture.HEIGHT + _CAPTION_HEIGHT)
        frame = Image.new("RGB", size, _CAPTION_BAND)
        frame.paste(Image.fromarray(picture.draw_picture(view)))
        where = (_CAPTION_MARGIN, picture.HEIGHT + _CAPTION_HEIGHT // 2)
        ImageDraw.Draw(frame).text(where, " ".join(caption.split()), _CAPTION_INK, font, "lm")
        return frame

    palette = _palette(draw(*scenes[0]))
    frames = (draw(*scene).quantize(palette=palette, dither=Image.Dither.NONE) for scene in scenes)
    with atomic_file(path) as file:
        next(frames).save(
            file,
            "GIF",
            save_all=True,
            append_images=frames,
            duration=[_FIRST_MS, *[_MOVE_MS] * (len(scenes) - 2), _LAST_MS],
            loop=0,
            optimize=True,
        )


def _palette(first_frame: Image.Image) -> Image.Image:
    """The colours of the table and of every card. All frames share them, so none flickers."""
    sample = Image.new("RGB", (CARDS * sprites.CARD_WIDTH, first_frame.height), _CAPTION_BAND)
    sample.paste(first_frame)
    for card in range(CARDS):
        face = sprites.face(card)
        sample.paste(face, (card * face.width, picture.HEIGHT - face.height), mask=face)
    return sample.quantize(_COLOURS, Image.Quantize.FASTOCTREE)
