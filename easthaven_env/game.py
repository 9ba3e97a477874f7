"""Games, which know their hidden cards, and views, which do not: one at a time and in batches.

A game gives views, and a view gives imagined games, so these classes live together. Their work is
done in `batches/` and `core/`.
"""

import copy
import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import permutations
from typing import Any, overload

import numpy as np

from easthaven_env.batches import states as core
from easthaven_env.batches.facts import MOVE, describe_actions
from easthaven_env.batches.moves import Move, Moves, random_numbers
from easthaven_env.batches.rows import (
    IllegalActionError,
    check_actions,
    check_cards,
    is_one_row,
    members_of,
    rows_of,
    why_no_going_back,
)
from easthaven_env.checks import OneThread, true_or_false, whole_number
from easthaven_env.core import position as table
from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.chance import PACK, cards_unknown, imagine_deal, new_generator
from easthaven_env.core.history import FIRST_STRIDE, new_keys, with_room
from easthaven_env.core.moves import ACTIONS, DEAL, NO_ACTION, list_actions, play, set_up
from easthaven_env.core.observing import HIDDEN_SLOTS, hidden_slots, write_hidden
from easthaven_env.core.position import COLUMNS, POSITION, Array, Position, Record
from easthaven_env.core.retry import ALL_ACTIONS, RESTART, RETRY, UNDO
from easthaven_env.core.safety import safe_action
from easthaven_env.deals import (
    MOST_DEALS,
    Deal,
    deal_array,
    deal_without_opening,
    opening_cards,
    stack_deals,
)
from easthaven_env.observations import layout_of, observe
from easthaven_env.rules import Rules, SecondChances, rule_bits
from easthaven_env.seen_cards import check_known, position_from
from easthaven_env.text import parse_position, read_move, why_illegal, write_position

MAX_ACTIONS = 1000  # where episodes are truncated, and evaluated attempts are lost
MOST_ROWS = 10_000_000  # of outcomes, in one call

_FACE_UP = slice(table.COLUMN_CARDS - 1, table.STOCK_START, table.COLUMN_CARDS)  # of a deal
_ONE_ATTEMPT = np.zeros(1, RETRY)[0]
_OR_NONE = (*range(CARDS), None)  # each card or column stands for itself, and -1 for None


