"""Easthaven solitaire: the game, its Gymnasium environments, and a solver."""

import gymnasium

from easthaven_env.cards import card_name, is_red, rank, suit
from easthaven_env.deals import Deal
from easthaven_env.game import MAX_ACTIONS, Game
from easthaven_env.observations import split_observation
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
    "split_observation",
    "suit",
]

gymnasium.register(
    "Easthaven-v0",
    entry_point="easthaven_env.envs.single:EasthavenEnv",
    vector_entry_point="easthaven_env.envs.vector:EasthavenVectorEnv",
    max_episode_steps=MAX_ACTIONS,
)
