"""Measures agents and the game: evaluation, the solvability study, and their results."""

from easthaven_env import __version__ as __version__
from easthaven_evaluation.advice import Advice, advise
from easthaven_evaluation.analysis.analysis import Analysis, analyse
from easthaven_evaluation.datasets import Recording, record
from easthaven_evaluation.evaluation import evaluate, study
from easthaven_evaluation.habits import Habits, measure_habits
from easthaven_evaluation.ratings import Ratings, find_deals, rate
from easthaven_evaluation.replays import Replay, replay
from easthaven_evaluation.results import (
    AgentResults,
    GroupResults,
    ImpossibleWinError,
    Results,
    Study,
)
from easthaven_evaluation.stored import load_results, report

__all__ = [
    "Advice",
    "AgentResults",
    "Analysis",
    "GroupResults",
    "Habits",
    "ImpossibleWinError",
    "Ratings",
    "Recording",
    "Replay",
    "Results",
    "Study",
    "advise",
    "analyse",
    "evaluate",
    "find_deals",
    "load_results",
    "measure_habits",
    "rate",
    "record",
    "replay",
    "report",
    "study",
]
