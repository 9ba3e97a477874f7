"""Helpers for our other packages. They are unstable: any release may change them."""

from easthaven_evaluation.analysis.games import Course, Log, PlayedGame, log_file
from easthaven_evaluation.analysis.judge import ROLLOUTS, Judge, tally
from easthaven_evaluation.analysis.summary import as_tallies, costliest_kind, standing
from easthaven_evaluation.ratings import GRADES, find_ratings
from easthaven_evaluation.runs.journal import code_digest
from easthaven_evaluation.statistics import (
    Interval,
    mean_interval,
    paired_difference,
    wilson_interval,
)
from easthaven_evaluation.tables import format_table, percent, percent_range
