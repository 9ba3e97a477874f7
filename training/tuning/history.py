"""The stored form of a tuning run: its settings, and every generation's trials."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from easthaven_env.internal import InputError, write_atomically

FORMAT = 1
FILE = "tuning.json"


@dataclass(frozen=True)
class Generation:
    points: list[list[float]]  # the optimiser's
    win_rates: list[float]  # -1 where the agent failed
    games: int  # for each point
    seconds: float


@dataclass
class History:
    """Without a file it is kept only in memory."""

    settings: dict[str, Any]
    file: Path | None = None
    generations: list[Generation] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return sum(generation.seconds for generation in self.generations)

    def save(self, result: dict[str, Any] | None = None) -> None:
        if self.file is not None:
            generations = [*map(asdict, self.generations)]
            stored = {"format": FORMAT, "settings": self.settings, "result": result}
            write_atomically(self.file, json.dumps(stored | {"generations": generations}) + "\n")


@contextmanager
def open_history(folder: Path | None, settings: dict[str, Any]) -> Iterator[History]:
    """The folder is locked against a second run, and must be new to us or hold this very run."""
    if folder is None:
        yield History(settings)
        return
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another run is at work in {folder}") from None
    try:
        file = folder / FILE
        history = History(settings, file, _read(file, settings) if file.exists() else [])
        yield history
    except (KeyboardInterrupt, OSError) as stop:
        stop.add_note(f"finished generations are kept in {folder}, and the same command goes on")
        raise
    finally:
        lock.release()


def _read(file: Path, settings: dict[str, Any]) -> list[Generation]:
    try:
        stored = json.loads(file.read_bytes())
        is_newer = stored["format"] > FORMAT
        changed = [] if is_newer else [k for k in settings if stored["settings"][k] != settings[k]]
        generations = [] if is_newer else [Generation(**each) for each in stored["generations"]]
    except (ValueError, TypeError, KeyError):
        raise InputError(f"{file} is not a tuning run, or is damaged; choose a new --out") from None
    if is_newer:
        raise InputError(f"{file} has format version {stored['format']}: upgrade Easthaven")
    if changed:
        raise InputError(
            f"{file.parent} holds another run, which differs in its {changed[0]}; "
            "choose a new --out"
        )
    return generations
