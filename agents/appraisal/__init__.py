"""The planner's judgement of views and lines, for our own advice and analysis. It is unstable."""

from easthaven_agents.appraisal.appraiser import Appraiser
from easthaven_agents.appraisal.lines import afterstate_of, moves_of, reaches_card, shows_card

__all__ = ["Appraiser", "afterstate_of", "moves_of", "reaches_card", "shows_card"]
