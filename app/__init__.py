"""The `easthaven` command and the browser table."""

from easthaven_app.web.play import play

__all__ = ["play"]
