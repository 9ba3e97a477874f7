"""A game's *history*: the keys of the positions met since its last new card.

Earlier ones can never come back. The histories of many games lie in one array of keys, and the
functions here take any record with the fields of `GAME`.
"""

import numpy as np

from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import DEAL, NO_ACTION, NO_COLUMN, key_after, move
from easthaven_env.core.position import POSITION, TAKE_BACK, Array, Record, cards_home, cards_unseen
from easthaven_env.core.retry import RETRY
from easthaven_env.core.safety import safe_action

FIRST_STRIDE = 16  # keys for each game; it doubles as needed

# All of it is in sight of the player. The deals are kept apart.
GAME = [
    ("position", POSITION),
    ("retry", RETRY),
    ("steps", np.int64),
    ("first", np.int64),  # where its history starts, in the array of keys
    ("met", np.int32),  # how long its history is
    ("idle_steps", np.int32),
    ("unseen", np.int8),  # how many cards are unseen in those positions
    ("most_home", np.int8),  # in any of them
]


def new_keys(games: Array, stride: int) -> Array:
    """Room for histories that grow."""
    games["first"] = stride * np.arange(len(games))
    return np.zeros(stride * len(games), np.int64)


def with_room(keys: Array, games: Array, longest: int) -> Array:
    """The same keys, with room for a step, which adds at most one to a history."""
    if not longest or longest * len(games) < len(keys):
        return keys
    games["first"] *= 2
    return np.pad(keys.reshape(len(games), -1), ((0, 0), (0, longest))).ravel()


@compiled
def has_met(game: Record, keys: Array, key: int) -> bool:
    met = False
    for index in range(game.first, game.first + game.met):
        met |= keys[index] == key
    return met


@compiled
def remember(game: Record, keys: Array) -> None:
    """Note the position that a game has come to. Its history must have room for one more."""
    position = game.position
    unseen, home = cards_unseen(position), cards_home(position)
    if unseen != game.unseen:
        game.unseen, game.met = unseen, 0
    game.idle_steps += 1
    if game.met == 0 or home > game.most_home:
        game.most_home, game.idle_steps = home, 0
    if not has_met(game, keys, position.key):
        keys[game.first + game.met] = position.key
        game.met += 1


@compiled
def is_repeat(game: Record, keys: Array, action: int, settles: bool, trials: Array) -> bool:
    """Where safe moves follow by themselves, a card taken back may go straight home again."""
    key = key_after(game.position, action)
    if settles and game.position.rules & TAKE_BACK and action != DEAL:
        trials[0] = game.position
        while action != NO_ACTION and move(trials[0], action) == NO_COLUMN:
            action = safe_action(trials[0])
        key = trials[0].key
    return has_met(game, keys, key)
