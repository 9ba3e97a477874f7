"""CMA-ES over named options, for a win rate that is measured with noise."""

import math
import statistics
import warnings

import numpy as np

from easthaven_agents.internal import Numbers
from easthaven_env.kernels import Array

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
