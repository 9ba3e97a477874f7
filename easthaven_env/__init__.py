"""Easthaven solitaire: the game, its Gymnasium environments, and a solver.

Attributes:
    DEAL (int): the action 416, which deals a round from the stock.
    UNDO (int): the action 417, which hides the latest new cards, and goes back to where their line
        began. It is a second chance, and allowed only while the game has `undos` left.
    RESTART (int): the action 418, which goes back to the opening, while there are `restarts` left.
"""

import gymnasium

from easthaven_env.batches.moves import Move, Moves
from easthaven_env.cards import card_name, is_red, rank, suit
from easthaven_env.checks import InputError
from easthaven_env.core.moves import DEAL
from easthaven_env.core.retry import RESTART, UNDO
from easthaven_env.deals import Deal
from easthaven_env.envs.options import RETRY_ACTIONS
from easthaven_env.envs.wrappers import mask_in_observation
from easthaven_env.game import MAX_ACTIONS, Afterstates, Game, Games, View, Views
from easthaven_env.levels import draw_deals
from easthaven_env.observations import split_observation
from easthaven_env.rules import Rules
from easthaven_env.solver import Hindsight, Loss, Solution, Verdict, losing_move, solve
from easthaven_env.symmetry import SuitPermutation

__version__ = "0.3.0"
__all__ = [
    "DEAL",
    "RESTART",
    "UNDO",
    "Afterstates",
    "Deal",
    "Game",
    "Games",
    "Hindsight",
    "InputError",
    "Loss",
    "Move",
    "Moves",
    "Rules",
    "Solution",
    "SuitPermutation",
    "Verdict",
    "View",
    "Views",
    "card_name",
    "draw_deals",
    "is_red",
    "losing_move",
    "mask_in_observation",
    "rank",
    "solve",
    "split_observation",
    "suit",
]

for _variant, _limit in ("", MAX_ACTIONS), ("Open", MAX_ACTIONS), ("Retry", RETRY_ACTIONS):
    gymnasium.register(
        f"Easthaven{_variant}-v0",
        entry_point=f"easthaven_env.envs.single:Easthaven{_variant}Env",
        vector_entry_point=f"easthaven_env.envs.vector:Easthaven{_variant}VectorEnv",
        max_episode_steps=_limit,
    )
