"""A game as a GIF: a frame for each position, with its caption and the cards that just came."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from easthaven_env.core.cardsets import CARDS, KING
from easthaven_env.drawing import gif, picture, sprites
from easthaven_env.files import atomic_file
from easthaven_env.seen_cards import SeenCards

Scene = tuple[str, SeenCards]

_FIRST_MS, _LAST_MS = 1500, 3000
_DEAL_MS, _MOVE_MS, _HOME_MS = 1000, 600, 300
_WIDTH, _TABLE_HEIGHT = picture.WIDTH * 3 // 4, picture.HEIGHT * 3 // 4
_CAPTION_HEIGHT, _CAPTION_MARGIN = 30, 11
_CAPTION_BAND, _CAPTION_INK = "#10402a", "#fffdf7"


def write_gif(path: Path, scenes: Sequence[Scene]) -> None:
    """One frame for each caption and view. The animation loops."""
    with atomic_file(path) as file:
        gif.write_frames(file, _frames(scenes), _every_colour(scenes[0]))


def _frames(scenes: Sequence[Scene]) -> Iterator[tuple[Image.Image, int]]:
    yield _draw(*scenes[0], marked=set()), _FIRST_MS
    for number, (caption, view) in enumerate(scenes[1:], 1):
        before = scenes[number - 1][1]
        arrived = {card for card, _ in _places(view) - _places(before)}
        pause = _LAST_MS if number == len(scenes) - 1 else _pause(before, view)
        yield _draw(caption, view, arrived), pause


def _draw(caption: str, view: SeenCards, marked: set[int]) -> Image.Image:
    """The caption is on top, near the moves, so that little of each frame has to be stored."""
    frame = Image.new("RGB", (_WIDTH, _CAPTION_HEIGHT + _TABLE_HEIGHT), _CAPTION_BAND)
    table = Image.fromarray(picture.draw_picture(view, marked))
    frame.paste(
        table.resize((_WIDTH, _TABLE_HEIGHT), Image.Resampling.HAMMING), (0, _CAPTION_HEIGHT)
    )
    where = (_CAPTION_MARGIN, _CAPTION_HEIGHT // 2)
    font = ImageFont.load_default(17)
    ImageDraw.Draw(frame).text(where, " ".join(caption.split()), _CAPTION_INK, font, "lm")
    return frame


def _places(view: SeenCards) -> set[tuple[int, int | None]]:
    """Each card that has been seen, with its column, or with None if it is home."""
    places: set[tuple[int, int | None]] = set()
    for column, cards in enumerate(view.columns):
        places.update((card, column) for card in cards)
    for suit, reached in enumerate(view.foundations):
        places.update((suit * KING + rank, None) for rank in range(reached))
    return places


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
