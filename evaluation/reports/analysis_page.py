"""The HTML report of an analysis, with a picture of each of the worst decisions."""

import base64
import io

from PIL import Image

from easthaven_env import View
from easthaven_env.drawing import draw_picture
from easthaven_env.kernels import TARGETS
from easthaven_evaluation.analysis import telling
from easthaven_evaluation.reports import plots
from easthaven_evaluation.reports.page import data_url, fill_template, plot_style
from easthaven_evaluation.tables import LOSS_KINDS, Summary


def render_analysis(summary: Summary) -> str:
    kinds, rounds = summary["kinds"], summary["rounds"]
    with plot_style():
        figures = {
            "rounds": plots.points_lost([LOSS_KINDS[row["round"]] for row in rounds], rounds)
        }
        if kinds:
            figures["kinds"] = plots.points_lost([row["kind"] for row in kinds], kinds)
        pictures = {name: data_url(figure) for name, figure in figures.items()}
    boards = [_board(worst) for worst in summary["worst"]]
    return fill_template(
        "analysis.html.jinja", summary=summary, pictures=pictures, boards=boards, telling=telling
    )


def _board(worst: Summary) -> str:
    """The cards that only one of the two lines moves have a gold edge."""
    played, better = ({action // TARGETS for action in worst[key]} for key in ("played", "better"))
    png = io.BytesIO()
    Image.fromarray(draw_picture(View.parse(worst["position"]), played ^ better)).save(png, "png")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
