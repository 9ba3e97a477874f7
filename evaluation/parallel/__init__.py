"""Places to run work (this process, watched workers, a Ray cluster), and sharing it out."""

from easthaven_evaluation.parallel.executors import TIMEOUT, Executor, check_timeout, open_executors
from easthaven_evaluation.parallel.scheduler import Chunks, in_order, progress_bar

__all__ = [
    "TIMEOUT",
    "Chunks",
    "Executor",
    "check_timeout",
    "in_order",
    "open_executors",
    "progress_bar",
]
