"""Easthaven solitaire: the game, its Gymnasium environments, and a solver."""

from easthaven_env.cards import card_name, is_red, rank, suit
from easthaven_env.deals import Deal
from easthaven_env.game import Game
from easthaven_env.rules import Rules
from easthaven_env.view import Move, View

__all__ = [
    "Deal",
    "Game",
    "Move",
    "Rules",
    "View",
    "card_name",
    "is_red",
    "rank",
    "suit",
]
