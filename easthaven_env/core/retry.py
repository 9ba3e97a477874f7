"""Second chances: going back in a game, and what the player then knows of the hidden cards.

A *line* runs from one showing of new cards to the next. `starts` holds the positions in which a
game's lines began, as far back as it may go.
"""

import numpy as np

from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.chance import random_fraction
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import ACTIONS
from easthaven_env.core.position import COLUMNS, ROUNDS, Array, Record, is_hidden_slot, is_won

UNDO, RESTART, ALL_ACTIONS = range(ACTIONS, ACTIONS + 3)
MOST_LINES = 1 + 2 * COLUMNS + ROUNDS

RETRY = np.dtype(
    [
        ("known", np.uint8, CARDS),  # see chance.py; an entry counts only while its slot is hidden
        ("memory", np.float32),
        ("undos", np.int16),  # left
        ("restarts", np.int16),
        ("lines", np.int8),  # that came before the present one
        ("allowed", np.bool_),  # whether the game began with any second chance
    ],
    align=True,
)


@compiled
def can_go_back(game: Record, action: int) -> bool:
    retry = game.retry
    has_one = retry.undos > 0 and retry.lines > 0 if action == UNDO else retry.restarts > 0
    return has_one and not is_won(game.position)


@compiled
def begin_line(game: Record, starts: Array) -> None:
    """For a game that has just shown new cards."""
    game.retry.lines += 1
    if game.retry.lines < len(starts):
        starts[game.retry.lines] = game.position


@compiled
def go_back(game: Record, starts: Array, deal: Array, action: int, generator: Array) -> None:
    """Play UNDO or RESTART. The deal is read only where its cards have been shown."""
    retry = game.retry
    if action == UNDO:
        retry.undos, retry.lines = retry.undos - 1, retry.lines - 1
    else:
        retry.restarts, retry.lines = retry.restarts - 1, 0
    start = starts[retry.lines]
    for slot in range(CARDS):
        if is_hidden_slot(start, slot) and not is_hidden_slot(game.position, slot):
            retry.known[slot] = (1 + deal[slot]) * (random_fraction(generator) < retry.memory)
    game.position, game.met = start, 0
