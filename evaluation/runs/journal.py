"""The stored form of a run: a line of settings, then a line for each deal as it is finished.

The settings also say, for the record, which code and files gave the results. A deal's line is a
JSON list: its place among the run's deals, its row of whole numbers, and a CRC-32 of both. Lines
are only ever appended. A kill or a full disk can cut the last one short, and a deal whose line is
damaged is simply done again.

Format 2 adds labels among the deals, and the last fields of a `GameRow`. A run that needs neither
is stored in format 1, which earlier releases open too.
"""

import hashlib
import json
import os
import platform
import re
import zlib
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack, suppress
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from easthaven_env import InputError, Verdict, __version__
from easthaven_env.files import locked_folder, write_atomically

FIRST_FORMAT, FORMAT = 1, 2
JOURNAL = "journal.jsonl"

_LONGEST_LINE = 1 << 28
# A file of another kind that an option names may be the agent's log.
_CODE_OR_MODEL = re.compile(r"\.(py|onnx|data|bin|np[yz]|pth?|zip|safetensors|h5|pkl|json)", re.I)

Values = Any  # a whole number, or one for each of several deals
Rows = NDArray[np.int64]  # a row for each deal

# A verdict is stored as its place here, and an ending as its place in ENDINGS.
VERDICTS = (Verdict.SOLVED, Verdict.IMPOSSIBLE, Verdict.UNDECIDED)

NONE = -1  # for a number that was not measured or does not apply
STILL_WINNABLE = -2  # for a losing step: the game ended where it could still be won
UNSETTLED = -3  # for a losing step: the budget was too small to find it


class DealRow(NamedTuple):
    """A row starts with these, and goes on with one `GameRow` for each agent.

    Their order and their codes are part of the stored format.
    """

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
    undos: Values = 0  # that were used
    restarts: Values = 0
    luck: Values = 0  # in millionths of a win


def as_rows(values: DealRow | GameRow) -> Rows:
    return np.stack(np.broadcast_arrays(*values), axis=1).astype(np.int64)


def columns_of(part: int) -> slice:
    """Where a row has the solver's part, which is 0, or that of an agent, counted from 1."""
    stop = len(DealRow._fields) + part * len(GameRow._fields)
    return slice(stop - len(GameRow._fields) if part else 0, stop)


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
        self.settings = settings
        self._check()
        self._held.enter_context(locked_folder(self.folder))
        self._check()  # another run may have come and gone since
        if self.has_results:
            self.settings = self.stored_settings()

    def close(self) -> None:
        self._held.close()

    @property
    def has_results(self) -> bool:
        return self._path.is_file()

    def read_into(self, rows: Rows) -> NDArray[np.bool_]:
        """Copies each stored row to its place, and says which places those are."""
        found, columns = np.zeros(len(rows), np.bool_), self._stored_columns(rows.shape[1])
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            file.readline(_LONGEST_LINE)
            while line := file.readline(_LONGEST_LINE):
                with suppress(ValueError, TypeError, RecursionError):
                    place, *row, check = json.loads(line)
                    fits = len(row) == len(columns) and 0 <= place < len(rows)
                    if fits and check == _checksum([place, *row]):
                        rows[place, columns], found[place] = row, True
        return found

    def append(self, places: Sequence[int], rows: Rows) -> None:
        # Until there is a result to protect, the folder is not tied to these settings.
        if not self.has_results:
            write_atomically(self._path, json.dumps({"format": FIRST_FORMAT, **self.settings}))
        stored = zip(places, rows[:, self._stored_columns(rows.shape[1])].tolist(), strict=True)
        # Each line brings its own line break first, so that none is glued to a torn one.
        lines = "".join(f"\n{_compact([at, *row, _checksum([at, *row])])}" for at, row in stored)
        with self._path.open("ab") as file:
            file.write(lines.encode())
            file.flush()
            os.fsync(file.fileno())

    def _stored_columns(self, width: int) -> NDArray[np.int64]:
        """Those that format 1 lacks stay 0: its games had one attempt, and no luck was measured."""
        columns = np.arange(width)
        if self.settings.get("format", FIRST_FORMAT) > FIRST_FORMAT:
            return columns
        fields = (columns - len(DealRow._fields)) % len(GameRow._fields)
        return columns[(columns < len(DealRow._fields)) | (fields < GameRow._fields.index("undos"))]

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
    """Earlier releases stored no external games ("guests"), groups or `without_luck`."""
    stored = {"without_luck": False} | stored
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


def versions() -> dict[str, str]:
    own = {"python": platform.python_version(), "easthaven": __version__}
    return own | {name: _version(name) for name in ("numba", "numpy", "onnxruntime")}


def _version(module: str) -> str:
    """A module may come from a distribution of another name, such as onnxruntime-gpu."""
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(module)
    others = set(metadata.packages_distributions().get(module, ())) - {module}
    return metadata.version(min(others)) if others else "unknown"


def code_digest() -> str:
    """Changes with the shipped weights, and with any source of ours that a worker may run."""
    digest = hashlib.sha256()
    for package in "env", "agents", "evaluation", "training":
        found: Any = find_spec(f"easthaven_{package}")
        for file in sorted(Path(found.origin).parent.rglob("*"), key=Path.as_posix):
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
