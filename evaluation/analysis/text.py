"""An analysis in sentences and tables, for the terminal and the report."""

from easthaven_env import View
from easthaven_env.drawing import draw_text
from easthaven_evaluation.tables import (
    LOSS_KINDS,
    Cells,
    Summary,
    format_table,
    heading,
    percent,
    percent_range,
    printable,
)

LONGEST_LINE = 40  # moves that are told; an agent that goes round in circles makes a thousand


def analysis_text(summary: Summary) -> str:
    parts = [f"{printable(summary['agent'])}. {heading(summary)}.", "\n".join(findings(summary))]
    if summary["kinds"]:
        parts += [format_table(kind_cells(summary)), format_table(round_cells(summary))]
    if summary["worst"]:
        parts.append("The worst decisions, confirmed by rollouts:")
    for worst in summary["worst"]:
        parts += [caption(worst), draw_text(View.parse(worst["position"]))]
        for name in "played", "better":
            parts.append("\n     ".join([line_title(worst, name), *moves_told(worst, name)]))
    return "\n\n".join(parts)


def findings(summary: Summary) -> list[str]:
    games, luck = summary["deals"], summary["luck"] * summary["deals"]
    return [
        f"Won {summary['wins']:,} of {games:,}: {percent(summary['win_rate'])} "
        f"(95% interval {percent_range(summary['interval'])}).",
        f"The cards were {'better' if luck > 0 else 'worse'} than the average, by "
        f"{abs(luck):.1f} wins in the planner's hands.",
        f"With the luck taken out: {percent(summary['adjusted_win_rate'])} "
        f"(95% interval {percent_range(summary['adjusted_interval'])}).",
        f"Points lost a game against the planner: {summary['points_lost']:z.1f} "
        f"(95% interval {_span(summary['points_interval'])}).",
    ]


def kind_cells(summary: Summary) -> Cells:
    rows = [
        [row["kind"], *_lost(row), f"{row['decisions'] / summary['deals']:.2f}"]
        for row in summary["kinds"]
    ]
    return [["kind of decision", "points a game", "95% interval", "times a game"], *rows]


def round_cells(summary: Summary) -> Cells:
    rows = [[LOSS_KINDS[row["round"]], *_lost(row)] for row in summary["rounds"]]
    return [["stock round", "points a game", "95% interval"], *rows]


def caption(worst: Summary) -> str:
    moves = f"after {worst['step']:,} move{'s' * (worst['step'] != 1)}"
    return (
        f"Deal {worst['deal']}, {moves}: {worst['kind']} lost {worst['points']:.0f} points "
        f"(95% interval {_span(worst['interval'], 0)})."
    )


def line_title(worst: Summary, name: str) -> str:
    return f"{name.capitalize()}, which wins {percent(worst[f'{name}_line']['chance'])}:"


def moves_told(worst: Summary, name: str) -> list[str]:
    moves: list[str] = worst[f"{name}_line"]["moves"]
    if name == "played" and not worst["reaches_card"]:
        return [*_shortened(moves), "gives up"]
    return _shortened(moves) if name == "played" else moves


def _shortened(moves: list[str]) -> list[str]:
    if len(moves) <= LONGEST_LINE + 2:
        return moves
    return [*moves[:LONGEST_LINE], f"{len(moves) - LONGEST_LINE - 1:,} more moves", moves[-1]]


def _lost(row: Summary) -> list[str]:
    return [f"{row['points']:z.1f}", _span(row["interval"])]


def _span(interval: list[float], digits: int = 1) -> str:
    return " to ".join(f"{end:z.{digits}f}" for end in interval)
