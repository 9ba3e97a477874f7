"""A position as text, as a picture or as an animation. None shows a card that was not seen."""

from easthaven_env.drawing.animation import write_gif
from easthaven_env.drawing.table import draw_picture, draw_png, draw_text

__all__ = ["draw_picture", "draw_png", "draw_text", "write_gif"]
