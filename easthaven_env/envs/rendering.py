"""Gymnasium's render modes, for both environments."""

from typing import TYPE_CHECKING, Any

import gymnasium

from easthaven_env.core.position import Array
from easthaven_env.envs.options import RENDER_FPS, check_render_mode
from easthaven_env.view import View

if TYPE_CHECKING:
    from easthaven_env.drawing.window import Window


class Renderer:
    def __init__(self, mode: str | None) -> None:
        self.mode = check_render_mode(mode)
        self._window: Window | None = None

    def render(self, view: View) -> str | Array | None:
        from easthaven_env.drawing import draw_picture, draw_text

        if self.mode == "ansi":
            return draw_text(view)
        if self.mode == "rgb_array":
            return draw_picture(view)
        if self.mode == "human":
            from easthaven_env.drawing.window import Window

            self._window = self._window or Window(RENDER_FPS)
            self._window.show(draw_picture(view))
        else:
            gymnasium.logger.warn("render() needs a render_mode, given when the env is made")
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Renderer, (self.mode,)  # a copy opens a window of its own
