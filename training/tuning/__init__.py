"""Fitting the numeric options of any agent. It needs no torch."""

from easthaven_training.tuning.tuning import Tuning, tune

__all__ = ["Tuning", "tune"]
