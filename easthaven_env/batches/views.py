"""What the players of many games see."""

from collections.abc import Collection, Iterator
from typing import Any, overload

import numpy as np

from easthaven_env.batches import states as core
from easthaven_env.batches.moves import Moves, random_numbers
from easthaven_env.batches.rows import is_one_row, rows_of
from easthaven_env.checks import true_or_false
from easthaven_env.core.moves import ACTIONS, DEAL
from easthaven_env.core.position import COLUMNS, POSITION, STOCK_CARDS, Array
from easthaven_env.observations import layout_of
from easthaven_env.rules import Rules
from easthaven_env.view import View, position_of


class Views:
    """A `View` of each game in a batch. It holds no deal, and does not change as the games go on.

    Views come from `Games.views()`. `views[i]` is a `View`, and `views[rows]` a smaller batch.
    Each array has an entry or a row for each game.
    """

    def __init__(self, states: Array, keys: Array, ids: Array, rules: Rules) -> None:
        if getattr(states, "dtype", None) is not core.STATE:
            raise TypeError("Views come from Games.views()")
        self._states, self._keys, self._ids, self._rules = states, keys, ids, rules
        self._moves: Moves | None = None

    def __len__(self) -> int:
        return len(self._states)

    @overload
    def __getitem__(self, index: int) -> View: ...
    @overload
    def __getitem__(self, index: slice | list[int] | Array) -> "Views": ...
    def __getitem__(self, index: Any) -> "View | Views":
        if is_one_row(index):
            return View(self._states["position"][index].copy(), self._rules)
        rows = rows_of(index, len(self))
        return Views(self._states.take(rows), self._keys, self._ids[rows], self._rules)

    def __iter__(self) -> Iterator[View]:
        return map(self.__getitem__, range(len(self)))

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def ids(self) -> Array:
        """Each game's row in its batch, which stays the same as other games end and drop out."""
        return self._ids.copy()

    @property
    def seeds(self) -> Array:
        """Each game's seed. It tells nothing of the hidden cards."""
        return self._states["seed"].copy()

    @property
    def steps(self) -> Array:
        """How many actions each game has had."""
        return self._states["steps"].copy()

    @property
    def idle_steps(self) -> Array:
        """How many moves in a row have shown no card and brought no more cards home."""
        return self._states["idle_steps"].copy()

    @property
    def face_down(self) -> Array:
        return self._states["position"]["face_down"].astype(np.int64)

    @property
    def foundations(self) -> Array:
        return self._states["position"]["foundation"].astype(np.int64)

    @property
    def stock(self) -> Array:
        return STOCK_CARDS - self._states["position"]["dealt"].astype(np.int64)

    @property
    def rounds_left(self) -> Array:
        return (self.stock + COLUMNS - 1) // COLUMNS

    @property
    def won(self) -> Array:
        return self._states["won"].copy()

    @property
    def can_deal(self) -> Array:
        return self._states["legal"][:, DEAL >> 6] >> (DEAL & 63) & 1 == 1

    def moves(self) -> Moves:
        """Every legal move of every game."""
        if self._moves is None:
            self._moves = Moves(self._states, self._keys)
        return self._moves

    def action_masks(self, avoid_repeats: bool = False, auto_foundation: bool = False) -> Array:
        """Rows of 417 int8 values: 1 for each action allowed by an environment with the options."""
        masks = np.zeros((len(self), ACTIONS), np.int8)
        moves, allowed = self.moves(), allowed_moves(self, avoid_repeats, auto_foundation)
        masks[moves.game, moves.action] = allowed
        return masks

    def observations(self, kind: str = "compact") -> Array:
        """What the environment shows for each position: "compact" or "rich"."""
        observations = np.empty((len(self), layout_of(kind).size), np.uint8)
        core.write_observations(self._states, observations)
        return observations

    def safe_actions(self) -> Array:
        """A foundation move that provably cannot lose the game, or -1."""
        actions = np.empty(len(self), np.int64)
        core.write_safe_actions(self._states, actions)
        return actions

    def random(self, stream: int = 0) -> Array:
        """A number from 0 to below 1 for each game.

        It follows from the game's seed and step, so a game gets the same numbers in any batch.
        Other streams give independent ones.
        """
        return random_numbers(
            self._states, np.arange(len(self)), np.full(len(self), ACTIONS), stream
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _views_from_bytes, (self._states.tobytes(), self._keys, self._ids, self._rules)


def allowed_moves(views: Views, avoid_repeats: bool, auto_foundation: bool) -> Array:
    """For each of `views.moves()`, whether an environment with these options allows it."""
    moves, settles = views.moves(), true_or_false(auto_foundation, "auto_foundation")
    if not true_or_false(avoid_repeats, "avoid_repeats"):
        return np.ones(len(moves), np.bool_)
    if not (settles and views.rules.take_back):
        return ~moves.repeats
    repeats, listed = np.empty(len(moves), np.bool_), (moves.game, moves.action)
    core.write_settled_repeats(views._states, views._keys, *listed, np.empty(1, POSITION), repeats)
    return ~repeats


def positions_of(views: Views) -> Array:
    """A copy, for our own compiled code."""
    if not isinstance(views, Views):
        raise TypeError(f"expected Views, such as games.views(), not {type(views).__name__}")
    return views._states["position"].copy()


def batch_of_one(
    view: View, history: Collection[int], idle_steps: int, seed: int, steps: int
) -> Views:
    """For an agent that is shown one view after another, and keeps the rest itself."""
    states = np.zeros(1, core.STATE)
    states[0] = (position_of(view), 0, 0, seed, steps, idle_steps, 0, len(history), 0, 0, view.won)
    core.note_legal(states[0], np.empty(ACTIONS, np.int16))
    return Views(states, np.fromiter(history, np.int64), np.zeros(1, np.int64), view.rules)


def _views_from_bytes(states: bytes, keys: Array, ids: Array, rules: Rules) -> Views:
    return Views(np.frombuffer(states, core.STATE).copy(), keys, ids, rules)
