"""Writing a file whole or not at all."""

import glob
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once it is complete and on the disk."""
    remove_abandoned(path.parent, f".{path.name}.", ".tmp")
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise (OSError(error.errno, error.strerror, str(path)) if error.errno else error) from None
    finally:
        draft.unlink(missing_ok=True)


def remove_abandoned(folder: Path, before: str, after: str = "") -> None:
    """Drafts are named for the process that writes them, and one that was killed leaves its own."""
    for draft in folder.glob(f"{glob.escape(before)}*{after}"):
        process = draft.name.removeprefix(before).partition(".")[0]
        if re.fullmatch("[0-9]{1,9}", process) and not psutil.pid_exists(int(process)):
            with suppress(OSError):
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def write_atomically(path: Path, content: str | bytes) -> None:
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
