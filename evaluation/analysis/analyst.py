"""The work on some games: playing them, judging their decisions, and confirming the worst."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from easthaven_agents import Line
from easthaven_agents.engine import reaches_card
from easthaven_agents.internal import PlannerAgent
from easthaven_env import Deal, Game, Games
from easthaven_env.kernels import ROUNDS, Array
from easthaven_evaluation.advice import full_error, full_values
from easthaven_evaluation.analysis.kinds import KINDS
from easthaven_evaluation.analysis.review import Decision, Judge, points_between, stretches_of
from easthaven_evaluation.luck import luck_along
from easthaven_evaluation.runs.experiment import RunConfig
from easthaven_evaluation.runs.referee import Referee

CONFIRMING_ROLLOUTS = 64  # for each line
_FRESH_DEALS = 1  # a seed, so that the noise which made a decision look bad does not confirm it


class PlayedGame(NamedTuple):
    """A game on a numbered deal.

    Attributes:
        finished: False if it was cut short, so that its last moves are not taken for giving up.
        helped: it counts as lost, whatever its actions come to.
    """

    deal: int
    actions: Sequence[int]
    finished: bool = True
    helped: bool = False


class Judged(NamedTuple):
    """What is kept of one game."""

    won: bool
    luck: float  # of the cards that came after the opening
    decisions: int
    counts: Array  # of those that were not the planner's, for each kind
    points: Array  # lost, for each kind and number of rounds dealt
    worst: Decision | None


class Analyst(Referee):
    """The state of a worker."""

    def __init__(self, job: RunConfig, rollouts: int, weights: Path | None) -> None:
        super().__init__(job)
        self._rules, self._planner = job.rules, PlannerAgent(job.rules, weights=weights)
        self._judge = Judge(self._planner.engine, rollouts)

    def play(self, deals: Sequence[int]) -> list[PlayedGame]:
        lines = self.lines(0, deals, "on deal", deals)
        return [PlayedGame(deal, line) for deal, (_, line) in zip(deals, lines, strict=True)]

    def judge(self, games: Sequence[PlayedGame]) -> list[Judged]:
        batch = Games([game.deal for game in games], self._rules)
        luck = luck_along(self._judge.engine, batch, [game.actions for game in games]).sum(axis=1)
        return [*map(self._judge_game, games, luck.tolist())]

    def _judge_game(self, played: PlayedGame, luck: float) -> Judged:
        game = Game(Deal.numbered(played.deal), self._rules)
        stretches = stretches_of(game, played.actions, played.finished)
        decisions = [*filter(None, map(self._judge.against_planner, stretches))]
        counts, points = np.zeros(len(KINDS), np.int64), np.zeros((len(KINDS), ROUNDS + 1))
        for decision in decisions:
            kind = [*KINDS].index(str(decision.kind))
            counts[kind] += 1
            points[kind, ROUNDS - decision.view.rounds_left] += decision.points
        worst = max(decisions, key=lambda decision: decision.interval[0], default=None)
        return Judged(game.won and not played.helped, luck, len(stretches), counts, points, worst)

    def confirm(self, suspects: Sequence[tuple[int, Decision]]) -> list[dict[str, Any]]:
        return [self._confirm(*suspect) for suspect in suspects]

    def _confirm(self, deal: int, decision: Decision) -> dict[str, Any]:
        """Judge a decision afresh, by the planner's own games after both lines."""
        view, lines = decision.view, (decision.planners.actions, decision.played.actions)
        values = [
            full_values(self._planner, view, line, CONFIRMING_ROLLOUTS, _FRESH_DEALS)
            for line in lines
        ]
        better, played = (
            Line.of(view, line, each.mean(), full_error(view, each)).to_dict()
            for line, each in zip(lines, values, strict=True)
        )
        points, interval = points_between(*values)
        return {
            "deal": deal,
            "step": decision.step,
            "round": ROUNDS - view.rounds_left,
            "kind": decision.kind,
            "position": str(view),
            "played": played["actions"],
            "better": better["actions"],
            "points": points,
            "interval": [*interval],
            "reaches_card": reaches_card(view, played["actions"]),
            "played_line": played,
            "better_line": better,
        }
