"""The engine: a search of the cards in sight, judged by a learned value network.

The names here are for our own advice and analysis, and are unstable.
"""

from easthaven_agents.engine.engine import StoppedError, check_stop, is_exact
from easthaven_agents.engine.lines import afterstate_of, follow, reaches_card, standard_error

__all__ = [
    "StoppedError",
    "afterstate_of",
    "check_stop",
    "follow",
    "is_exact",
    "reaches_card",
    "standard_error",
]
