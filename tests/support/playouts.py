"""Random play that gets somewhere: uniform play rarely empties a column or reaches the end."""

import random

import numpy as np

from easthaven_env import Deal, Game

# Each card is free when its turn comes, so that foundation moves and deals alone can win it.
_by_rank = sorted(range(52), key=lambda card: card % 13)
EASY_DEAL = Deal([_by_rank[j + 7 * row] for j in range(7) for row in (2, 1, 0)] + _by_rank[21:])


def eager_choice(actions, rng):
    weights = [0.1 if action == 416 else 6 if action % 8 == 7 else 1 for action in actions]
    return rng.choices(actions, weights)[0]


def playout(deal, rules, seed, steps=150):
    """Yields the same Game at the start and after each move."""
    game, rng = Game(deal, rules), random.Random(seed)
    yield game
    while not game.over and len(game.actions) < steps:
        game.play(eager_choice(game.legal_actions(), rng))
        yield game


def from_mask(mask, rng):
    """An allowed action, or 0 where there is none."""
    return eager_choice(np.flatnonzero(mask).tolist() or [0], rng)


def hurried(mask):
    """To a foundation, else deal: this wins EASY_DEAL."""
    homeward = np.flatnonzero(mask[7::8])
    return 8 * int(homeward[0]) + 7 if len(homeward) else 416
