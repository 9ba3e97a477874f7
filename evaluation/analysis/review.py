"""One played game, decision by decision. Each is judged from its view alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from threading import Event
from typing import NamedTuple

from easthaven_agents import Engine, Line
from easthaven_agents.engine import afterstate_of, check_stop, follow, reaches_card
from easthaven_env import Deal, Game, Games, InputError, Rules, View
from easthaven_env.kernels import Array
from easthaven_evaluation.analysis.kinds import kind_of
from easthaven_evaluation.luck import luck_along
from easthaven_evaluation.statistics import Interval, mean_interval

ROLLOUTS = 64  # for each line, where one game is looked at by itself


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
    luck: float = 0.0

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
    game = Game(deal if isinstance(deal, Deal) else Deal.numbered(deal), rules)
    stretches, engine = stretches_of(game, actions, finished), Engine(game.rules)
    (luck,) = luck_along(engine, Games([game.deal], game.rules), [game.actions])
    judge, decisions = Judge(engine, ROLLOUTS), []
    for stretch in stretches:
        check_stop(stop)
        decision = judge.against_planner(stretch) or judge.as_planners(stretch)
        decisions.append(
            replace(decision, luck=float(luck[stretch.step :][: len(stretch.line)].sum()))
        )
    return Review(game.won, decisions)


class Stretch(NamedTuple):
    """A decision that is not judged yet."""

    step: int
    view: View
    line: list[int]


def stretches_of(game: Game, actions: Sequence[int], finished: bool) -> list[Stretch]:
    """Plays the actions in the game."""
    stretches, first, view = [], 0, game.view()
    for step, action in enumerate(actions, 1):
        try:
            game.play(action)
        except ValueError as error:
            raise InputError(f"step {step}: {error}") from None
        if game.view().unseen != view.unseen:
            stretches.append(Stretch(first, view, [*game.actions[first:]]))
            first, view = step, game.view()
    if (finished or game.won) and view.legal_actions():
        stretches.append(Stretch(first, view, [*game.actions[first:]]))
    return stretches


class Judge(NamedTuple):
    """It is shown views and lines, and never a deal."""

    engine: Engine
    rollouts: int

    def against_planner(self, stretch: Stretch) -> Decision | None:
        """None if the line comes to the same as the planner's.

        The planner has chosen its line before either is valued. The best of many noisy values would
        be too high, and would charge even a perfect player.
        """
        step, view, line = stretch
        other = self.engine.best_line(view)
        if _come_to_the_same(view, line, other):
            return None
        own, others = self._values(view, line), self._values(view, other)
        lines = self._line(view, line, own), self._line(view, other, others)
        kind = kind_of(self.engine, view, line, other)
        return Decision(step, view, *lines, *points_between(others, own), kind)

    def as_planners(self, stretch: Stretch) -> Decision:
        step, view, line = stretch
        played = self._line(view, line, self._values(view, line))
        return Decision(step, view, played, played, 0.0, (0.0, 0.0), None)

    def _line(self, view: View, line: list[int], values: Array) -> Line:
        return Line.of(view, line, float(values.mean()), self.engine.error_of(view, values))

    def _values(self, view: View, line: list[int]) -> Array:
        return self.engine.roll_out(view, line, self.rollouts)


def points_between(better: Array, worse: Array) -> tuple[float, Interval]:
    """From paired values."""
    losses = 100 * (better - worse)
    return float(losses.mean()), mean_interval(losses)


def _come_to_the_same(view: View, line: list[int], other: list[int]) -> bool:
    if reaches_card(view, line) != reaches_card(view, other):
        return False
    if not reaches_card(view, line):  # both win, or both give up
        return follow(view, line)[0][-1].won == follow(view, other)[0][-1].won
    return afterstate_of(view, line).tobytes() == afterstate_of(view, other).tobytes()
