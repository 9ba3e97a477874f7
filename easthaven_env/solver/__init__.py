"""The solver, which sees every card of the game that it is given. It gives the ceiling."""

from easthaven_env.solver.hindsight import Hindsight, Loss, losing_move
from easthaven_env.solver.solution import DEFAULT_BUDGET, Solution, Verdict, check_budget, solve

__all__ = [
    "DEFAULT_BUDGET",
    "Hindsight",
    "Loss",
    "Solution",
    "Verdict",
    "check_budget",
    "losing_move",
    "solve",
]
