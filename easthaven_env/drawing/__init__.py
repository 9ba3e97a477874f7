"""A `View` as text or as a picture. Neither can show a hidden card, as a view holds none."""

from easthaven_env.drawing.animation import write_gif
from easthaven_env.drawing.picture import draw_picture
from easthaven_env.drawing.text import draw_text
from easthaven_env.drawing.words import play_and_tell

__all__ = ["draw_picture", "draw_text", "play_and_tell", "write_gif"]
