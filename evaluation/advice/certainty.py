"""Proofs that a position is won, or lost, however its unseen cards lie."""

from functools import cache
from threading import Event
from typing import Literal

import numpy as np

from easthaven_agents.appraisal import Appraiser
from easthaven_env import Game, Verdict, View, solve
from easthaven_env.internal import every_game
from easthaven_evaluation.advice.stopping import check_stop

Certain = Literal["won", "lost"] | None

MOST_UNSEEN = 6  # for trying every order of them: 720
MOST_POSITIONS = 20_000  # for all the searches of one proof


def is_surely_won(appraiser: Appraiser, view: View, stop: Event | None) -> bool:
    """The planner, which sees only views, wins with every order of the unseen cards."""
    planners_line = cache(appraiser.planners_line)

    def wins(game: Game) -> bool:
        check_stop(stop)
        while not game.won:
            line, unseen = planners_line(game.view()), game.view().unseen
            for action in line:
                game.play(action)
            if game.view().unseen == unseen:
                break
        return game.won

    return len(view.unseen) <= MOST_UNSEEN and all(map(wins, every_game(view)))


def is_surely_lost(view: View, stop: Event | None) -> bool:
    """No move leads to a new card, or the solver proves every order of the unseen ones lost."""

    def is_lost(game: Game) -> bool:
        check_stop(stop)
        return solve(game, MOST_POSITIONS).verdict == Verdict.IMPOSSIBLE

    if len(view.unseen) <= MOST_UNSEEN and all(map(is_lost, every_game(view))):
        return True
    return bool(view.unseen) and _is_shut_in(view, stop)


def _is_shut_in(view: View, stop: Event | None) -> bool:
    games, met = view.sample_games(1, np.random.default_rng(0)), {view.key}
    while len(games) and len(met) < MOST_POSITIONS:
        check_stop(stop)
        moves = games.views().moves()
        if (moves.deals | moves.turns_card).any():
            return False
        keys, firsts = np.unique(moves.key, return_index=True)
        new = firsts[[key not in met for key in keys.tolist()]] if len(keys) else firsts
        met.update(keys.tolist())
        games = games[moves.game[new]]
        games.play(moves.action[new])
    return not len(games)
