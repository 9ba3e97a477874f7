"""`Engine`: the one object that says what positions and lines are worth. It is given no deal."""

import math
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np

from easthaven_agents.engine.decisions import ROLLOUT, ROLLOUT_BUDGET, roll_out
from easthaven_agents.engine.determinisation import is_winnable, knows_stock, plan_by_solver
from easthaven_agents.engine.lines import (
    ANY_ORDER,
    NO_PLAN,
    Line,
    Plan,
    afterstate_of,
    firsts_of_their_kind,
    line_by,
    reaches_card,
    standard_error,
)
from easthaven_agents.engine.network import load_weights, shipped_weights
from easthaven_agents.engine.outcomes import (
    write_afterstate_estimates,
    write_estimates,
    write_luck,
)
from easthaven_agents.engine.races import Races
from easthaven_agents.engine.search import NO_NODE, Tree, new_tree, plan_for, search
from easthaven_agents.shipped import shipped_model, warn_of_other_rules
from easthaven_env import (
    RESTART,
    UNDO,
    Afterstates,
    Game,
    InputError,
    Rules,
    Verdict,
    View,
    Views,
    solve,
)
from easthaven_env.checks import OneThread, whole_number
from easthaven_env.kernels import (
    NO_ACTION,
    ROUNDS,
    Array,
    check_actions,
    count_unknown,
    every_game,
    position_of,
    retry_of,
    states_of,
)

NORMAL_EFFORT = 4_000  # positions, for a plan
LATE_ROUNDS = 2  # left
# Before those rounds effort gains less, so a plan takes this much of it, or else this share.
EARLY_EFFORT, EARLY_SHARE = 1_500, 0.3
WIDEST_SEARCH = 10_000  # positions; a search takes half of the effort, up to this many
ENDGAME_FACTOR = 10  # the solver's positions are cheaper, and a game has one endgame
LONGEST_ENDGAME = 200_000
UNDECIDED_CHANCE = 0.5  # of an endgame that the solver cannot decide

WIDE_SEARCH = 6000  # positions, to find the other lines of a position
MARGIN = 0.25  # a line this far behind the best, by the network, is not worth listing
MOST_LINES = 100
# How far quick rollouts may stray from the planner's own, as a standard error at an even chance.
MODEL_ERROR = 0.02
FEW_UNSEEN = 2  # after a turn the last of them is known, so the solver plays fair
_SLICE = 16  # rollouts, between two looks at `stop`


class StoppedError(Exception):
    """The call's `stop` event was set."""


def check_stop(stop: Event | None) -> None:
    if stop is not None and stop.is_set():
        raise StoppedError