class View:
    """An immutable position without its deal. It holds no card that its player has not seen.

    Views come from `Game.view()` and `View.parse`. Two views are equal when they look the same,
    know the same hidden cards and have as many second chances left.
    """

    _position: Position
    _rules: Rules
    _retry: Record

    def __init__(self, position: Position, rules: Rules, retry: Record = _ONE_ATTEMPT) -> None:
        if not isinstance(position, np.void) or position.dtype != POSITION:
            raise TypeError("a View comes from Game.view() or View.parse()")
        vars(self).update(_position=position, _rules=rules, _retry=retry)

    @classmethod
    def parse(cls, text: str | bytes, rules: Rules | str | None = None) -> "View":
        """A typed position with `??` or `##` for each face-down card, or a board from `replay`.

        Args:
            rules: by default those that a line such as "Rules: kings" names, or else "standard".

        Raises:
            ValueError: naming the line of a doubled or unknown card, of a column that cannot be, or
                of cards that leave a stock of impossible size.
        """
        return _knowing(*parse_position(text, rules))

    @classmethod
    def from_cards(
        cls,
        columns: Sequence[Sequence[int]],
        face_down: Sequence[int],
        foundations: Sequence[int],
        rules: Rules | str = "standard",
        known: Sequence[int] | Array | None = None,
    ) -> "View":
        """The view that has these attributes, checked as by `parse`. The stock is what is left."""
        rules = Rules.parse(rules)
        position = position_from(columns, face_down, foundations, rules)
        return _knowing(position, rules, check_known(position, known))

    @property
    def rules(self) -> Rules:
        """The game's rules."""
        return self._rules

    @property
    def key(self) -> int:
        """A 64-bit hash that tells the positions of one game apart: see `Move.key`."""
        return int(self._position["key"])

    @cached_property
    def columns(self) -> tuple[tuple[int, ...], ...]:
        """The face-up cards of each column, from the deepest to the top."""
        beneath, columns = self._position["beneath"].tobytes(), []
        for card in self._position["top"].tobytes():
            cards = []
            while card < CARDS:
                cards.append(card)
                card = beneath[card]
            cards.reverse()
            columns.append(tuple(cards))
        return tuple(columns)

    @cached_property
    def face_down(self) -> tuple[int, ...]:
        """How many face-down cards each column has."""
        return tuple(self._position["face_down"].tolist())

    @cached_property
    def foundations(self) -> tuple[int, ...]:
        """The rank that each suit has reached, in the order CDHS; 0 if none."""
        return tuple(self._position["foundation"].tolist())

    @cached_property
    def unseen(self) -> tuple[int, ...]:
        """The cards that are face down or in the stock, known or not, ascending."""
        return tuple(np.flatnonzero(self._position["beneath"] == table.UNSEEN).tolist())

    @property
    def stock(self) -> int:
        """How many cards the stock holds."""
        return table.STOCK_CARDS - int(self._position["dealt"])

    @property
    def rounds_left(self) -> int:
        """How many more times the stock can be dealt, from 5 to 0."""
        return table.rounds_left(self._position)

    @property
    def won(self) -> bool:
        """Whether all 52 cards are home."""
        return table.is_won(self._position)

    @property
    def known(self) -> Array:
        """45 bytes, laid out as the open game's: 1 + each hidden card that is known, or else 0."""
        known = np.empty(HIDDEN_SLOTS, np.uint8)
        write_hidden(self._position, self._retry["known"], 0, known)
        return known

    @property
    def undos_left(self) -> int:
        """How many more times `UNDO` may be played."""
        return int(self._retry["undos"])

    @property
    def restarts_left(self) -> int:
        """How many more times `RESTART` may be played."""
        return int(self._retry["restarts"])

    def legal_actions(self) -> list[int]:
        """Ascending. Going back is left out, so that no agent does it by accident."""
        return self._actions.tolist()

    def action_mask(self) -> Array:
        """417 int8 values, or 419 with second chances: 1 for each legal action."""
        if self._retry["allowed"]:
            return Views.of([self]).action_masks()[0]
        mask = np.zeros(ACTIONS, np.int8)
        mask[self._actions] = 1
        return mask

    def moves(self) -> list[Move]:
        """The legal actions, described, in the same order."""
        records, moves = np.empty(len(self._actions), MOVE), []
        describe_actions(self._position, self._actions, records)
        for action, record in zip(self._actions.tolist(), records.tolist(), strict=True):
            _, key, card, source, target, uncovers, covers, _, _, turns, empties = record
            card, source, target = _OR_NONE[card], _OR_NONE[source], _OR_NONE[target]
            uncovers, covers = _OR_NONE[uncovers], _OR_NONE[covers]
            moves.append(Move(action, key, card, source, target, uncovers, covers, turns, empties))
        return moves

    def safe_action(self) -> int | None:
        """A foundation move that provably cannot lose the game, if there is one."""
        action = safe_action(self._position)
        return None if action == NO_ACTION else action

    def observation(self, kind: str = "compact") -> Array:
        """What the environment shows for this position: "compact" or "rich"."""
        return observe(self._position, kind)

    def sample_game(self, rng: np.random.Generator) -> "Game":
        """A game that looks the same, with the unknown cards shuffled.

        It starts here: its `actions` count from this position, and it has nothing to undo.
        """
        cards, retry = np.empty(CARDS, np.int8), _copy_of(_ONE_ATTEMPT)
        known = retry["known"] = self._retry["known"]
        imagine_deal(new_generator(rng), self._position, known, cards, np.empty_like(cards))
        return game_at(View(self._position, self._rules, retry), _imagined_deal(cards, self))

    def sample_games(self, count: int, rng: np.random.Generator) -> "Games":
        """A batch of such games, each with a shuffle and a seed of its own."""
        return Views.of([self]).sample_games(count, rng)

    @cached_property
    def _actions(self) -> Array:
        actions = np.empty(ACTIONS, np.int16)
        actions = actions[: list_actions(self._position, actions)]
        actions.sort()
        return actions

    def __str__(self) -> str:
        """One column a line, as `parse` reads it."""
        return write_position(self)

    def __repr__(self) -> str:
        return f"View.parse({str(self)!r})"

    def _repr_png_(self) -> bytes:
        from easthaven_env.drawing import draw_png

        return draw_png(self)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("a View is immutable")

    def __reduce__(self) -> tuple[Any, ...]:
        return _view_from_bytes, (self._position.tobytes(), self._rules, self._retry.tobytes())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, View) or self._position.tobytes() != other._position.tobytes():
            return False
        return self._retry is other._retry or _retry_shown(self) == _retry_shown(other)

    def __hash__(self) -> int:
        return self.key


