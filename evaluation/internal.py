"""Helpers for our other packages. They are unstable: any release may change them."""

from easthaven_evaluation.advice.advising import Advice
from easthaven_evaluation.advice.lines import Line
from easthaven_evaluation.advice.stopping import StoppedError
from easthaven_evaluation.analysis.analysing import PlayedGames
from easthaven_evaluation.analysis.analyst import PlayedGame
from easthaven_evaluation.analysis.kinds import KINDS
from easthaven_evaluation.analysis.review import Decision, Review, review_game
from easthaven_evaluation.evaluation import TIMEOUT, check_timeout
from easthaven_evaluation.executors.opening import Executor, open_executors
from easthaven_evaluation.executors.sharing import in_order
from easthaven_evaluation.formats import format_table
from easthaven_evaluation.habits import habits_text
from easthaven_evaluation.plan import Guest
from easthaven_evaluation.player import Player, open_player
from easthaven_evaluation.referee import Job, Referee
from easthaven_evaluation.reports import PAGE
from easthaven_evaluation.reports.analysis_files import place_of
from easthaven_evaluation.running.runner import progress_bar
from easthaven_evaluation.statistics import (
    Interval,
    mean_interval,
    paired_difference,
    wilson_interval,
)
from easthaven_evaluation.tables import percent, percent_range
