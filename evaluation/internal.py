"""Helpers for our other packages. They are unstable: any release may change them."""

from easthaven_evaluation.advice.advising import Advice
from easthaven_evaluation.advice.lines import Line
from easthaven_evaluation.advice.stopping import StoppedError
from easthaven_evaluation.analysis.kinds import KINDS
from easthaven_evaluation.analysis.review import Decision, Review, review_game
from easthaven_evaluation.executors.opening import Executor, open_executors
from easthaven_evaluation.habits import habits_text
from easthaven_evaluation.plan import Guest
from easthaven_evaluation.player import Player, open_player
from easthaven_evaluation.reports import PAGE
from easthaven_evaluation.statistics import wilson_interval
