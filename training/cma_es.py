"""CMA-ES over named options, for a noisy win rate, and the file that keeps its generations."""

import json
import math
import statistics
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from easthaven_agents.loading.makers import Numbers
from easthaven_env import InputError, __version__
from easthaven_env.files import write_atomically
from easthaven_env.kernels import CARDS, Array

FORMAT = 2
LEAST_SPREAD = 0.25  # of the first spread: noise must not shrink the search to a point
LEAST_WHOLE_SPREAD = 0.5  # so that a whole number goes on changing
SETTLING = 4  # the answer is the average of the last quarter of the generations
DIGITS = 3


@dataclass(frozen=True)
class Generation:
    points: list[list[float]]
    win_rates: list[float]  # -1 where the agent failed
    games: int  # for each point
    seconds: float
    cards_home: list[float] | None = None  # in a mean game; format 1 did not keep them

    def scores(self) -> Array:
        """Cards home settle ties, as among trials that win nothing. They never outweigh a win."""
        return np.add(self.win_rates, np.divide(self.cards_home or 0, (CARDS + 1) * self.games))


class Optimiser:
    """Its points count in units of each option's own size, from where the options started.

    Args:
        settings: the "options" to start from, the "spread", the "seed", and all else that a run
            in `file` must share with this one to go on.
        one_unit: whether all the real options count the same thing.
    """

    def __init__(self, settings: dict[str, Any], file: Path | None, one_unit: bool) -> None:
        with warnings.catch_warnings(action="ignore"):  # it warns of plots that it cannot draw
            import cma

        self._settings, self._file, self._start = settings, file, settings["options"]
        self._format, stored = _read(file, settings) if file and file.exists() else (FORMAT, [])
        self._sizes = _sizes_of(self._start, one_unit or self._format == 1)
        spread, rng = settings["spread"], np.random.default_rng(settings["seed"])
        is_whole = np.array([isinstance(value, int) for value in self._start.values()])
        least = np.maximum(LEAST_SPREAD * spread, is_whole * LEAST_WHOLE_SPREAD / self._sizes)
        self.population = 2 * (4 + int(3 * math.log(len(least))))  # twice the usual, for the noise
        axes = max(len(least), 2)  # cma needs two, so a lone option gets an idle partner
        options = {
            "popsize": self.population,
            "minstd": np.resize(least, axes).tolist(),
            "randn": lambda *shape: rng.standard_normal(shape),
            "seed": np.nan,  # leave NumPy's global generator alone
            "verbose": -9,
        }
        self._strategy = cma.CMAEvolutionStrategy(np.zeros(axes), spread, options)
        self._means = [np.zeros(len(least))]
        self.generations: list[Generation] = []
        for generation in stored:
            self.ask()
            self.tell(generation)

    def ask(self) -> list[list[float]]:
        self._asked = np.array(self._strategy.ask())
        return self._asked[:, : len(self._start)].tolist()

    def tell(self, generation: Generation) -> None:
        self._asked[:, : len(self._start)] = generation.points
        self._strategy.tell([*self._asked], (-generation.scores()).tolist())
        self._means.append(self._strategy.mean[: len(self._start)].copy())
        self.generations.append(generation)

    def best(self) -> Numbers:
        """The best single trial would mostly be the luckiest."""
        if not any(np.ptp(each.scores()) for each in self.generations):
            return self._start  # nothing told the trials apart, so the search only drifted
        return self.values_at(np.mean(self._means[-math.ceil(len(self._means) / SETTLING) :], 0))

    def values_at(self, point: list[float] | Array) -> Numbers:
        steps = (self._sizes * point).tolist()
        return {
            name: round(start + step) if isinstance(start, int) else _rounded(start + step)
            for (name, start), step in zip(self._start.items(), steps, strict=True)
        }

    def save(self, result: dict[str, Any] | None = None) -> None:
        if self._file is not None:
            stored = {"format": self._format, "settings": self._settings, "result": result}
            stored |= {"easthaven_version": __version__}
            generations = [*map(asdict, self.generations)]
            write_atomically(self._file, json.dumps(stored | {"generations": generations}) + "\n")


def _sizes_of(start: Numbers, one_unit: bool) -> Array:
    """A real number takes its size from the others if it is 0, or is small in their own unit."""
    reals = [abs(value) for value in start.values() if isinstance(value, float) and value]
    usual = statistics.median(reals) if reals else 1.0

    def least(value: float) -> float:
        return 2 if isinstance(value, int) else usual / 2 if one_unit or not value else 0

    return np.array([max(abs(value), least(value)) for value in start.values()])


def _rounded(value: float) -> float:
    return float(f"{value:.{DIGITS}g}")


def _read(file: Path, settings: dict[str, Any]) -> tuple[int, list[Generation]]:
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] > FORMAT:
            refusal = f"{file} has format version {stored['format']}: upgrade Easthaven"
        elif changed := [name for name in settings if stored["settings"][name] != settings[name]]:
            refusal = f"{file.parent} holds another run, which differs in its {changed[0]}"
            refusal += "; choose a new --out"
        else:
            return stored["format"], [Generation(**each) for each in stored["generations"]]
    except (ValueError, TypeError, KeyError):
        refusal = f"{file} is not a tuning run, or is damaged; choose a new --out"
    raise InputError(refusal)
