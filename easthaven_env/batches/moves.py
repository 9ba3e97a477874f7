"""Legal moves: one as a `Move`, and those of a whole batch as the arrays of `Moves`."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from easthaven_env.batches.facts import FACTS, MOVE, SURVEY, describe_moves, write_facts
from easthaven_env.batches.states import choose_best, list_moves, write_random
from easthaven_env.cards import CARD_NAMES
from easthaven_env.checks import InputError, true_or_false, whole_number
from easthaven_env.core.moves import DEAL, FOUNDATION, NO_ACTION, TARGETS
from easthaven_env.core.position import Array

_MOST_STREAMS = 2**20


class Move(NamedTuple):
    """A legal action, described. Fields that do not apply are None, as all are for a deal.

    Attributes:
        action: the number that plays it.
        key: the `View.key` that it leads to; a key never met, if it shows a new card.
        card: the card that moves, with all that lies on it.
        source: a column; None from a foundation.
        target: a column; None to a foundation.
        uncovers: the face-up card that `card` lies on.
        covers: the card that it will lie on in the target column.
        turns_card, empties_column: what it does to the column that it leaves.
    """

    action: int
    key: int
    card: int | None = None
    source: int | None = None
    target: int | None = None
    uncovers: int | None = None
    covers: int | None = None
    turns_card: bool = False
    empties_column: bool = False

    @property
    def deals(self) -> bool:
        """Whether it deals a round from the stock."""
        return self.action == DEAL

    @property
    def to_foundation(self) -> bool:
        """Whether it sends a card home."""
        return self.action % TARGETS == FOUNDATION

    def __str__(self) -> str:
        """In words, with columns counted from 1."""
        if self.card is None:
            return "deal from the stock"
        name = CARD_NAMES[self.card]
        if self.target is None:
            return f"{name} to its foundation"
        origin = "its foundation" if self.source is None else f"column {self.source + 1}"
        if self.covers is None:
            return f"{name} from {origin} to empty column {self.target + 1}"
        return f"{name} from {origin} onto {CARD_NAMES[self.covers]} in column {self.target + 1}"


class _Field:
    """One field of the moves' records, as a read-only array."""

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, moves: "Moves | None", _: type | None = None) -> Array:
        if moves is None:
            return self  # type: ignore[return-value]
        records = moves._moves if self._name in MOVE.fields else moves._facts  # type: ignore[operator]
        field = records[self._name]
        kind = np.bool_ if field.dtype == np.bool_ else np.int64  # so no sum of points overflows
        values = vars(moves)[self._name] = _read_only(field.astype(kind))
        return values


