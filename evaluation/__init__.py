"""Measures agents and the game: evaluation, the solvability study, and their results."""

from easthaven_evaluation.evaluation import evaluate, study
from easthaven_evaluation.referee import ImpossibleWinError
from easthaven_evaluation.results import AgentResults, Results, Study

__all__ = ["AgentResults", "ImpossibleWinError", "Results", "Study", "evaluate", "study"]
