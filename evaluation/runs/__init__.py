"""Letting agents and the solver work on many deals, keeping the results, and going on later."""

from easthaven_evaluation.runs.experiment import ExternalGames, RunConfig
from easthaven_evaluation.runs.journal import GameRow
from easthaven_evaluation.runs.referee import Player, Referee, open_player

__all__ = ["ExternalGames", "GameRow", "Player", "Referee", "RunConfig", "open_player"]
