"""Games that look like a view, with the unseen cards shuffled."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from easthaven_env.batches.games import Games, imagined_games
from easthaven_env.checks import whole_number
from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.position import COLUMN_CARDS, STOCK_START, Position
from easthaven_env.core.shuffle import imagine_deal, is_hidden_slot, new_generator
from easthaven_env.deals import MOST_DEALS, Deal, deal_without_opening
from easthaven_env.game import Game, game_at
from easthaven_env.view import View, position_of


def sample_game(view: View, rng: np.random.Generator) -> Game:
    cards = np.empty(CARDS, np.int8)
    imagine_deal(_generator(rng), position_of(view), cards, np.empty_like(cards))
    if not _is_opening(view):
        return game_at(view, deal_without_opening(cards.tolist()))
    cards[COLUMN_CARDS - 1 : STOCK_START : COLUMN_CARDS] = [top for (top,) in view.columns]
    return game_at(view, Deal(cards.tolist()))


def sample_games(view: View, count: int, rng: np.random.Generator) -> Games:
    count = whole_number(count, "the number of games", most=MOST_DEALS)
    position: Position = np.asarray(position_of(view))
    return imagined_games(np.broadcast_to(position, count), view.rules, _generator(rng))


def every_game(view: View) -> Iterator[Game]:
    """Each order of the unseen cards once. Seven of them have 5,040 orders."""
    position, cards = (
        position_of(view),
        np.array(sample_game(view, np.random.default_rng(0)).deal.cards),
    )
    slots = [slot for slot in range(CARDS) if is_hidden_slot(position, slot)]
    for order in permutations(view.unseen):
        cards[slots] = order
        yield game_at(view, deal_without_opening(cards.tolist()))


def _is_opening(view: View) -> bool:
    """Only seven cards have been seen, and each lies alone on two hidden ones."""
    return len(view.unseen) == CARDS - len(view.columns) and all(view.columns)


def _generator(rng: np.random.Generator) -> np.ndarray:
    if not isinstance(rng, np.random.Generator):
        raise TypeError(f"rng must be a numpy Generator, not {type(rng).__name__}")
    return new_generator(rng)
