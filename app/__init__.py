"""The `easthaven` command and the browser table."""

from importlib import metadata

from easthaven_app.web.play import play

__version__ = metadata.version("easthaven")  # importing easthaven_env would slow `--help` down
__all__ = ["play"]