class Engine:
    """Says how often the planner wins from a position or after a line, in the present attempt.

    `values`, `lines` and `luck` are public. The other methods are for our own players and analysis,
    and may change. An engine serves one thread at a time.

    Args:
        rules: picks the shipped weights.
        weights: a file from `easthaven train planner`, in place of the shipped ones.
    """

    def __init__(
        self, rules: Rules | str = "standard", weights: str | os.PathLike[str] | None = None
    ) -> None:
        self.rules = Rules.parse(rules)
        self._path = shipped_model("planner", rules, ".npz") if weights is None else Path(weights)
        self.network, card = (shipped_weights if weights is None else load_weights)(self._path)
        self._trained_for = self._warned_of = Rules.parse(card["rules"])
        self._trees: dict[int, Tree] = {}
        self._rollout = np.zeros(1, ROLLOUT)[0]
        self._guard = OneThread("engine")

    def values(self, batch: Views | Afterstates) -> Array:
        """The chance of a win for each row, from 0 to 1, by the network and with no search.

        A won game has 1, and one without a move 0. Where at most one card is unknown, the solver
        answers instead, and an endgame that it cannot decide counts as an even chance.
        """
        if isinstance(batch, Afterstates):
            chances = self.before_new_cards(batch)
            views = batch._views
            # Where at most two cards are unknown, few outcomes follow, and the solver values them.
            rows = np.flatnonzero(np.isnan(chances) | (_unknown(views) <= FEW_UNSEEN))
            outcomes, owners, weights = batch[rows].outcomes(FEW_UNSEEN, ANY_ORDER)
            chances[rows] = np.bincount(owners, weights * self.values(outcomes), len(rows))
            return chances.clip(0, 1)
        chances, in_play = self.estimates(batch), states_of(batch)[0]["move_count"] > 0
        for row in np.flatnonzero((_unknown(batch) <= 1) & in_play).tolist():
            chances[row] = solved_chance(batch[row].sample_game(ANY_ORDER))
        return np.where(in_play, chances, batch.won)

    def lines(
        self, view: View, count: int = 4, *, rollouts: int = 48, stop: Event | None = None
    ) -> list[Line]:
        """The best lines that really differ, best first. There are none if it finds no way on.

        Args:
            count: the most lines to give.
            rollouts: quick games on imagined deals, which give each line its chance.
            stop: another thread may set this event, to end the call with an exception.
        """
        count = whole_number(count, "the number of lines", 1, MOST_LINES)
        rollouts = whole_number(rollouts, "the number of rollouts", _SLICE // 2, 10**6)
        candidates = [self.best_line(view)]
        if count_unknown(view) > 1:
            if not reaches_card(view, candidates[0]):
                return []
            candidates += self._other_lines(view, candidates[0], count - 1)
        values = []
        for actions in (candidates := [*filter(None, candidates)]):
            check_stop(stop)
            values.append(self.roll_out(view, actions, rollouts))
        if not values:
            return []

        # The best of several estimates is too high, and the network knows a weaker player than the
        # planner. So the best line's chance is taken afresh, through all the rounds.
        best, fresh = max(range(len(values)), key=lambda at: values[at].mean()), []
        for seed in range(1, 1 + 2 * rollouts // _SLICE):
            check_stop(stop)
            fresh.append(self.roll_out(view, candidates[best], _SLICE, ROUNDS, seed))
        level, lines = np.concatenate(fresh), []
        for actions, own in zip(candidates, values, strict=True):
            behind = values[best] - own
            error = math.hypot(self.error_of(view, level), standard_error(behind))
            lines.append(Line.of(view, actions, level.mean() - behind.mean(), error))
        return sorted(lines, key=lambda line: -line.chance)

    def luck(self, before: Views, actions: Any, after: Views) -> Array:
        """How much chance each action's new cards gave, beyond the average of all that could come.

        It is 0 where no unknown card showed, and 0 on average for any fair player.
        """
        given = states_of(before)[0], check_actions(actions, len(before)), states_of(after)[0]
        goes_back = np.isin(given[1], (UNDO, RESTART))
        given[1][goes_back] = NO_ACTION
        due = before.afterstates(given[1]).cards_due
        if (
            len(after) != len(before)
            or ((_unseen(before) - _unseen(after) != due) & ~goes_back).any()
        ):
            raise InputError("`after` must be the views that these actions made of `before`")
        luck = np.zeros(len(before))
        with self._guard:
            write_luck(self._tree(before.rules), self._rollout["sampler"], *given, luck)
        return luck

    def estimates(self, views: Views, budget: int = 0) -> Array:
        """The network's chance for each position, or for the best line of a search this long."""
        states = states_of(views)[0]
        chances = np.empty(len(states))
        with self._guard:
            write_estimates(self._tree(views.rules, budget), states, budget, chances)
        return chances

    def before_new_cards(self, afterstates: Afterstates, outcomes: int = 0) -> Array:
        """The network's chance where a move, or a safe one after it, shows cards, and else NaN.

        Args:
            outcomes: so many imagined ones correct each chance.
        """
        chances, sampler = np.empty(len(afterstates)), self._rollout["sampler"]
        with self._guard:
            tree = self._tree(afterstates.rules)
            write_afterstate_estimates(tree, sampler, *states_of(afterstates), outcomes, chances)
        return chances

    def plan(self, view: View, effort: int = NORMAL_EFFORT, hopeless: bool = False) -> Plan:
        """The planner's, once the safe moves are made. It is empty if there is no way on.

        Args:
            hopeless: an earlier plan of this attempt had no chance, so the solver is spared.
        """
        if count_unknown(view) <= 1:
            actions = _solver_plan(view, min(ENDGAME_FACTOR * effort, LONGEST_ENDGAME))
            return Plan(actions, float(bool(actions)))
        if knows_stock(view) and not hopeless and (plan := plan_by_solver(view, effort)).actions:
            return plan
        if view.rounds_left > LATE_ROUNDS:
            effort = max(min(effort, EARLY_EFFORT), int(EARLY_SHARE * effort))
        with self._guard:
            tree, best, used = self._search(view, min((effort + 1) // 2, WIDEST_SEARCH))
            if best == NO_NODE:
                return NO_PLAN
            known, seed = retry_of(view)["known"], view.key % 2**62
            best, chance = self._races.choose(tree, best, used, effort, known, seed)
            # Where the solver won no imagined deal, it plays on to see what cards it can.
            return Plan(plan_for(tree.nodes, best), chance * (not knows_stock(view)))

    def best_line(self, view: View) -> list[int]:
        """The line that the planner plays."""
        plan: dict[int, int] = {}

        def choose(here: View) -> int | None:
            if here.key not in plan and here.safe_action() is None:
                plan.update(self.plan(here).actions)
            return plan.get(here.key, here.safe_action())

        position_of(view)  # refuses what is no view
        return line_by(choose, view)

    def roll_out(
        self, view: View, line: Sequence[int], count: int, rounds: int = 1, seed: int = 0
    ) -> Array:
        """Values whose mean is the line's chance. With one seed, all lines meet the same deals.

        One stock round is enough to tell lines apart, and has far less noise than all of them.
        """
        if is_exact(view):
            return np.full(count, np.mean([_chance_after(game, line) for game in every_game(view)]))
        values = np.zeros(count)
        if not reaches_card(view, line):
            return values
        if knows_stock(view):
            rng = np.random.default_rng([view.key % 2**64, seed])
            return np.array([is_winnable(view.sample_game(rng), line) for _ in values], float)
        tree, seed = self._tree(view.rules, ROLLOUT_BUDGET), (view.key ^ seed << 32) % 2**62
        with self._guard:
            self._rollout["sampler"]["pack"]["known"] = retry_of(view)["known"]
            roll_out(tree, self._rollout, afterstate_of(view, line), seed, rounds, values)
        return values

    @staticmethod
    def error_of(view: View, values: Array) -> float:
        """The standard error of the chance that some rollouts give."""
        chance = min(max(float(values.mean()), 0), 1)
        model = 0 if is_exact(view) else MODEL_ERROR * 2 * math.sqrt(chance * (1 - chance))
        return math.hypot(standard_error(values), model)

    def _other_lines(self, view: View, line: Sequence[int], count: int) -> list[list[int]]:
        with self._guard:
            tree, best, used = self._search(view, WIDE_SEARCH)
            nodes = tree.nodes[:used].copy()
        if best == NO_NODE:
            return []
        chances = 0.5 + 0.5 * np.tanh(nodes["value"] / 2)
        ranked = np.argsort(-nodes["value"], kind="stable")
        is_afterstate = np.isfinite(nodes["value"][ranked])
        ranked = ranked[is_afterstate & (chances[ranked] > chances[best] - MARGIN)]
        afterstates = np.concatenate([np.array([afterstate_of(view, line)]), nodes[ranked]])
        firsts = firsts_of_their_kind(view, afterstates)[1 : count + 1]
        return [_line_of(view, plan_for(nodes, ranked[at - 1])) for at in firsts]

    def _search(self, view: View, budget: int) -> tuple[Tree, int, int]:
        tree = self._tree(view.rules, budget)
        return tree, *search(tree, position_of(view), retry_of(view)["known"], budget)

    def check_rules(self, rules: Rules) -> None:
        """Warns if the weights were trained for others, unless it has just done so."""
        if rules is not self._warned_of:
            if rules != self._warned_of:
                warn_of_other_rules(self._path.name, self._trained_for, rules)
            self._warned_of = rules

    def _tree(self, rules: Rules, budget: int = 0) -> Tree:
        self.check_rules(rules)
        if budget not in self._trees:
            self._trees[budget] = new_tree(self.network, budget)
        return self._trees[budget]

    @cached_property
    def _races(self) -> Races:
        return Races(self.network)


def win_chances(views: Views) -> Array:
    """`Engine.values`, with the shipped weights for the views' rules."""
    states_of(views)  # refuses what is no batch
    return Engine(views.rules).values(views)


def is_exact(view: View) -> bool:
    """Whether the solver can value a line without seeing more than the player would."""
    return len(view.unseen) <= FEW_UNSEEN or count_unknown(view) <= 1


def solved_chance(game: Game) -> float:
    verdict = solve(game, ENDGAME_FACTOR * NORMAL_EFFORT).verdict
    return UNDECIDED_CHANCE if verdict == Verdict.UNDECIDED else float(verdict == Verdict.SOLVED)


def _chance_after(game: Game, line: Sequence[int]) -> float:
    unseen = game.view().unseen
    for action in line:
        game.play(action)
    return solved_chance(game) if game.view().unseen != unseen else float(game.won)


def _solver_plan(view: View, budget: int) -> dict[int, int]:
    """The one game that an endgame can be is made from the view alone."""
    game, plan = view.sample_game(ANY_ORDER), {}
    for action in solve(game, budget).actions:
        plan[game.view().key] = action
        game.play(action)
    return plan


def _line_of(view: View, plan: dict[int, int]) -> list[int]:
    return line_by(lambda here: plan.get(here.key, here.safe_action()), view)


def _unseen(views: Views) -> Array:
    return views.stock + views.face_down.sum(axis=1)


def _unknown(views: Views) -> Array:
    return _unseen(views) - np.count_nonzero(views.known, axis=1)
