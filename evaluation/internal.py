"""Helpers for our other packages. They are unstable: any release may change them."""

from easthaven_agents import Line
from easthaven_agents.engine import StoppedError
from easthaven_evaluation.advice import Advice
from easthaven_evaluation.analysis.analysis import PlayedGames
from easthaven_evaluation.analysis.analyst import PlayedGame
from easthaven_evaluation.analysis.kinds import KINDS
from easthaven_evaluation.analysis.review import Decision, Review, review_game
from easthaven_evaluation.ratings import GRADES, find_ratings
from easthaven_evaluation.statistics import (
    Interval,
    mean_interval,
    paired_difference,
    wilson_interval,
)
from easthaven_evaluation.tables import format_table, percent, percent_range
