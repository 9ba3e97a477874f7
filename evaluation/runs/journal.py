"""The stored form of a run: a line of settings, then a line for each deal as it is finished.

A deal's line is a JSON list: its place among the run's deals, its row, and a CRC-32 of both. Lines
are only ever appended. A kill or a full disk can cut the last one short, and a deal whose line is
damaged is simply done again.
"""

import hashlib
import json
import os
import platform
import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import easthaven_agents
import easthaven_env
from easthaven_env.internal import InputError, write_atomically
from easthaven_env.solver import Verdict

FORMAT = 1
JOURNAL = "journal.jsonl"

_LONGEST_LINE = 1 << 28


class Journal:
    """From `begin` to `close`, the folder is locked against a second run.

    Args:
        folder: is made if need be.
        outputs: the names of the other files that the run will write there.
    """

    def __init__(self, folder: Path, outputs: Collection[str] = ()) -> None:
        self.folder, self._outputs = folder, outputs
        self._path = folder / JOURNAL
        self._held = ExitStack()
        self.settings: dict[str, Any] = {}

    def begin(self, settings: dict[str, Any]) -> None:
        """Raises ValueError unless the folder is new to us, or holds this very run."""
        from filelock import FileLock, Timeout

        self.settings = settings
        self._check()
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            self._held.enter_context(FileLock(self.folder / ".lock", timeout=0))
        except Timeout:
            raise InputError(f"another run is at work in {self.folder}") from None
        self._check()  # another run may have come and gone since
        if self.has_results:
            self.settings = self.stored_settings()

    def close(self) -> None:
        self._held.close()

    @property
    def has_results(self) -> bool:
        return self._path.is_file()

    def rows(self, deals: int, width: int) -> Iterator[tuple[int, list[int]]]:
        """Each stored row, after its place among the run's deals."""
        if not self.has_results:
            return
        with self._path.open("rb") as file:
            file.readline(_LONGEST_LINE)
            while line := file.readline(_LONGEST_LINE):
                try:
                    place, *row, check = json.loads(line)
                except (ValueError, TypeError, RecursionError):
                    continue
                if check == _checksum([place, *row]) and len(row) == width and 0 <= place < deals:
                    yield place, row

    def append(self, rows: Iterable[tuple[int, list[int]]]) -> None:
        # Until there is a result to protect, the folder is not tied to these settings.
        if not self.has_results:
            write_atomically(self._path, json.dumps({"format": FORMAT, **self.settings}))
        # Each line brings its own line break first, so that none is glued to a torn one.
        lines = "".join(f"\n{_compact([at, *row, _checksum([at, *row])])}" for at, row in rows)
        with self._path.open("ab") as file:
            file.write(lines.encode())
            file.flush()
            os.fsync(file.fileno())

    def _check(self) -> None:
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"--out needs a folder, and {self.folder} is a file")
        if self.has_results:
            if change := _difference(self.stored_settings(), self.settings):
                raise InputError(f"{self.folder} holds another run: {change}; choose a new --out")
            return
        for name in self._outputs:
            if (self.folder / name).exists():
                raise InputError(f"{self.folder} has a {name} of no known run; choose a new --out")

    def stored_settings(self) -> dict[str, Any]:
        with self._path.open("rb") as file:
            try:
                settings = json.loads(file.readline(_LONGEST_LINE))
                newer = settings["format"] > FORMAT
            except (ValueError, TypeError, KeyError, RecursionError):
                raise InputError(f"{self._path} is damaged, or is no journal of a run") from None
        if newer:
            raise InputError(f"{self._path} is from a newer Easthaven; upgrade to open it")
        return settings


def _compact(values: list[int]) -> str:
    return json.dumps(values, separators=(",", ":"))


def _checksum(values: list[int]) -> int:
    return zlib.crc32(_compact(values).encode())


def _difference(stored: dict[str, Any], wanted: dict[str, Any]) -> str | None:
    """The first release stored no guests or groups."""
    for key, value in wanted.items():
        was = stored.get(key, value if key in ("guests", "groups") else None)
        if was == value:
            continue
        if key in ("guests", "groups"):
            return f"it has other {'groups' if key == 'groups' else 'games played elsewhere'}"
        if key == "deals" and list in (type(was), type(value)):
            return f"it has {_how_many(was)}, not these {_how_many(value)}"
        if key == "deals":
            was, value = repr(was), repr(value)
        return f"it has {key} {was}, not {value}"
    return None


def _how_many(deals: Any) -> str:
    return f"{len(deals):,} listed deals" if isinstance(deals, list) else f"deals {deals}"


Values = Any  # a whole number, or one for each of several deals
Rows = NDArray[np.int64]  # a row for each deal

# A verdict is stored as its place here, and an ending as its place in ENDINGS.
VERDICTS = (Verdict.SOLVED, Verdict.IMPOSSIBLE, Verdict.UNDECIDED)

STOCK_ROUNDS = 5  # the largest losing round

NONE = -1  # for a number that was not measured or does not apply
STILL_WINNABLE = -2  # for a losing step: the game ended where it could still be won
UNSETTLED = -3  # for a losing step: the budget was too small to find it


class DealRow(NamedTuple):
    """A row starts with these, and goes on with one `GameRow` for each agent."""

    verdict: Values
    positions: Values
    no_opening_move: Values
    aces_face_down: Values


class GameRow(NamedTuple):
    ending: Values
    steps: Values
    cards_home: Values = NONE
    losing_step: Values = NONE
    losing_round: Values = NONE
    microseconds: Values = 0


def as_table(values: DealRow | GameRow) -> Rows:
    return np.stack(np.broadcast_arrays(*values), axis=1).astype(np.int64)


# A file of another kind that an option names may be the agent's log.
_CODE_OR_MODEL = re.compile(r"\.(py|onnx|data|bin|np[yz]|pth?|zip|safetensors|h5|pkl|json)", re.I)


def versions() -> dict[str, str]:
    packages = ("easthaven", "numba", "numpy", "onnxruntime")
    return {"python": platform.python_version()} | {
        name: metadata.version(name) for name in packages
    }


def code_digest() -> str:
    """Changes with the source of the game, the solver and the agents, and with shipped weights."""
    digest = hashlib.sha256()
    for package in easthaven_env, easthaven_agents:
        for file in sorted(Path(package.__path__[0]).rglob("*")):
            if file.suffix in (".py", ".onnx", ".npz"):
                digest.update(file.read_bytes())
    return digest.hexdigest()


def file_digests(files: Iterable[Path]) -> list[str]:
    """By name and content, so that moving a project's folder changes nothing."""
    digests = []
    for path in {file for file in files if _CODE_OR_MODEL.fullmatch(file.suffix)}:
        with path.open("rb") as file:
            digests.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()} {path.name}")
    return sorted(digests)
