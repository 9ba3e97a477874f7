"""One played game, decision by decision. Each is judged from its view alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from threading import Event

import numpy as np

from easthaven_agents.appraisal import Appraiser, afterstate_of, moves_of, reaches_card, shows_card
from easthaven_env import Deal, Game, Games, Rules, View
from easthaven_env.internal import InputError
from easthaven_evaluation.advice.lines import Line, quick_values, standard_error
from easthaven_evaluation.advice.luck import luck_along
from easthaven_evaluation.advice.stopping import check_stop
from easthaven_evaluation.analysis.kinds import kind_of
from easthaven_evaluation.statistics import Interval, Z

ROLLOUTS = 48  # for each line, where one game is looked at by itself


@dataclass(frozen=True)
class Decision:
    """All that was played from one new card to the next.

    Attributes:
        step: how many actions came before it.
        played: the line, with the chance of a win after it.
        planners: the line that the planner would have played, and its chance.
        points: the hundredths of a game lost against that line; below 0 if it did better.
        interval: the 95% interval of the points.
        kind: one of `KINDS`, or None if it came to the same as the planner's line.
        luck: the chance that was gained by the cards which then came, against average ones.
    """

    step: int
    view: View
    played: Line
    planners: Line
    points: float
    interval: Interval
    kind: str | None
    luck: float

    @property
    def before(self) -> float:
        return self.planners.chance

    @property
    def after(self) -> float:
        return self.played.chance

    @property
    def better(self) -> Line | None:
        """The planner's line, if the played one lost points beyond doubt."""
        return self.planners if self.interval[0] > 0 else None


@dataclass(frozen=True)
class Review:
    won: bool
    decisions: list[Decision]

    @property
    def chance(self) -> float | None:
        """The planner's, at the opening."""
        return self.decisions[0].before if self.decisions else None

    @property
    def luck(self) -> float:
        return sum(decision.luck for decision in self.decisions)

    @property
    def points(self) -> float:
        return sum(decision.points for decision in self.decisions)


def review_game(
    deal: Deal | int,
    rules: Rules | str,
    actions: Sequence[int],
    *,
    finished: bool = True,
    stop: Event | None = None,
) -> Review:
    """Judge the actions of one game.

    Args:
        finished: if not, the moves since the last new card are not taken for giving up.
        stop: another thread may set this event, to end the call with `StoppedError`.
    """
    rules = Rules.parse(rules)
    return review(Appraiser(rules), deal, rules, actions, finished, ROLLOUTS, stop)


def review(
    appraiser: Appraiser,
    deal: Deal | int,
    rules: Rules,
    actions: Sequence[int],
    finished: bool,
    rollouts: int,
    stop: Event | None = None,
) -> Review:
    game = Game(deal if isinstance(deal, Deal) else Deal.numbered(deal), rules)
    stretches = list(_stretches(game, actions, finished))
    (luck,) = luck_along(appraiser, Games([game.deal], rules), [[*game.actions]])
    decisions = []
    for step, view, line in stretches:
        check_stop(stop)
        came = float(luck[step : step + len(line)].sum())
        decisions.append(_judge(appraiser, step, view, line, came, rollouts))
    return Review(game.won, decisions)


def _stretches(
    game: Game, actions: Sequence[int], finished: bool
) -> Iterator[tuple[int, View, list[int]]]:
    """Plays the game. Gives each decision's step, view and line."""
    first, view = 0, game.view()
    for step, action in enumerate(actions, 1):
        try:
            game.play(action)
        except ValueError as error:
            raise InputError(f"step {step}: {error}") from None
        if shows_card(view, game):
            yield first, view, [*game.actions[first:]]
            first, view = step, game.view()
    if (finished or game.won) and view.legal_actions():
        yield first, view, [*game.actions[first:]]


def _judge(
    appraiser: Appraiser, step: int, view: View, line: list[int], luck: float, rollouts: int
) -> Decision:
    other = appraiser.planners_line(view)
    if _come_to_the_same(view, line, other):
        played = Line.estimated(view, line, quick_values(appraiser, view, line, rollouts))
        return Decision(step, view, played, played, 0.0, (0.0, 0.0), None, luck)
    own, others = (quick_values(appraiser, view, each, rollouts) for each in (line, other))
    lines = Line.estimated(view, line, own), Line.estimated(view, other, others)
    points, interval = points_between(others, own)
    return Decision(
        step, view, *lines, points, interval, kind_of(appraiser, view, line, other), luck
    )


def points_between(better: np.ndarray, worse: np.ndarray) -> tuple[float, Interval]:
    """From paired values."""
    losses = 100 * (better - worse)
    points, reach = float(losses.mean()), Z * standard_error(losses)
    return points, (points - reach, points + reach)


def _come_to_the_same(view: View, line: list[int], other: list[int]) -> bool:
    if reaches_card(view, line) != reaches_card(view, other):
        return False
    if not reaches_card(view, line):  # both win, or both give up
        return moves_of(view, line)[0][-1].won == moves_of(view, other)[0][-1].won
    return afterstate_of(view, line).tobytes() == afterstate_of(view, other).tobytes()
