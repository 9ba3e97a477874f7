"""CMA-ES over named options, for a win rate that is measured with noise."""

import json
import math
import statistics
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from easthaven_agents.internal import Numbers
from easthaven_env.internal import InputError, write_atomically
from easthaven_env.kernels import Array

FORMAT = 1
FILE = "tuning.json"
LEAST_SPREAD = 0.25  # of the first spread: noise must not shrink the search to a point
LEAST_WHOLE_SPREAD = 0.5  # so that a whole number goes on changing
SETTLING = 4  # the answer is the average of the last quarter of the generations
DIGITS = 3


class Optimiser:
    """Its points count in units of each option's own size, from where the options started."""

    def __init__(self, start: Numbers, spread: float, seed: int) -> None:
        with warnings.catch_warnings(action="ignore"):  # it warns of plots that it cannot draw
            import cma

        self._start, self._sizes = start, _sizes_of(start)
        is_whole = np.array([isinstance(value, int) for value in start.values()])
        least = np.maximum(LEAST_SPREAD * spread, is_whole * LEAST_WHOLE_SPREAD / self._sizes)
        rng = np.random.default_rng(seed)
        self.population = 2 * (4 + int(3 * math.log(len(start))))  # twice the usual, for the noise
        options = {
            "popsize": self.population,
            "minstd": least.tolist(),
            "randn": lambda *shape: rng.standard_normal(shape),
            "seed": np.nan,  # leave NumPy's global generator alone
            "verbose": -9,
        }
        self._strategy = cma.CMAEvolutionStrategy(np.zeros(len(start)), spread, options)
        self._means = [np.zeros(len(start))]

    def ask(self) -> list[list[float]]:
        return [point.tolist() for point in self._strategy.ask()]

    def tell(self, points: list[list[float]], win_rates: list[float]) -> None:
        self._strategy.tell([*np.array(points)], [-rate for rate in win_rates])
        self._means.append(self._strategy.mean.copy())

    def best(self) -> Numbers:
        """The best single trial would mostly be the luckiest."""
        return self.values_at(np.mean(self._means[-math.ceil(len(self._means) / SETTLING) :], 0))

    def values_at(self, point: list[float] | Array) -> Numbers:
        steps = (self._sizes * point).tolist()
        return {
            name: round(start + step) if isinstance(start, int) else _rounded(start + step)
            for (name, start), step in zip(self._start.items(), steps, strict=True)
        }


def _sizes_of(start: Numbers) -> Array:
    """A real number that starts at 0, or near it, takes its size from the others."""
    reals = [abs(value) for value in start.values() if isinstance(value, float) and value]
    usual = statistics.median(reals) if reals else 1.0
    return np.array(
        [
            max(abs(value), 2) if isinstance(value, int) else max(abs(value), usual / 2)
            for value in start.values()
        ]
    )


def _rounded(value: float) -> float:
    return float(f"{value:.{DIGITS}g}")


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
