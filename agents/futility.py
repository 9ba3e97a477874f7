"""The moves that the built-in rule-based players never make."""

from easthaven_env import Moves, Views
from easthaven_env.kernels import Array

PATIENCE = 30  # idle moves in a row


def is_progress(moves: Moves) -> Array:
    """Progress that anyone can see."""
    return moves.deals | moves.to_foundation | moves.turns_card


def is_futile(views: Views, patience: int = PATIENCE) -> Array:
    """A take-back, a whole column into an empty one, or more rearranging once patience is spent."""
    moves = views.moves()
    impatient = (views.idle_steps >= patience)[moves.game]
    pointless = moves.takes_back | (moves.empties_column & moves.fills_space)
    return pointless | (impatient & ~is_progress(moves))
