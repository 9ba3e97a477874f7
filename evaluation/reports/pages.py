"""The HTML report: one file, with no script and nothing to load from elsewhere."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from easthaven_evaluation import tables
from easthaven_evaluation.analysis import summary as telling
from easthaven_evaluation.reports import plots
from easthaven_evaluation.results import Results, Study
from easthaven_evaluation.runs.experiment import Curve
from easthaven_evaluation.tables import LOSS_KINDS, Summary, printable

_MOST_PAIRS_DRAWN = 45  # all pairs of ten agents; the table has any number


def render_page(results: Results | Study, summary: Summary, curves: dict[str, Curve]) -> str:
    with plot_style():
        if isinstance(results, Study):
            figures = {"verdicts": plots.verdicts(summary), "effort": plots.effort(results)}
            return _fill("study", summary, figures)
        figures = {"curves": plots.learning_curves(summary, curves)} if any(curves.values()) else {}
        summary = tables.marked(summary)
        figures["win_rates"] = plots.win_rates(summary)
        if 0 < len(summary["differences"]) <= _MOST_PAIRS_DRAWN:
            figures["differences"] = plots.differences(summary)
        # A person's record does not say how many cards were home.
        if losers := [a for a in results.agents if not a.won.all() and a.cards_home.min() >= 0]:
            figures["cards_home"] = plots.cards_home(losers)
        if any(agent.hindsight for agent in results.agents):
            figures["losing_rounds"] = plots.losing_rounds(summary)
        return _fill("compare", summary, figures)


def render_analysis(summary: Summary, games: str) -> str:
    """The page keeps `games`, by which a later analysis can tell whose it is."""
    kinds, rounds = summary["kinds"], summary["rounds"]
    with plot_style():
        figures = {"rounds": plots.points_lost([LOSS_KINDS[r["round"]] for r in rounds], rounds)}
        if kinds:
            figures["kinds"] = plots.points_lost([row["kind"] for row in kinds], kinds)
        return _fill("analysis", summary, figures, games=games, telling=telling)


@contextmanager
def plot_style() -> Iterator[None]:
    with matplotlib.style.context(plots.STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # only the layout uses our font
        yield


def _fill(page: str, summary: Summary, figures: dict[str, Figure], **values: Any) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["printable"] = printable
    pictures = {}
    for name, figure in figures.items():
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
        pictures[name] = tables.data_url("svg+xml", svg.getvalue())
    template = templates.get_template(f"{page}.html.jinja")
    return template.render(tables=tables, summary=summary, pictures=pictures, **values)
