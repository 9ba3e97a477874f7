"""Helpers for our other packages. They are unstable: any release may change them."""

from easthaven_evaluation.advice.advising import Advice
from easthaven_evaluation.advice.lines import Line
from easthaven_evaluation.advice.stopping import StoppedError
from easthaven_evaluation.analysis.analysing import PlayedGames
from easthaven_evaluation.analysis.analyst import PlayedGame
from easthaven_evaluation.analysis.kinds import KINDS
from easthaven_evaluation.analysis.review import Decision, Review, review_game
from easthaven_evaluation.habits import habits_text
from easthaven_evaluation.parallel.executors import TIMEOUT, Executor, check_timeout, open_executors
from easthaven_evaluation.parallel.scheduler import in_order, progress_bar
from easthaven_evaluation.reports import PAGE, place_of
from easthaven_evaluation.runs.experiment import ExternalGames, RunConfig
from easthaven_evaluation.runs.player import Player, open_player
from easthaven_evaluation.runs.referee import Referee
from easthaven_evaluation.statistics import (
    Interval,
    mean_interval,
    paired_difference,
    wilson_interval,
)
from easthaven_evaluation.tables import format_table, percent, percent_range
