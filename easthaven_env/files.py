"""Writing a file whole or not at all."""

import glob
import os
import re
import shutil
import socket
import threading
import time
import warnings
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil
from filelock import FileLock, Timeout

from easthaven_env.checks import InputError

_STALE_SECONDS = 7 * 24 * 3600
_PAUSES = (0.02, 0.1, 0.3, 0.6)  # seconds; a virus scanner holds a file for a moment


@contextmanager
def atomic_file(path: Path, skip_if_open: bool = False) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once it is complete and on the disk.

    Windows does not replace a file that a spreadsheet has open. With `skip_if_open`, which is for
    a file that can be made again, that is a warning and no error.
    """
    prefix = draft_prefix(path.parent, f".{path.name}.", ".tmp")
    draft = path.with_name(f"{prefix}{threading.get_native_id()}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            _sync(file)
        if not _replace(draft, path):
            problem = f"{path} is open in another program or is protected, so it was not updated"
            if not skip_if_open:
                raise PermissionError(problem)
            warnings.warn(problem, stacklevel=3)
    except OSError as error:
        raise (OSError(error.errno, error.strerror, str(path)) if error.errno else error) from None
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Make the folder if need be, and keep a second run out of it."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise InputError(f"another run is at work in {folder}") from None
    with held:
        yield


def write_atomically(path: Path, content: str | bytes) -> None:
    write_together({path: content})


def write_together(contents: Mapping[Path, str | bytes], skip_if_open: bool = False) -> None:
    """No file is replaced until all are on the disk. The last is replaced first."""
    with ExitStack() as drafts:
        for path, content in contents.items():
            file = drafts.enter_context(atomic_file(path, skip_if_open))
            file.write(content.encode() if isinstance(content, str) else content)
            _sync(file)


def draft_prefix(folder: Path, start: str, end: str = "") -> str:
    """How this process starts the name of a hidden draft. Those of killed processes are removed.

    The folder may be shared, and a process id means nothing on another host or in another
    container. So a draft from there is left until nothing has touched it for a week.
    """
    host = _host()
    for draft in folder.glob(f"{glob.escape(start)}*{end}"):
        writer = re.match(r"([0-9]{1,9})(@[0-9a-f]{8})?\.", draft.name.removeprefix(start))
        if writer is None:
            continue
        with suppress(OSError):
            is_local = writer[2] in (None, host)
            if not psutil.pid_exists(int(writer[1])) if is_local else _is_stale(draft):
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
    return f"{start}{os.getpid()}{host}."


def _host() -> str:
    name = socket.gethostname()
    with suppress(OSError, ValueError):  # only Linux has it
        name += str(Path("/proc/self/ns/pid").readlink())
    return f"@{zlib.crc32(os.fsencode(name)):08x}"


def _is_stale(draft: Path) -> bool:
    touched = max(path.stat().st_mtime for path in [draft, *draft.rglob("*")])
    return time.time() - touched > _STALE_SECONDS


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


def _replace(draft: Path, path: Path) -> bool:
    for pause in (0, *_PAUSES):
        time.sleep(pause)
        with suppress(PermissionError):
            draft.replace(path)
            return True
    return False
