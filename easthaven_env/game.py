"""A game in progress: a deal, and the positions that it has passed through."""

import copy

import numpy as np

from easthaven_env.checks import whole_number
from easthaven_env.core.moves import ACTIONS, play, set_up
from easthaven_env.core.position import new_position
from easthaven_env.deals import Deal, deal_array, opening_cards
from easthaven_env.rules import Rules, rule_bits
from easthaven_env.view import View, position_of

MAX_ACTIONS = 1000  # where episodes are truncated, and evaluated games are lost


class Game:
    """Knows the hidden cards. Hand an agent `game.view()`, never the game."""

    def __init__(self, deal: Deal, rules: Rules | str = "standard") -> None:
        if not isinstance(deal, Deal):
            raise TypeError(
                f"a Game takes a Deal, such as Deal.numbered(1), not {type(deal).__name__}"
            )
        rules = Rules.parse(rules)
        position = new_position()
        set_up(position, np.array(bytearray(opening_cards(deal)), np.int8), rule_bits(rules))
        self._start(View(position, rules), deal)

    def _start(self, view: View, deal: Deal) -> None:
        self._deal = deal
        self._cards = deal_array(deal)
        self._views = [view]
        self._actions: list[int] = []

    @property
    def deal(self) -> Deal:
        """That of a game sampled in mid-game fits only its unseen cards, and does not replay."""
        return self._deal

    @property
    def rules(self) -> Rules:
        return self.view().rules

    @property
    def actions(self) -> tuple[int, ...]:
        """The actions played and not undone."""
        return tuple(self._actions)

    @property
    def won(self) -> bool:
        return self.view().won

    @property
    def over(self) -> bool:
        """Won, or without a legal action."""
        return not self.legal_actions()

    def view(self) -> View:
        return self._views[-1]

    def legal_actions(self) -> list[int]:
        """Ascending."""
        return self.view().legal_actions()

    def play(self, action: int) -> None:
        """An illegal action raises ValueError and changes nothing."""
        action = whole_number(action, "an action", most=ACTIONS - 1)
        view = self.view()
        if action not in view.legal_actions():
            raise ValueError(f"action {action} is not legal here")
        position = position_of(view).copy()
        play(position, self._cards, action)
        self._views.append(View(position, view.rules))
        self._actions.append(action)

    def undo(self) -> None:
        if not self._actions:
            raise ValueError("there is no action to undo")
        self._views.pop()
        self._actions.pop()

    def copy(self) -> "Game":
        """An independent game, which can undo as far back as this one."""
        return copy.copy(self)

    def __copy__(self) -> "Game":
        twin = game_at(self.view(), self._deal)
        twin._views, twin._actions = list(self._views), list(self._actions)
        return twin


def game_at(view: View, deal: Deal) -> Game:
    """A game that starts from `view`. The deal's hidden slots must hold its unseen cards."""
    game = Game.__new__(Game)
    game._start(view, deal)
    return game
