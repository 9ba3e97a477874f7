"""A window that shows pictures as they come, for the render mode "human"."""

import logging
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from easthaven_env.checks import InputError

_DOTS_PER_INCH = 100
_NO_DISPLAY = (
    "Easthaven cannot open a window, as matplotlib finds no display or no GUI toolkit such as "
    'tkinter. Nothing will be shown: use render_mode="ansi" or "rgb_array".'
)


class Window:
    """Opens at the first frame, and shows at most `fps` frames a second.

    Without a display it logs one line and drops the frames, without waiting. It drops them too
    once the user has closed it.
    """

    def __init__(self, fps: float = 4) -> None:
        if not fps > 0:
            raise InputError(f"fps must be above 0, not {fps}")
        self._fps = fps
        self._image: Any = None
        self._is_open = False
        self._next_frame_at = 0.0

    def show(self, frame: NDArray[np.uint8]) -> None:
        if self._image is None:
            self._open(frame)
        if not self._is_open:
            return
        figure = self._image.figure
        wait = self._next_frame_at - time.monotonic()
        if wait > 0:
            figure.canvas.start_event_loop(wait)  # unlike sleep, it keeps the window alive
        self._next_frame_at = time.monotonic() + 1 / self._fps
        self._image.set_data(frame)
        figure.canvas.draw_idle()
        figure.canvas.flush_events()

    def close(self) -> None:
        """Closes the window, if there is one. The next frame opens another."""
        if self._image is not None:
            from matplotlib import pyplot

            pyplot.close(self._image.figure)
            self._image, self._is_open = None, False

    def _open(self, frame: NDArray[np.uint8]) -> None:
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
            figure.canvas.mpl_connect("close_event", self._on_close)
            self._is_open = True

    def _on_close(self, _event: object) -> None:
        self._is_open = False

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy opens a window of its own."""
        return Window, (self._fps,)
