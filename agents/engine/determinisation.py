"""Play with the whole stock known, by the solver on imagined deals.

The solver is given only deals that are imagined from the view. A line that wins one of them can be
played on all up to its first unknown card, and is judged by how many can still be won from there.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from easthaven_agents.engine.lines import NO_PLAN, Plan
from easthaven_env import Game, View, solve
from easthaven_env.kernels import FACE_DOWN_SLOTS, count_unknown, game_at

BUDGET = 3000  # of the solver's positions, which finds nineteen wins in twenty
BUDGET_IN_ALL = 100_000  # where the unknown cards have few orders, each gets a longer search
EFFORT_A_DEAL = 250  # that can be won, and votes on the lines
FEWEST_DEALS, MOST_DEALS = 2, 200
DRAWS_A_DEAL = 4  # many that are drawn cannot be won
DEALS_A_LINE = 2


class _Ending(NamedTuple):
    """The last view of a line before an unknown card or the win, and the action there."""

    view: View
    action: int


def knows_stock(view: View) -> bool:
    return view.stock > 0 and bool(view.known[FACE_DOWN_SLOTS:][: view.stock].all())


def plan_by_solver(view: View, effort: int) -> Plan:
    """Its chance is the share of the imagined deals that stay winnable, which flatters it."""
    count = min(max(effort // EFFORT_A_DEAL, FEWEST_DEALS), MOST_DEALS)
    rng = np.random.default_rng(view.key % 2**64)
    drawn = (view.sample_game(rng) for _ in range(DRAWS_A_DEAL * count))
    games, won, tried = {game.deal: game for game in drawn}.values(), [], 0
    budget = max(BUDGET, BUDGET_IN_ALL // len(games) * (len(games) < DRAWS_A_DEAL * count))
    for game in games:
        tried += 1
        if line := solve(game, budget).actions:
            won.append((game, line))
        if len(won) == count:
            break
    if not won:
        return NO_PLAN

    plans, endings = zip(*(_up_to_unknown_card(*each) for each in won), strict=True)
    # The sooner a line shows an unknown card, the less it stakes on a guess.
    soonest = sorted(range(len(won)), key=lambda at: (-endings[at].view.stock, len(plans[at])))
    best, most = NO_PLAN.actions, 0
    for ending in [*dict.fromkeys(endings[at] for at in soonest)][: count // DEALS_A_LINE]:
        left = len(won)
        for (game, _), own in zip(won, endings, strict=True):
            if left > most and own != ending:
                left -= not is_winnable(game_at(ending.view, game.deal), [ending.action], budget)
        if left > most:
            best, most = plans[endings.index(ending)], left
    return Plan(best, most / tried)


def is_winnable(game: Game, line: Sequence[int], budget: int = BUDGET) -> bool:
    """After these actions, which it plays."""
    for action in line:
        game.play(action)
    return game.won or bool(solve(game, budget).actions)


def _up_to_unknown_card(game: Game, line: Sequence[int]) -> tuple[dict[int, int], _Ending]:
    game, unknown, plan = game.copy(), count_unknown(game.view()), {}
    for action in line:
        view = game.view()
        plan[view.key] = action
        game.play(action)
        if count_unknown(game.view()) < unknown:
            break
    return plan, _Ending(view, action)
