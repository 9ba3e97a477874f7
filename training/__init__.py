"""The training of agents. It also exports `evaluate` and `study`, with their results."""

from easthaven_env import __version__ as __version__
from easthaven_evaluation import AgentResults, ImpossibleWinError, Results, Study, evaluate, study
from easthaven_training.learning_curve import LearningCurve
from easthaven_training.settings import PlannerSettings, PPOSettings
from easthaven_training.train import train_planner, train_ppo
from easthaven_training.tuning import Tuning, tune

__all__ = [
    "AgentResults",
    "ImpossibleWinError",
    "LearningCurve",
    "PPOSettings",
    "PlannerSettings",
    "Results",
    "Study",
    "Tuning",
    "evaluate",
    "study",
    "train_planner",
    "train_ppo",
    "tune",
]