class Game:
    """Knows the hidden cards. Hand an agent `game.view()`, never the game.

    The second chances and `seed` are as for `Games`.
    """

    def __init__(
        self,
        deal: Deal,
        rules: Rules | str = "standard",
        *,
        undos: int = 0,
        restarts: int = 0,
        memory: float = 1.0,
        seed: int = 0,
    ) -> None:
        if not isinstance(deal, Deal):
            raise TypeError(
                f"a Game takes a Deal, such as Deal.numbered(1), not {type(deal).__name__}"
            )
        rules, position = Rules.parse(rules), table.new_position()
        set_up(position, np.array(bytearray(opening_cards(deal)), np.int8), rule_bits(rules))
        self._start(View(position, rules), deal, whole_number(seed, "the seed"))
        if SecondChances(undos, restarts, memory):
            self._retry_in(
                Games([deal], rules, seed, undos=undos, restarts=restarts, memory=memory)
            )

    def _start(self, view: View, deal: Deal, seed: int = 0) -> None:
        self._deal, self._cards, self._seed = deal, deal_array(deal), seed
        self._views = [view]
        self._actions: list[int] = []
        self._batches: list[Games] = []  # with second chances, a batch of one for each view

    def _retry_in(self, batch: "Games") -> None:
        self._views, self._batches = [batch.views()[0]], [batch]

    @property
    def deal(self) -> Deal:
        """That of a game sampled in mid-game fits only its unseen cards, and does not replay."""
        return self._deal

    @property
    def rules(self) -> Rules:
        """The rules that it is played by."""
        return self.view().rules

    @property
    def actions(self) -> tuple[int, ...]:
        """The actions played, UNDO and RESTART among them, but for those that `undo` took off."""
        return tuple(self._actions)

    @property
    def won(self) -> bool:
        """Whether all 52 cards are home."""
        return self.view().won

    @property
    def over(self) -> bool:
        """Won, or without a legal action."""
        return not self.legal_actions()

    def view(self) -> View:
        """What its player sees now."""
        return self._views[-1]

    def legal_actions(self) -> list[int]:
        """All that `play` takes now, ascending."""
        if self._batches:
            return np.flatnonzero(self.view().action_mask()).tolist()
        return self.view().legal_actions()

    def play(self, action: int | str) -> None:
        """An action's number, or a move in words, such as "7D>8C", "AS home" or "deal".

        An illegal one raises ValueError and changes nothing.
        """
        view, given = self.view(), action
        action = (
            read_move(action, view) if isinstance(action, str) and not action.isdigit() else action
        )
        action = whole_number(action, "an action", most=ALL_ACTIONS - 1)
        if action not in self.legal_actions():
            name = repr(given) if isinstance(given, str) else f"action {action}"
            raise IllegalActionError(f"{name} is not legal here. {_why_not(action, view)}")
        if self._batches:
            self._batches.append(self._batches[-1][:])
            self._batches[-1].play([action])
            self._views.append(self._batches[-1].views()[0])
        else:
            position = _copy_of(view._position)
            play(position, self._cards, action)
            self._views.append(View(position, view.rules, view._retry))
        self._actions.append(action)

    def undo(self) -> None:
        """Take off the last action as if it had never been played. This is no second chance."""
        if not self._actions:
            raise ValueError("there is no action to undo")
        del self._views[-1], self._actions[-1], self._batches[-1:]

    def copy(self) -> "Game":
        """An independent game, which can undo as far back as this one."""
        return copy.copy(self)

    def __copy__(self) -> "Game":
        twin = Game.__new__(Game)
        vars(twin).update(vars(self), _views=[*self._views])
        twin._actions, twin._batches = [*self._actions], [*self._batches]
        return twin

    def _as_batch(self) -> "Games":
        if self._batches:
            return self._batches[-1]
        states, keys = _states_of([self.view()])[0], np.empty(len(self._views) + 1, np.int64)
        states["met"], states["steps"] = 0, len(self._actions)
        states["seed"] = _game_seed(self._cards[_FACE_UP].tobytes(), self._seed)
        states["imagined"] = hasattr(self._deal, "_lacks_opening")
        core.pass_through(states[0], keys, np.array([view._position for view in self._views]))
        return _games_of(states, keys, self._cards[None], self.rules)

    def __repr__(self) -> str:
        return f"<Game at step {len(self._actions):,}, rules {self.rules}>"

    def _repr_png_(self) -> bytes:
        return self.view()._repr_png_()