class Moves:
    """Arrays with an entry for each legal move, ordered by game and then by action.

    A *break* is a face-up card on a face-up card that it does not build on. A card's *twin* has its
    rank and colour. A fact that does not apply to a move is 0 or False.

    Attributes:
        game: the row of its game in the batch.
        repeats: it goes back to a position met since the last new card.
        action, key, card, source, target, uncovers, covers: as in `Move`, with -1 for None.
        deals, to_foundation, turns_card, empties_column: as in `Move`.
        is_spare: no card could still need to lie on the moved one.
        splits_run: the moved card builds on the one that it uncovers.
        source_breaks: in its column, if it uncovers a face-up card.
        low_cards_beneath: face-up cards under it, of the next two for their foundations.
        target_obstacles: face-down cards and breaks in the column that it builds on.
        spare_kings: Kings that are free to move into a space, less the spaces.
        could_build: the moved card fits on some column's top card.
        blocks_twin: it leaves no run, and takes the one place that its twin could use.
        waiting_cards: face-up cards that could build on it, and lie in no run.
        stuck_runs: runs under it that have nowhere to go, unless it splits a run.
        can_dig_out: the empty columns that are left would hold all of those.
        then_goes_home, then_builds, then_fills_space, then_takes_run: what the uncovered card, with
            the run that it ends, can do next.
        then_clears_column: the run that it takes is all that is face up in its column.
    """

    game: Array
    repeats: Array
    action: Array
    key = _Field()
    card = _Field()
    source = _Field()
    target = _Field()
    uncovers = _Field()
    covers = _Field()
    deals = _Field()
    to_foundation = _Field()
    turns_card = _Field()
    empties_column = _Field()

    is_spare = _Field()
    splits_run = _Field()
    source_breaks = _Field()
    low_cards_beneath = _Field()
    target_obstacles = _Field()
    spare_kings = _Field()
    could_build = _Field()
    blocks_twin = _Field()
    waiting_cards = _Field()
    stuck_runs = _Field()
    can_dig_out = _Field()
    then_goes_home = _Field()
    then_builds = _Field()
    then_fills_space = _Field()
    then_takes_run = _Field()
    then_clears_column = _Field()

    def __init__(self, states: Array, keys: Array) -> None:
        """Moves come from `Views.moves()`."""
        self._states = states
        count = int(states["move_count"].sum())
        self._games, self._actions = np.empty((2, count), np.int64)
        self._repeats = np.empty(count, np.bool_)
        list_moves(states, keys, self._games, self._actions, self._repeats)
        self.game, self.action, self.repeats = map(
            _read_only, (self._games, self._actions, self._repeats)
        )

    def __len__(self) -> int:
        return len(self._games)

    def __repr__(self) -> str:
        return f"<{len(self):,} Moves of {len(self._states):,} games>"

    @property
    def builds(self) -> Array:
        """It lands on a card in a column."""
        return self.covers >= 0

    @property
    def fills_space(self) -> Array:
        """It lands in an empty column."""
        return (self.target >= 0) & (self.covers < 0)

    @property
    def takes_back(self) -> Array:
        """It comes from a foundation."""
        return (self.target >= 0) & (self.source < 0)

    def best(self, scores: Any, repeats: bool = False) -> Array:
        """For each game, the action with the highest score, and the lowest action of a tie.

        It passes over moves that score minus infinity and, unless `repeats`, over those that
        repeat a position. A game with nothing left gets -1.
        """
        scores = np.asarray(scores)
        if scores.dtype.kind not in "biuf":
            raise TypeError(f"scores must be numbers, not {scores.dtype}")
        if scores.shape != (len(self),):
            raise InputError(
                f"scores must have shape ({len(self)},), one for each move, not {scores.shape}"
            )
        scores = scores.astype(np.float64)
        if not true_or_false(repeats, "repeats"):
            np.putmask(scores, self._repeats, -np.inf)
        if np.isnan(scores).any():
            raise InputError("a move's score is NaN")
        best, chosen = np.full(len(self._states), -np.inf), np.full(len(self._states), NO_ACTION)
        choose_best(self._games, self._actions, scores, best, chosen)
        return chosen

    def random(self, stream: int = 0) -> Array:
        """A number from 0 to below 1 for each move. See `Views.random`."""
        return random_numbers(self._states, self._games, self._actions, stream)

    @cached_property
    def _moves(self) -> Array:
        moves = np.empty(len(self), MOVE)
        describe_moves(self._states, self._games, self._actions, moves)
        return moves

    @cached_property
    def _facts(self) -> Array:
        facts = np.zeros(len(self), FACTS)
        write_facts(self._states, self._moves, np.empty(1, SURVEY), facts)
        return facts


def _read_only(values: Array) -> Array:
    """Compiled code trusts these numbers, and everyone who asks shares them."""
    shown = values.view()
    shown.flags.writeable = False
    return shown


def random_numbers(states: Array, rows: Array, actions: Array, stream: int) -> Array:
    stream, numbers = whole_number(stream, "the stream", most=_MOST_STREAMS), np.empty(len(rows))
    write_random(states, rows, actions, stream, np.empty(1, np.uint64), numbers)
    return numbers
