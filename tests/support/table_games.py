"""Games that reach the situations which the table's tests need."""

import random
from functools import cache

from easthaven_env import Deal, Game, solve

WINNABLE = 10_002
DEAL = 416


@cache
def winning_line():
    line = solve(Game(Deal.numbered(WINNABLE))).actions
    assert line
    return line


def game_after(actions, deal=WINNABLE, rules="standard"):
    game = Game(Deal.numbered(deal), rules)
    for action in actions:
        game.play(action)
    return game


def play_until(wanted, rules="standard"):
    """The number of a deal, and a random game of it whose last view is `wanted`."""
    for deal in range(10_000, 11_000):
        game, rng = Game(Deal.numbered(deal), rules), random.Random(deal)
        while not wanted(game.view()) and not game.over and len(game.actions) < 40:
            moves = game.view().moves()
            game.play(rng.choice([move for move in moves if move.turns_card] or moves).action)
        if wanted(game.view()):
            return deal, game
    raise AssertionError("no game reaches such a position")


def is_stuck(view):
    return not view.legal_actions()


def has_blocking_gap(view):
    return view.stock and view.legal_actions() and not all(view.columns)


def quiet_move(view):
    """A move between columns that shows no new card."""
    return next((m for m in view.moves() if m.target is not None and not m.turns_card), None)
