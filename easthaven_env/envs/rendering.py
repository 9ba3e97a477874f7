"""Gymnasium's render modes, for both environments."""

import logging
import sys
import time
from typing import Any

import gymnasium

from easthaven_env.core.position import Array
from easthaven_env.drawing import draw_picture, draw_png, draw_text
from easthaven_env.envs.options import RENDER_FPS, check_render_mode
from easthaven_env.seen_cards import SeenCards

_DOTS_PER_INCH = 100
_NO_DISPLAY = (
    "Easthaven cannot open a window, as matplotlib finds no display or no GUI toolkit such as "
    'tkinter. Nothing will be shown: use render_mode="ansi" or "rgb_array".'
)


class Renderer:
    def __init__(self, mode: str | None) -> None:
        self.mode = check_render_mode(mode)
        self._screen: Window | NotebookOutput | None = None

    def render(self, view: SeenCards) -> str | Array | None:
        if self.mode == "ansi":
            return draw_text(view)
        if self.mode == "rgb_array":
            return draw_picture(view)
        if self.mode == "human":
            self._screen = self._screen or _open_screen()
            self._screen.show(view)
        else:
            gymnasium.logger.warn("render() needs a render_mode, given when the env is made")
        return None

    def close(self) -> None:
        if isinstance(self._screen, Window):
            self._screen.close()
        self._screen = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Renderer, (self.mode,)  # a copy opens a window of its own


def _open_screen() -> "Window | NotebookOutput":
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return NotebookOutput(shell) if hasattr(shell, "kernel") else Window()


class NotebookOutput:
    """One picture under the running cell, which each frame replaces. It leaves pyplot alone."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._cell: int | None = None
        self._next_frame_at = 0.0

    def show(self, view: SeenCards) -> None:
        from IPython.display import DisplayHandle, Image

        picture = Image(draw_png(view))
        time.sleep(max(0, self._next_frame_at - time.monotonic()))
        self._next_frame_at = time.monotonic() + 1 / RENDER_FPS
        if self._cell == self._shell.execution_count:
            self._output.update(picture)
        else:
            self._cell = self._shell.execution_count
            self._output: Any = DisplayHandle()
            self._output.display(picture)


class Window:
    """Opens at the first frame, and shows at most RENDER_FPS frames a second.

    Without a display it logs one line and drops the frames, without waiting. It drops them too
    once the user has closed it.
    """

    def __init__(self) -> None:
        self._image: Any = None
        self._is_open = False
        self._next_frame_at = 0.0

    def show(self, view: SeenCards) -> None:
        if self._image is None:
            self._open(draw_picture(view))
        if not self._is_open:
            return
        canvas = self._image.figure.canvas
        if (wait := self._next_frame_at - time.monotonic()) > 0:
            canvas.start_event_loop(wait)  # unlike sleep, it keeps the window alive
        self._next_frame_at = time.monotonic() + 1 / RENDER_FPS
        self._image.set_data(draw_picture(view))
        canvas.draw_idle()
        canvas.flush_events()

    def close(self) -> None:
        from matplotlib import pyplot

        if self._image is not None:
            pyplot.close(self._image.figure)

    def _open(self, frame: Array) -> None:
        from matplotlib import pyplot

        height, width, _ = frame.shape
        inches = (width / _DOTS_PER_INCH, height / _DOTS_PER_INCH)
        with pyplot.rc_context({"toolbar": "none"}):
            figure = pyplot.figure(figsize=inches, dpi=_DOTS_PER_INCH)
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        self._image = axes.imshow(frame)
        manager = figure.canvas.manager
        if manager is None or figure.canvas.required_interactive_framework is None:
            logging.getLogger(__name__).warning(_NO_DISPLAY)
            pyplot.close(figure)
        else:
            manager.set_window_title("Easthaven")
            manager.show()
            figure.canvas.mpl_connect("close_event", lambda _: setattr(self, "_is_open", False))
            self._is_open = True
