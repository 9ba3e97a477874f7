"""What a player sees."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from easthaven_env.cards import CARD_NAMES
from easthaven_env.core import position as core
from easthaven_env.core.describe import MOVE_FACTS, describe_moves, list_actions_ascending
from easthaven_env.core.moves import ACTIONS, DEAL, FOUNDATION, NO_ACTION, NO_COLUMN, TARGETS
from easthaven_env.core.position import BASE, UNSEEN, Array, Position
from easthaven_env.core.safety import safe_action
from easthaven_env.observations import observe
from easthaven_env.rules import Rules
from easthaven_env.seen_cards import position_from
from easthaven_env.text import parse_position, write_position

if TYPE_CHECKING:
    from easthaven_env.sampling import Game, Games


class Move(NamedTuple):
    """A legal action, described. Fields that do not apply are None, as all are for a deal."""

    action: int
    key: int  # the `View.key` that it leads to; a key never met, if it shows a new card
    card: int | None = None
    source: int | None = None  # a column; None from a foundation
    target: int | None = None  # a column; None to a foundation
    uncovers: int | None = None  # the face-up card that `card` lies on
    covers: int | None = None  # the card that it will lie on in the target column
    turns_card: bool = False
    empties_column: bool = False

    @property
    def deals(self) -> bool:
        return self.action == DEAL

    @property
    def to_foundation(self) -> bool:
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


class View:
    """An immutable position without its deal. It holds no hidden card, so it can leak none.

    Views come from `Game.view()` and `View.parse`. Two views are equal when they look the same.
    """

    _position: Position
    _rules: Rules

    def __init__(self, position: Position, rules: Rules) -> None:
        if not isinstance(position, np.void) or position.dtype != core.POSITION:
            raise TypeError("a View comes from Game.view() or View.parse()")
        vars(self).update(_position=position, _rules=rules)

    @classmethod
    def parse(cls, text: str | bytes, rules: Rules | str | None = None) -> "View":
        """A typed position with `??` or `##` for each face-down card, or a board from `replay`.

        Args:
            rules: by default those that a line such as "Rules: kings" names, or else "standard".

        Raises:
            ValueError: naming the line of a doubled or unknown card, of a column that cannot be, or
                of cards that leave a stock of impossible size.
        """
        position, rules, _known = parse_position(text, rules)
        return cls(position, rules)

    @classmethod
    def from_cards(
        cls,
        columns: Sequence[Sequence[int]],
        face_down: Sequence[int],
        foundations: Sequence[int],
        rules: Rules | str = "standard",
    ) -> "View":
        """The view that has these attributes, checked as by `parse`. The stock is what is left."""
        rules = Rules.parse(rules)
        return cls(position_from(columns, face_down, foundations, rules), rules)

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def key(self) -> int:
        """A 64-bit hash that tells the positions of one game apart: see `Move.key`."""
        return int(self._position["key"])

    @cached_property
    def columns(self) -> tuple[tuple[int, ...], ...]:
        """The face-up cards of each column, from the deepest to the top."""
        beneath = self._position["beneath"].tolist()
        columns = []
        for card in self._position["top"].tolist():
            cards = []
            while card < BASE:
                cards.append(card)
                card = beneath[card]
            columns.append(tuple(cards[::-1]))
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
        """The cards that are face down or in the stock, ascending."""
        return tuple(np.flatnonzero(self._position["beneath"] == UNSEEN).tolist())

    @property
    def stock(self) -> int:
        """How many cards the stock holds."""
        return core.stock_left(self._position)

    @property
    def rounds_left(self) -> int:
        return core.rounds_left(self._position)

    @property
    def won(self) -> bool:
        return core.is_won(self._position)

    def legal_actions(self) -> list[int]:
        """Ascending."""
        return self._actions.tolist()

    def action_mask(self) -> Array:
        """417 int8 values: 1 for each legal action."""
        mask = np.zeros(ACTIONS, np.int8)
        mask[self._actions] = 1
        return mask

    def moves(self) -> list[Move]:
        """The legal actions, described, in the same order."""
        facts = np.empty((len(self._actions), MOVE_FACTS), np.int64)
        describe_moves(self._position, self._actions, facts)
        return [self._move(*row) for row in facts.tolist()]

    def safe_action(self) -> int | None:
        """A foundation move that provably cannot lose the game, if there is one."""
        action = safe_action(self._position)
        return None if action == NO_ACTION else action

    def observation(self, kind: str = "compact") -> Array:
        """What the environment shows for this position: "compact" or "rich"."""
        return observe(self._position, kind)

    def sample_game(self, rng: np.random.Generator) -> "Game":
        """A game that looks the same, with the unseen cards shuffled.

        It starts here: its `actions` count from this position, and it has nothing to undo.
        """
        from easthaven_env import sampling  # games are built on views, so this cannot come first

        return sampling.sample_game(self, rng)

    def sample_games(self, count: int, rng: np.random.Generator) -> "Games":
        """A batch of such games, each with a shuffle and a seed of its own."""
        from easthaven_env import sampling

        return sampling.sample_games(self, count, rng)

    @cached_property
    def _actions(self) -> Array:
        actions = np.empty(ACTIONS, np.int16)
        return actions[: list_actions_ascending(self._position, actions)]

    def _move(self, action: int, key: int, source: int, leaving: int, landing: int) -> Move:
        if action == DEAL:
            return Move(action, key)
        card, target = divmod(action, TARGETS)
        from_base = source != NO_COLUMN and leaving >= BASE
        return Move(
            action,
            key,
            card,
            source=None if source == NO_COLUMN else source,
            target=None if target == FOUNDATION else target,
            uncovers=leaving if leaving < BASE else None,
            covers=landing if landing < BASE else None,
            turns_card=from_base and self.face_down[source] > 0,
            empties_column=from_base and self.face_down[source] == 0,
        )

    def __str__(self) -> str:
        """One column a line, as `parse` reads it."""
        return write_position(self)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("a View is immutable")

    def __reduce__(self) -> tuple[Any, ...]:
        return _view_from_bytes, (self._position.tobytes(), self._rules)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self._position.tobytes() == other._position.tobytes()

    def __hash__(self) -> int:
        return self.key


def position_of(view: View) -> Position:
    """For our own compiled code, which must copy it before changing it."""
    if not isinstance(view, View):
        raise TypeError(f"expected a View, not {type(view).__name__}")
    return view._position


def _view_from_bytes(position: bytes, rules: Rules) -> View:
    return View(np.frombuffer(position, core.POSITION).copy()[0], rules)
