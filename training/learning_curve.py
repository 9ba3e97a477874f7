"""A win rate on held-out deals as training goes on, and its picture."""

import io
import json
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from easthaven_agents import PolicyAgent, play_out
from easthaven_agents.people import second_chances_of
from easthaven_env import Games, InputError, Rules, __version__
from easthaven_env.checks import whole_number
from easthaven_env.files import write_together
from easthaven_evaluation.statistics import wilson_interval

RUN_FORMAT = 1
HELD_OUT = range(10_000, 12_000)  # training shuffles its own deals, so it never meets these

ModelCard = dict[str, Any]  # what run.json holds


class LearningCurve:
    """Measures a policy inside a training loop of your own, as `easthaven train` does.

    Args:
        out: a folder for `run.json` and `curve.png`, which are written again at each point.
        deals: the numbers of the held-out deals.
        options: as for `PolicyAgent`: those of the environment that the policy trains in.

    Attributes:
        points: one for each measurement. Their seconds leave out the time of measuring.
    """

    def __init__(
        self,
        out: str | os.PathLike[str] | None = None,
        *,
        rules: Rules | str = "standard",
        deals: Sequence[int] = HELD_OUT,
        **options: Any,
    ) -> None:
        self.points: list[dict[str, Any]] = []
        self._folder, self._options = None if out is None else Path(out), options
        self._rules, self._deals = Rules.parse(rules), deals
        # Bad arguments are refused now, and not after the first stretch of training.
        PolicyAgent(lambda observations, masks: masks, **options)
        if not len(Games(deals, self._rules)):
            raise InputError("a learning curve needs at least one deal")
        if self._folder is not None:
            if (self._folder / "checkpoint.pt").exists() and (self._folder / "run.json").exists():
                raise InputError(f"{self._folder} holds a training run; choose a new folder")
            self._folder.mkdir(parents=True, exist_ok=True)
        self._seconds = self._cpu_seconds = 0.0
        self._since = time.perf_counter(), time.process_time()

    def measure(self, policy: Any, steps: int) -> float:
        """Add a point for a policy that has trained for `steps`, and return its win rate.

        The policy is a torch module, or anything else that `PolicyAgent` takes.
        """
        self._seconds += time.perf_counter() - self._since[0]
        self._cpu_seconds += time.process_time() - self._since[1]
        point = {"seconds": self._seconds, "cpu_seconds": self._cpu_seconds}
        point["steps"] = whole_number(steps, "steps")
        wins = wins_of(PolicyAgent(policy, **self._options), self._deals, self._rules)
        self.points.append(point | win_rate_of(wins, len(self._deals)))
        if self._folder is not None:
            card = {"format": RUN_FORMAT, "rules": str(self._rules), "held_out": len(self._deals)}
            card |= {"easthaven_version": __version__, "curve": self.points}
            write_card(self._folder, card)
        self._since = time.perf_counter(), time.process_time()
        return self.points[-1]["win_rate"]

    def to_frame(self) -> Any:
        """The points as a pandas frame, with the interval as `low` and `high`."""
        import pandas

        rows = [
            each | {"low": each["interval"][0], "high": each["interval"][1]} for each in self.points
        ]
        columns = ["steps", "seconds", "cpu_seconds", "win_rate", "low", "high"]
        return pandas.DataFrame(rows, columns=columns)

    def __repr__(self) -> str:
        return f"<LearningCurve: {len(self.points):,} measured on {len(self._deals):,} deals>"

    def _repr_png_(self) -> bytes | None:
        return _curve_png(self.points, len(self._deals)) if self.points else None


def wins_of(agent: PolicyAgent, deals: Sequence[int], rules: Rules | str) -> int:
    return int(play_out(agent, Games(deals, rules, **vars(second_chances_of(agent)))).sum())


def win_rate_of(wins: int, deals: int) -> dict[str, Any]:
    return {"win_rate": wins / deals, "interval": list(wilson_interval(wins, deals))}


def write_card(folder: Path, card: ModelCard) -> None:
    """A viewer that holds the picture open, as on Windows, must not end the training."""
    text, png = json.dumps(card, indent=2) + "\n", _curve_png(card["curve"], card["held_out"])
    write_together({folder / "curve.png": png, folder / "run.json": text}, skip_if_open=True)


def _curve_png(points: list[dict[str, Any]], deals: int) -> bytes:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    minutes = [point["seconds"] / 60 for point in points]
    lows, highs = zip(*(point["interval"] for point in points), strict=True)
    axes.fill_between(minutes, lows, highs, alpha=0.2, linewidth=0, label="95% interval")
    axes.plot(minutes, [point["win_rate"] for point in points], marker="o", markersize=3)
    axes.set(xlabel="minutes of training", ylabel=f"wins on {deals:,} held-out deals", xlim=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(png := io.BytesIO(), format="png", dpi=120)
    return png.getvalue()
