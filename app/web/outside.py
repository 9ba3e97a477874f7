"""A game at another table, whose new cards the person enters. Nothing of it is stored here."""

from collections.abc import Sequence

import numpy as np

from easthaven_app.web.reasons import legal_move
from easthaven_env import View, card_name
from easthaven_env.internal import InputError


def columns_with_new_cards(view: View, action: int) -> list[int]:
    """Where the action will show a card, from the left."""
    after = _imagine(view, action)
    return [j for j, cards in enumerate(after.columns) if cards and cards[-1] in view.unseen]


def view_after(view: View, action: int, cards: Sequence[int]) -> View:
    """`cards` are the ones that the action showed, from the left."""
    places, after = columns_with_new_cards(view, action), _imagine(view, action)
    if len(cards) != len(places):
        raise InputError(f"this move shows {len(places)} new cards, not {len(cards)}")
    columns = [list(column) for column in after.columns]
    for place, card in zip(places, cards, strict=True):
        if card not in view.unseen:
            raise InputError(f"{card_name(card)} has been seen already")
        columns[place][-1] = card
    return View.from_cards(columns, after.face_down, after.foundations, view.rules)


def _imagine(view: View, action: int) -> View:
    """Its new cards are stand-ins."""
    game = view.sample_game(np.random.default_rng(0))
    game.play(legal_move(view, action).action)
    return game.view()