class Views:
    """A `View` of each game in a batch. It holds no deal, and does not change as the games go on.

    Views come from `Games.views()`. `views[i]` is a `View`, and `views[rows]` a smaller batch.
    Each array has an entry or a row for each game.
    """

    def __init__(self, states: Array, keys: Array, ids: Array, rules: Rules) -> None:
        if getattr(states, "dtype", None) is not core.STATE:
            raise TypeError("Views come from Games.views() or Views.of()")
        self._states, self._keys, self._ids, self._rules = states, keys, ids, rules
        self._moves: Moves | None = None

    @classmethod
    def of(cls, parts: Iterable["View | Views"]) -> "Views":
        """Join views and batches of them, which must have the same rules. The `ids` count anew."""
        members = members_of(parts, View, Views)
        states, keys = _states_of(members)
        return cls(states, keys, np.arange(len(states)), members[0].rules)

    def __len__(self) -> int:
        return len(self._states)

    def __repr__(self) -> str:
        return f"<Views: a batch of {len(self):,}, rules {self.rules}>"

    @overload
    def __getitem__(self, index: int) -> View: ...
    @overload
    def __getitem__(self, index: slice | list[int] | Array) -> "Views": ...
    def __getitem__(self, index: Any) -> "View | Views":
        if is_one_row(index):
            state = self._states.take([index])[0]
            return View(state["position"], self._rules, state["retry"])
        rows = rows_of(index, len(self))
        return Views(self._states.take(rows), self._keys, self._ids[rows], self._rules)

    def __iter__(self) -> Iterator[View]:
        return map(self.__getitem__, range(len(self)))

    @property
    def rules(self) -> Rules:
        """The rules of all the games."""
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
        return self._states["idle_steps"].astype(np.int64)

    @property
    def face_down(self) -> Array:
        """How many face-down cards each column has, shaped (games, 7)."""
        return self._states["position"]["face_down"].astype(np.int64)

    @property
    def foundations(self) -> Array:
        """The rank that each suit has reached, in the order CDHS, shaped (games, 4)."""
        return self._states["position"]["foundation"].astype(np.int64)

    @property
    def stock(self) -> Array:
        """How many cards each stock holds."""
        return table.STOCK_CARDS - self._states["position"]["dealt"].astype(np.int64)

    @property
    def rounds_left(self) -> Array:
        """How many more times each stock can be dealt."""
        return (self.stock + COLUMNS - 1) // COLUMNS

    @property
    def won(self) -> Array:
        """Whether each game is won."""
        return self._states["won"].copy()

    @property
    def can_deal(self) -> Array:
        """Whether dealing is legal in each game."""
        return self._allows(DEAL)

    @property
    def can_undo(self) -> Array:
        """An undo is left, and there are new cards for it to hide."""
        return self._allows(UNDO)

    @property
    def undos_left(self) -> Array:
        """How many more times each game may play `UNDO`."""
        return self._states["retry"]["undos"].astype(np.int64)

    @property
    def restarts_left(self) -> Array:
        """How many more times each game may play `RESTART`."""
        return self._states["retry"]["restarts"].astype(np.int64)

    @property
    def known(self) -> Array:
        """Rows of 45 bytes, as in `View.known`."""
        known = np.empty((len(self), HIDDEN_SLOTS), np.uint8)
        core.write_known(self._states, known)
        return known

    def moves(self) -> Moves:
        """Every legal move of every game. Going back is no move."""
        if self._moves is None:
            self._moves = Moves(self._states, self._keys)
        return self._moves

    def action_masks(self, avoid_repeats: bool = False, auto_foundation: bool = False) -> Array:
        """Rows of int8 values: 1 for each action allowed by an environment with the options.

        A row has 417 of them, or 419 where second chances are allowed.
        """
        width = ALL_ACTIONS if self._states["retry"]["allowed"].any() else ACTIONS
        masks, moves = np.zeros((len(self), width), np.int8), self.moves()
        masks[moves.game, moves.action] = allowed_moves(self, avoid_repeats, auto_foundation)
        for action in range(ACTIONS, width):
            masks[:, action] = self._allows(action)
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

    def afterstates(self, actions: Any) -> "Afterstates":
        """Make one move in each game, or none for -1, and show no new card yet."""
        actions = check_actions(actions, len(self))
        _check_legal(self._states, np.arange(len(self)), actions, ACTIONS, self._rules)
        return Afterstates(self, actions)

    def sample_games(self, count: int, rng: np.random.Generator) -> "Games":
        """`count` games that look like the first row, then as many for the second, and so on.

        Each has its own shuffle of the unknown cards, its own seed, and no second chances.
        """
        count = whole_number(count, "the number of games", most=MOST_DEALS // max(len(self), 1))
        generator, states = new_generator(rng), self._states.repeat(count)
        deals = np.empty((len(states), CARDS), np.int8)
        core.imagine_games(states, deals, generator, np.empty(CARDS, np.int8), _room())
        return _games_of(states, self._keys, deals, self._rules)

    def _allows(self, action: int) -> Array:
        return self._states["legal"][:, action >> 6] >> (action & 63) & 1 == 1

    def __reduce__(self) -> tuple[Any, ...]:
        return _views_from_bytes, (self._states.tobytes(), self._keys, self._ids, self._rules)


class Afterstates:
    """Moves that have been made, before their new cards show. They hold no deal.

    They come from `Views.afterstates`, and `after[rows]` is a smaller batch.
    """

    def __init__(self, views: Views, actions: Array) -> None:
        self._views, self._actions = views, actions
        self._first_slots, self._due, self._counts = np.empty((3, len(views)), np.int64)
        core.describe_due(views._states, actions, self._first_slots, self._due, self._counts)

    def __len__(self) -> int:
        return len(self._actions)

    def __repr__(self) -> str:
        return f"<Afterstates: a batch of {len(self):,}, rules {self.rules}>"

    def __getitem__(self, index: Any) -> "Afterstates":
        rows = rows_of([index] if is_one_row(index) else index, len(self))
        return Afterstates(self._views[rows], self._actions[rows])

    @property
    def rules(self) -> Rules:
        """The rules of all the rows."""
        return self._views.rules

    @property
    def cards_due(self) -> Array:
        """How many cards are about to show: 0, 1, 3 or 7."""
        return self._due.copy()

    def sample(self, rng: np.random.Generator) -> Views:
        """One imagined outcome for each row."""
        return self.outcomes(1, rng)[0]

    def reveal(self, cards: Any) -> Views:
        """The outcomes in which these cards show.

        Args:
            cards: a row of seven for each afterstate: the card that turns, or those that are dealt
                from the left, and then -1.
        """
        states = self._views._states
        cards = check_cards(cards, states, self._first_slots, self._due)
        return self._shown(np.arange(len(self)), cards)

    def outcomes(
        self, most: int = 64, rng: np.random.Generator | None = None
    ) -> tuple[Views, Array, Array]:
        """All of a row's outcomes if it has at most `most`, and else a sample of that many.

        Returns the outcomes, the row that each follows, and weights that sum to 1 for each row.
        """
        most, rng = whole_number(most, "most", least=1), rng or np.random.default_rng()
        counts = np.minimum(self._counts, min(most, MOST_ROWS + 1))
        whole_number(int(counts.sum()), "the number of outcomes", most=MOST_ROWS)
        rows, generator = np.arange(len(self)).repeat(counts), new_generator(rng)
        cards, pack = np.empty((len(rows), COLUMNS), np.int8), np.zeros(1, PACK)[0]
        given = self._views._states, self._actions, self._counts
        core.imagine_cards(*given, int(counts.max(initial=1)), generator, pack, cards)
        return self._shown(rows, cards), rows, 1 / counts[rows]

    def _shown(self, rows: Array, cards: Array) -> Views:
        views, outcomes = self._views, np.empty(len(rows), core.STATE)
        keys = np.empty((1 + views._states["met"] * (self._due == 0))[rows].sum(), np.int64)
        given, deal = (views._states, views._keys, self._actions), np.empty(CARDS, np.int8)
        core.show_cards(*given, rows, cards, outcomes, keys, deal, _room())
        return Views(outcomes, keys, views._ids[rows], views.rules)


class Games:
    """Knows the hidden cards. Hand an agent `games.views()`, never the games.

    `games[rows]` gives independent copies, with the same hidden cards. A search that plays on in
    them reads those cards: a fair one starts from `views.afterstates` or `views.sample_games`.

    Args:
        deals: numbers or `Deal`s, up to a million.
        seed: with each game's face-up cards, it decides the seed that an agent gets for that game.
        undos: how often UNDO may hide the latest new cards, and go back to where their line began.
        restarts: how often RESTART may go back to the opening.
        memory: the chance that a card which is hidden again stays known.
    """

    _states: Array
    _keys: Array
    _deals: Array
    _line_starts: Array
    _rules: Rules

    def __init__(
        self,
        deals: Iterable[Deal | int | str],
        rules: Rules | str = "standard",
        seed: int = 0,
        *,
        undos: int = 0,
        restarts: int = 0,
        memory: float = 1.0,
    ) -> None:
        seed, chances = whole_number(seed, "the seed"), SecondChances(undos, restarts, memory)
        cards, rules = stack_deals(deals, least=0), Rules.parse(rules)
        states = np.zeros(len(cards), core.STATE)
        if chances:
            states["retry"] = chances.record()
        self._hold(states, new_keys(states, FIRST_STRIDE), cards, rules)
        core.set_up_games(states, self._keys, cards, rule_bits(rules), self._room)
        self._line_starts = chances.line_starts(len(cards))
        self._line_starts[:, :1] = states["position"][:, None]
        face_up = cards[:, _FACE_UP].tobytes()
        starts = range(0, len(face_up), COLUMNS)
        states["seed"] = [_game_seed(face_up[at : at + COLUMNS], seed) for at in starts]

    def _hold(self, states: Array, keys: Array, deals: Array, rules: Rules) -> None:
        self._states, self._keys, self._deals, self._rules = states, keys, deals, rules
        self._room, self._generator = _room(), np.empty(1, np.uint64)
        self._guard = OneThread("batch of games")

    @classmethod
    def of(cls, parts: Iterable["Game | Games"]) -> "Games":
        """Join copies of games and of batches, which must have the same rules."""
        members = members_of(parts, Game, Games)
        batches = [each._as_batch() if isinstance(each, Game) else each for each in members]
        deals = np.concatenate([batch._deals for batch in batches])
        depth = max(batch._line_starts.shape[1] for batch in batches)
        starts = [batch._line_starts for batch in batches]
        starts = [np.hstack([s, np.zeros((len(s), depth - s.shape[1]), POSITION)]) for s in starts]
        states, keys = _states_of([batch.views() for batch in batches])
        return _games_of(states, keys, deals, members[0].rules, np.concatenate(starts))

    def __len__(self) -> int:
        return len(self._states)

    def __repr__(self) -> str:
        return f"<Games: a batch of {len(self):,}, rules {self.rules}>"

    def __getitem__(self, index: Any) -> "Games":
        rows = rows_of([index] if is_one_row(index) else index, len(self))
        with self._guard:
            states, starts = self._states.take(rows), self._line_starts.take(rows, axis=0)
            return _games_of(states, self._keys, self._deals[rows], self._rules, starts)

    def __copy__(self) -> "Games":
        return self[:]

    @property
    def rules(self) -> Rules:
        """The rules of all the games."""
        return self._rules

    @property
    def won(self) -> Array:
        """Whether each game is won."""
        with self._guard:
            return self._states["won"].copy()

    @property
    def over(self) -> Array:
        """Won, or without a legal action."""
        return over_in(self, np.arange(len(self)))

    def views(self) -> Views:
        """What the players see now."""
        return views_in(self, np.arange(len(self)))

    def game(self, row: int) -> Game:
        """A copy of one game, such as `solve` takes. Its `actions` count from here."""
        batch = self[whole_number(row, "the row", -len(self), len(self) - 1)]
        view, cards = batch.views()[0], batch._deals[0]
        is_imagined = batch._states["imagined"][0]
        game = game_at(view, _imagined_deal(cards, view) if is_imagined else Deal(cards.tolist()))
        if view._retry["allowed"]:
            game._retry_in(batch)
        return game

    def play(self, actions: Any) -> None:
        """One action a game, where -1 leaves it as it is.

        An illegal action raises ValueError, and no game changes.
        """
        play_in(self, np.arange(len(self)), check_actions(actions, len(self)))


# The loop that plays games leaves the ended ones out, so it works on some rows. It owns `rows`,
# which must be different rows of the batch.


def views_in(games: Games, rows: Array, first_id: int = 0) -> Views:
    with games._guard:
        states = np.empty(len(rows), core.STATE)
        keys = np.empty(core.total_history(games._states, rows), np.int64)
        core.copy_states(games._states, games._keys, rows, states, keys)
    return Views(states, keys, rows - first_id, games.rules)


def views_along(games: Games, row: int) -> Iterator[View]:
    """One game as it stands whenever it is asked for, until it is over.

    Each view is handed its legal actions, which the batch knows already.
    """
    states = games._states[row : row + 1]
    position, retry = states[0]["position"], states[0]["retry"]
    over, count = states["over"], states["move_count"]
    (rows, actions), repeats = np.empty((2, ACTIONS), np.int64), np.empty(ACTIONS, np.bool_)
    unchanging = None if retry["allowed"] else _copy_of(retry)
    while not over[0]:
        view = View.__new__(View)
        with games._guard:
            core.list_moves(states, games._keys, rows, actions, repeats)
            vars(view).update(
                _position=_copy_of(position),
                _rules=games._rules,
                _retry=_copy_of(retry) if unchanging is None else unchanging,
                _actions=actions[: count[0]].astype(np.int16),
            )
        yield view


def over_in(games: Games, rows: Array) -> Array:
    with games._guard:
        return games._states["over"][rows]


def play_in(games: Games, rows: Array, actions: Array) -> None:
    """The actions are as `check_actions` returns them."""
    with games._guard:
        _check_legal(games._states, rows, actions, ALL_ACTIONS, games._rules)
        held = games._states, games._keys, games._deals, games._line_starts
        longest = core.play_actions(*held, rows, actions, games._generator, games._room)
        games._keys = with_room(games._keys, games._states, longest)


def reseed(games: Games, seed: int) -> None:
    """Give each game a seed of its own, also where several look the same."""
    sequence = np.random.SeedSequence(whole_number(seed, "the seed"))
    with games._guard:
        games._states["seed"] = sequence.generate_state(len(games))


# For our own players and environments


def position_of(view: View) -> Position:
    """For compiled code, which must copy it before changing it."""
    if not isinstance(view, View):
        raise TypeError(f"expected a View, not {type(view).__name__}")
    return view._position


def retry_of(view: View) -> Record:
    return view._retry


def count_unknown(view: View) -> int:
    return cards_unknown(view._position, view._retry["known"])


def states_of(batch: Views | Afterstates) -> tuple[Array, Array]:
    """For compiled code, which must not change them: the states, and the action made in each."""
    if isinstance(batch, Afterstates):
        return batch._views._states, batch._actions
    if not isinstance(batch, Views):
        raise TypeError(f"expected Views, such as games.views(), not {type(batch).__name__}")
    return batch._states, np.full(len(batch), NO_ACTION)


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


def batch_of_one(
    view: View, history: Collection[int], idle_steps: int, seed: int, steps: int
) -> Views:
    """For an agent that is shown one view after another, and keeps the rest itself."""
    states = _states_of([view])[0]
    state = states[0]
    state["met"], state["idle_steps"] = len(history), idle_steps
    state["seed"], state["steps"] = seed, steps
    return Views(states, np.fromiter(history, np.int64), np.zeros(1, np.int64), view.rules)


def views_of_episodes(episodes: Array, keys: Array, rules: Rules) -> Views:
    """An environment has a history only under `avoid_repeats`."""
    states, shared = np.zeros(len(episodes), core.STATE), [name for name, _ in core.GAME]
    states[shared] = episodes[shared]
    keys = keys.copy() if len(keys) else new_keys(states, 1)
    return Views(_arrived(states, keys), keys, np.arange(len(states)), rules)


def game_at(view: View, deal: Deal) -> Game:
    """A game that starts from `view`. The deal's hidden slots must hold its unseen cards."""
    game = Game.__new__(Game)
    game._start(view, deal)
    return game


def every_game(view: View) -> Iterator[Game]:
    """Each order of the unknown cards once. Seven of them have 5,040 orders."""
    any_game, slots = view.sample_game(np.random.default_rng(0)), hidden_slots(view._position)
    cards, slots = np.array(any_game.deal.cards), np.sort(slots[(slots >= 0) & (view.known == 0)])
    for order in permutations(sorted(cards[slots])):
        cards[slots] = order
        yield game_at(any_game.view(), deal_without_opening(cards.tolist()))


def _knowing(position: Position, rules: Rules, known: Array) -> View:
    retry = _copy_of(_ONE_ATTEMPT)
    retry["known"][hidden_slots(position)[known > 0]] = known[known > 0]
    return View(position, rules, retry)


def _retry_shown(view: View) -> tuple[bytes, int, int]:
    return view.known.tobytes(), view.undos_left, view.restarts_left


def _imagined_deal(cards: Array, view: View) -> Deal:
    """It replays only if seven cards have been seen, and each lies alone on two hidden ones."""
    if len(view.unseen) < CARDS - COLUMNS or not all(view.columns):
        return deal_without_opening(cards.tolist())
    cards[_FACE_UP] = [top for (top,) in view.columns]
    return Deal(cards.tolist())


def _states_of(parts: Sequence[View | Views]) -> tuple[Array, Array]:
    """Joined copies, and their histories. A lone view has met only itself."""
    sizes = [1 if isinstance(part, View) else len(part) for part in parts]
    states, keys, row, first = np.zeros(sum(sizes), core.STATE), [], 0, 0
    for part, size in zip(parts, sizes, strict=True):
        if isinstance(part, View):
            state = states[row]
            state["position"], state["retry"], state["first"] = part._position, part._retry, first
            keys.append(np.empty(1, np.int64))
        else:
            states[row : row + size] = part._states
            states["first"][row : row + size] += first
            keys.append(part._keys)
        row, first = row + size, first + len(keys[-1])
    joined = np.concatenate(keys)
    return _arrived(states, joined), joined


def _arrived(states: Array, keys: Array) -> Array:
    core.arrive_all(states, keys, _room())
    return states


def _games_of(
    states: Array, keys: Array, deals: Array, rules: Rules, line_starts: Array | None = None
) -> Games:
    """It takes over all but the keys, of which each game gets a copy with room to grow."""
    stride, games = max(FIRST_STRIDE, 1 + int(states["met"].max(initial=0))), Games.__new__(Games)
    own_keys = np.empty(stride * len(states), np.int64)
    core.spread_histories(states, keys, own_keys, stride)
    games._hold(states, own_keys, deals, rules)
    games._line_starts = (
        np.empty((len(states), 0), POSITION) if line_starts is None else line_starts
    )
    return games


def _check_legal(states: Array, rows: Array, actions: Array, most: int, rules: Rules) -> None:
    index = core.find_illegal(states, rows, actions, most)
    if index != core.NOT_FOUND:
        action, row = int(actions[index]), rows[index]
        why = _why_not(action, View(states[row]["position"], rules, states[row]["retry"]))
        why = "Going back has no afterstate." if most <= action < ALL_ACTIONS else why
        raise IllegalActionError(f"action {action} is not legal in game {row}. {why}", index)


def _why_not(action: int, view: View) -> str | None:
    goes_back = action in (UNDO, RESTART)
    return why_no_going_back(view._retry, action) if goes_back else why_illegal(action, view)


def _copy_of(record: Record) -> Record:
    """Several times as fast as `record.copy()`, which goes field by field."""
    return np.ndarray(1, record.dtype, bytearray(record.tobytes()))[0]


def _room() -> Array:
    return np.empty(ACTIONS, np.int16)


def _game_seed(face_up: bytes, seed: int) -> int:
    """32 bits from what the agent can see, so that they tell it nothing new."""
    return int.from_bytes(hashlib.sha256(b"%d:%b" % (seed, face_up)).digest()[:4])


def _view_from_bytes(position: bytes, rules: Rules, retry: bytes) -> View:
    record = np.frombuffer(position, POSITION).copy()[0]
    return View(record, rules, np.frombuffer(retry, RETRY).copy()[0])


def _views_from_bytes(states: bytes, keys: Array, ids: Array, rules: Rules) -> Views:
    return Views(np.frombuffer(states, core.STATE).copy(), keys, ids, rules)
