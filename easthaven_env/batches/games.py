"""Many games in progress, stepped in one compiled call."""

import hashlib
import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from easthaven_env.batches import states as core
from easthaven_env.batches.rows import is_one_row, rows_of
from easthaven_env.batches.views import Views
from easthaven_env.checks import InputError, whole_number
from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.moves import ACTIONS
from easthaven_env.core.position import COLUMN_CARDS, COLUMNS, STOCK_START, Array
from easthaven_env.deals import Deal, stack_deals
from easthaven_env.guard import OneThread
from easthaven_env.rules import Rules, rule_bits

_FIRST_STRIDE = 16  # keys of history for each game; it doubles as needed


class IllegalActionError(ValueError):
    """`index` is the place of the first illegal action among those given."""

    index = 0


class Games:
    """Knows the hidden cards. Hand an agent `games.views()`, never the games.

    `games[rows]` gives independent copies, and takes a row twice to branch a search.

    Args:
        deals: numbers or `Deal`s, up to a million.
        seed: with each game's face-up cards, it decides the seed that an agent gets for that game.
    """

    def __init__(
        self, deals: Iterable[Deal | int], rules: Rules | str = "standard", seed: int = 0
    ) -> None:
        seed = whole_number(seed, "the seed")
        self._hold(stack_deals(deals, least=0), Rules.parse(rules), _FIRST_STRIDE)
        core.set_up_games(self._states, self._keys, self._deals, rule_bits(self._rules), self._room)
        face_up = self._deals[:, COLUMN_CARDS - 1 : STOCK_START : COLUMN_CARDS].tobytes()
        starts = range(0, len(face_up), COLUMNS)
        self._states["seed"] = [_game_seed(face_up[at : at + COLUMNS], seed) for at in starts]

    def _hold(self, deals: Array, rules: Rules, stride: int) -> None:
        self._deals, self._rules, self._stride = deals, rules, stride
        self._states = np.zeros(len(deals), core.STATE)
        self._states["first"] = stride * np.arange(len(deals))
        self._keys = np.zeros(stride * len(deals), np.int64)
        self._room = np.empty(ACTIONS, np.int16)
        self._guard = OneThread("batch of games")

    def __len__(self) -> int:
        return len(self._states)

    def __getitem__(self, index: Any) -> "Games":
        rows = rows_of([index] if is_one_row(index) else index, len(self))
        copies = Games.__new__(Games)
        with self._guard:
            copies._hold(self._deals[rows], self._rules, self._stride)
            core.copy_states(
                self._states, self._keys, rows, copies._states, copies._keys, self._stride
            )
        return copies

    def __copy__(self) -> "Games":
        return self[:]

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def won(self) -> Array:
        with self._guard:
            return self._states["won"].copy()

    @property
    def over(self) -> Array:
        """Won, or without a legal action."""
        return over_in(self, np.arange(len(self)))

    def views(self) -> Views:
        return views_in(self, np.arange(len(self)))

    def play(self, actions: Any) -> None:
        """One action a game, where -1 leaves it as it is.

        An illegal action raises ValueError, and no game changes.
        """
        play_in(self, np.arange(len(self)), actions)

    def _make_room(self) -> None:
        self._keys = np.pad(self._keys.reshape(-1, self._stride), ((0, 0), (0, self._stride)))
        self._keys, self._stride = self._keys.ravel(), 2 * self._stride
        self._states["first"] *= 2


# The loop that plays games leaves the ended ones out, so it works on some rows. It owns `rows`,
# which must be different rows of the batch.


def views_in(games: Games, rows: Array, first_id: int = 0) -> Views:
    with games._guard:
        states = np.empty(len(rows), core.STATE)
        keys = np.empty(core.total_history(games._states, rows), np.int64)
        core.copy_states(games._states, games._keys, rows, states, keys, 0)
    return Views(states, keys, rows - first_id, games.rules)


def over_in(games: Games, rows: Array) -> Array:
    with games._guard:
        return games._states["legal_count"][rows] == 0


def play_in(games: Games, rows: Array, actions: Any) -> None:
    actions = check_actions(actions, len(rows))
    with games._guard:
        index = core.find_illegal(games._states, rows, actions)
        if index != core.NOT_FOUND:
            error = IllegalActionError(
                f"action {actions[index]} is not legal in game {rows[index]}"
            )
            error.index = index
            raise error
        longest = core.play_actions(
            games._states, games._keys, games._deals, rows, actions, games._room
        )
        if longest == games._stride:  # a step adds one key at most
            games._make_room()


def check_actions(given: Any, count: int) -> Array:
    """A fresh int64 array of one whole number a game."""
    try:
        actions = np.asarray(given)
    except ValueError:  # a ragged list
        actions = np.asarray(None)
    if actions.size and actions.dtype.kind not in "iu":
        raise TypeError(f"actions must be whole numbers, not {reprlib.repr(given)}")
    if actions.shape != (count,):
        raise InputError(f"actions must have shape ({count},), one a game, not {actions.shape}")
    if actions.dtype == np.uint64:  # the largest would wrap round to -1
        actions = np.minimum(actions, np.iinfo(np.int64).max)
    return actions.astype(np.int64)


def imagined_games(positions: Array, rules: Rules, generator: Array) -> Games:
    """A game from each position, with its unseen cards shuffled."""
    games = Games.__new__(Games)
    games._hold(np.empty((len(positions), CARDS), np.int8), rules, _FIRST_STRIDE)
    games._states["position"] = positions
    pack = np.empty(CARDS, np.int8)
    core.imagine_games(games._states, games._keys, games._deals, generator, pack, games._room)
    return games


def reseed(games: Games, seed: int) -> None:
    """Give each game a seed of its own, also where several look the same."""
    sequence = np.random.SeedSequence(whole_number(seed, "the seed"))
    with games._guard:
        games._states["seed"] = sequence.generate_state(len(games))


def _game_seed(face_up: bytes, seed: int) -> int:
    """32 bits from what the agent can see, so that they tell it nothing new."""
    return int.from_bytes(hashlib.sha256(b"%d:%b" % (seed, face_up)).digest()[:4])
