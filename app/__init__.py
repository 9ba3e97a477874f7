"""The `easthaven` command and the browser table."""

from easthaven_app.playing import play

__all__ = ["play"]
