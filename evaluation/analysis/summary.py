"""The figures of an analysis, and the same in sentences and tables."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from easthaven_env import View
from easthaven_env.drawing import draw_text
from easthaven_env.kernels import TARGETS, Array
from easthaven_evaluation import tables
from easthaven_evaluation.analysis.judge import TALLY
from easthaven_evaluation.analysis.kinds import KINDS
from easthaven_evaluation.luck import adjusted_mean, without_luck
from easthaven_evaluation.statistics import mean_interval, wilson_interval, win_rate
from easthaven_evaluation.tables import Cells, Sections, Summary, percent, printable, rate_cells

LEAST_KIND = 1  # points a game, for a kind of mistake to stand out
LONGEST_LINE = 40  # moves that are told; an agent that goes round in circles makes a thousand
EVERYONE = "all players"


def as_tallies(games: Iterable[Any]) -> Array:
    return np.fromiter(map(tuple, games), TALLY)


def standing(games: Array) -> Summary:
    """From some tallies. A game without a decision is left out of the points."""
    judged, at_once = games[games["decisions"] > 0], games["undos"] + games["restarts"] == 0
    kinds = [
        {"kind": kind, "meaning": KINDS[kind], "decisions": int(counts.sum()), **_mean(points)}
        for kind, counts, points in zip(KINDS, judged["counts"].T, judged["kinds"].T, strict=True)
        if counts.any()
    ]
    total = _mean(judged["kinds"].sum(axis=1))
    return {
        **win_rate(games["won"]),
        "without_second_chances": win_rate(games["won"] & at_once),
        "undos": float(games["undos"].mean()),
        "restarts": float(games["restarts"].mean()),
        "judged": len(judged),
        "decisions": int(games["decisions"].sum()),
        "points_lost": total["points"],
        "points_interval": total["interval"],
        "kinds": sorted(kinds, key=lambda kind: -kind["points"]),
        "rounds": [{"round": at, **_mean(points)} for at, points in enumerate(judged["rounds"].T)],
    }


def luck_figures(won: Array, luck: Array) -> Summary:
    values = without_luck(won.astype(float), luck)
    rate, interval = adjusted_mean(values[None])
    return {
        "adjusted_win_rate": rate,
        "adjusted_interval": interval,
        "variance_ratio": float(values.var() / won.var()) if won.var() else None,
        "luck": float(luck.mean()),
    }


def agents_on(wins: Mapping[str, Array], deals: Array) -> list[Summary]:
    """`deals` are places in each agent's wins. One that is there twice weighs twice, but tells no
    more, so the interval is that of Kish's effective number of games.
    """
    games = len(deals) ** 2 / float(np.sum(np.unique(deals, return_counts=True)[1] ** 2))
    rates = {name: float(won[deals].mean()) for name, won in wins.items()}
    return [
        {"name": name, "win_rate": rate, "interval": [*wilson_interval(rate * games, games)]}
        for name, rate in rates.items()
    ]


def costliest_kind(figures: Summary) -> Summary | None:
    return next((kind for kind in figures["kinds"] if kind["points"] >= LEAST_KIND), None)


def _mean(points: Array) -> Summary:
    """From each game's points. Games are independent, though the decisions of one are not."""
    most = float(np.abs(points).max(initial=100))  # with second chances, a game can lose more
    mean = float(points.mean()) if len(points) else 0.0
    return {"points": mean, "interval": [*mean_interval(points, (-most, most))]}


# In words


def as_text(summary: Summary) -> str:
    parts = [tables.sections_text(_sections(summary))]
    for worst in summary["worst"]:
        parts += [caption(worst), draw_text(View.parse(worst["position"]))]
        parts += ["\n     ".join([title, *moves]) for title, moves in lines_told(worst)]
    return "\n\n".join(parts)


def as_html(summary: Summary) -> str:
    parts = [tables.sections_html(_sections(summary))]
    for worst in summary["worst"]:
        lines = [["line", "moves"], *([title, "; ".join(m)] for title, m in lines_told(worst))]
        parts += [tables.sections_html([(caption(worst), lines)]), board(worst)]
    return "".join(parts)


def _sections(summary: Summary) -> Sections:
    title = f"{printable(summary['agent'])}. {tables.heading(summary)}."
    sections = [(title, []), ("\n".join(findings(summary)), []), *log_sections(summary)]
    if summary["kinds"]:
        sections += [("", kind_cells(summary)), ("", round_cells(summary))]
    return sections + [("The worst decisions, confirmed by rollouts:", [])] * bool(summary["worst"])


