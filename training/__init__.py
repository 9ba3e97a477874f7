"""The training of agents. It also exports the evaluation that it was released with."""

from easthaven_evaluation import AgentResults, ImpossibleWinError, Results, Study, evaluate, study

__all__ = ["AgentResults", "ImpossibleWinError", "Results", "Study", "evaluate", "study"]
