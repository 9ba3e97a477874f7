"""The picture of a training run."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from easthaven_env.internal import atomic_file


def draw_curve(points: list[dict[str, Any]], deals: int, path: Path) -> None:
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
    with atomic_file(path) as file:
        figure.savefig(file, format="png", dpi=120)
