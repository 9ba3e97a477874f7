"""A `View` as text or as a picture. Neither can show a hidden card, as a view holds none."""

from easthaven_env.drawing.animation import write_gif
from easthaven_env.drawing.picture import draw_picture, draw_png
from easthaven_env.drawing.text import draw_text

__all__ = ["draw_picture", "draw_png", "draw_text", "write_gif"]
