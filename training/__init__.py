"""Evaluation, the solvability study, and the training of agents."""

from easthaven_training.evaluation import evaluate, study
from easthaven_training.referee import ImpossibleWinError
from easthaven_training.results import AgentResults, Results, Study

__all__ = ["AgentResults", "ImpossibleWinError", "Results", "Study", "evaluate", "study"]
