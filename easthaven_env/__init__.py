"""Easthaven solitaire: the game, its Gymnasium environments, and a solver."""

import gymnasium

from easthaven_env.batches.games import Games
from easthaven_env.batches.moves import Moves
from easthaven_env.batches.views import Views
from easthaven_env.cards import card_name, is_red, rank, suit
from easthaven_env.deals import Deal
from easthaven_env.game import MAX_ACTIONS, Game
from easthaven_env.levels import draw_deals
from easthaven_env.observations import split_observation
from easthaven_env.rules import Rules
from easthaven_env.solver import Verdict, losing_move, solve
from easthaven_env.view import Move, View

__all__ = [
    "Deal",
    "Game",
    "Games",
    "Move",
    "Moves",
    "Rules",
    "Verdict",
    "View",
    "Views",
    "card_name",
    "draw_deals",
    "is_red",
    "losing_move",
    "rank",
    "solve",
    "split_observation",
    "suit",
]

gymnasium.register(
    "Easthaven-v0",
    entry_point="easthaven_env.envs.single:EasthavenEnv",
    vector_entry_point="easthaven_env.envs.vector:EasthavenVectorEnv",
    max_episode_steps=MAX_ACTIONS,
)
gymnasium.register(
    "EasthavenOpen-v0",
    entry_point="easthaven_env.envs.single:EasthavenOpenEnv",
    vector_entry_point="easthaven_env.envs.vector:EasthavenOpenVectorEnv",
    max_episode_steps=MAX_ACTIONS,
)