def findings(summary: Summary) -> list[str]:
    games, luck = summary["games"], summary["luck"] * summary["games"]
    lines = [f"Won {summary['wins']:,} of {games:,}: {_rate(summary)}."]
    if summary["undos"] or summary["restarts"]:
        first = summary["without_second_chances"]
        lines += [
            f"Second chances a game: {summary['undos']:.2f} undos that hid a card, and "
            f"{summary['restarts']:.2f} restarts.",
            f"Won without any: {first['wins']:,}, or {_rate(first)}.",
        ]
    weights = printable(summary["weights"] or "that are shipped")
    lines += [
        f"The cards were {'better' if luck > 0 else 'worse'} than the average, by "
        f"{abs(luck):.1f} wins in the planner's hands.",
        f"With the luck taken out: {_rate(summary, 'adjusted_')}.",
        f"Points lost a game against the planner: {summary['points_lost']:z.1f} "
        f"(95% interval {_span(summary['points_interval'])}).",
        f"It judged with the weights {weights}.",
    ]
    if unjudged := games - summary["judged"]:
        lines.append(f"Games with nothing to judge, and so left out of the points: {unjudged:,}.")
    if skipped := summary.get("skipped"):
        first_fault = printable(summary["skipped_games"][0])
        lines.append(f"Illegal games that were skipped: {skipped:,}. The first is {first_fault}")
    return lines


def log_sections(summary: Summary) -> Sections:
    if "players" not in summary:
        return []
    players: list[Summary] = [*summary["players"], summary | {"player": EVERYONE}]
    wins = [["player", "games", "won", "95% interval", "at first try", "95% interval"]]
    points = [["player", "undos", "restarts", "points lost", "95% interval", "costliest kind"]]
    agents = [["on the deals of", *(agent["name"] for agent in summary["agents"])]]
    for row in players:
        name, first = row["player"], row["without_second_chances"]
        chances = f"{row['undos']:.2f}", f"{row['restarts']:.2f}"
        kind = (costliest_kind(row) or {"kind": tables.MISSING})["kind"]
        lost = _lost(row["points_lost"], row["points_interval"])
        wins.append([name, f"{row['games']:,}", *rate_cells(row), *rate_cells(first)])
        points.append([name, *chances, *(lost if row["judged"] else [tables.MISSING] * 2), kind])
        agents.append([name, *(percent(agent["win_rate"]) for agent in row["agents"])])
    agents.append(["95% interval", *(rate_cells(agent)[1] for agent in summary["agents"])])
    return [
        ("Wins, with and without second chances:", wins),
        ("Second chances and points, a game:", points),
        ("The built-in agents' wins, with one attempt:", agents),
    ]


def kind_cells(summary: Summary) -> Cells:
    return [["kind of decision", "points a game", "95% interval", "times a game"]] + [
        [row["kind"], *_lost(row["points"], row["interval"]), f"{times:.2f}"]
        for row in summary["kinds"]
        for times in [row["decisions"] / summary["judged"]]
    ]


def round_cells(summary: Summary) -> Cells:
    return [["stock round", "points a game", "95% interval"]] + [
        [tables.ROUND_NAMES[row["round"]], *_lost(row["points"], row["interval"])]
        for row in summary["rounds"]
    ]


def caption(worst: Summary) -> str:
    whose = f" by {printable(worst['player'])}" if "player" in worst else ""
    return (
        f"Deal {worst['deal']}{whose}, after {worst['step']:,} move{'s' * (worst['step'] != 1)}: "
        f"{worst['kind']} lost {worst['points']:.0f} points "
        f"(95% interval {_span(worst['interval'], 0)})."
    )


def board(worst: Summary) -> str:
    """The cards that only one of the two lines moves have a gold edge."""
    played, better = ({action // TARGETS for action in worst[key]} for key in ("played", "better"))
    return tables.board_html(View.parse(worst["position"]), played ^ better)


def lines_told(worst: Summary) -> list[tuple[str, list[str]]]:
    """The title and the moves of the played line, and of the better one."""
    played, better = worst["played_line"], worst["better_line"]
    moves = played["moves"]
    if len(moves) > LONGEST_LINE + 2:
        moves = [*moves[:LONGEST_LINE], f"{len(moves) - LONGEST_LINE - 1:,} more moves", moves[-1]]
    return [
        (
            f"Played, which wins {percent(played['chance'])}:",
            moves if worst["reaches_card"] else [*moves, "gives up"],
        ),
        (f"Better, which wins {percent(better['chance'])}:", better["moves"]),
    ]


def _rate(figures: Summary, prefix: str = "") -> str:
    return "{} (95% interval {})".format(*rate_cells(figures, prefix))


def _lost(points: float, interval: list[float]) -> list[str]:
    return [f"{points:z.1f}", _span(interval)]


def _span(interval: list[float], digits: int = 1) -> str:
    return " to ".join(f"{end:z.{digits}f}" for end in interval)
