"""Lines of play: through a whole deal, or from a position up to the next new card."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from easthaven_env import Deal, Game, View


class Line(NamedTuple):
    """A way through a deal, and how it ends."""

    deal: int
    rules: str
    actions: tuple[int, ...]
    ending: str

    def game_after(self, steps: int) -> Game:
        game = Game(Deal.numbered(self.deal), self.rules)
        for action in self.actions[:steps]:
            game.play(action)
        return game


def views_along(view: View, actions: Sequence[int]) -> Iterator[View]:
    """The view before each action, as far as the first one that shows a new card."""
    imagined = view.sample_game(np.random.default_rng(0))
    for action in actions:
        yield imagined.view()
        imagined.play(action)
        if imagined.view().unseen != view.unseen:
            return
