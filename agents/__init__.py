"""Players of Easthaven that see only what a person at the table sees."""

from easthaven_agents.engine.engine import Engine, win_chances
from easthaven_agents.engine.lines import Line
from easthaven_agents.loading.makers import make_agent
from easthaven_agents.people import RetryingAgent, SlippingAgent
from easthaven_agents.playing import play_out
from easthaven_agents.policies import PolicyAgent
from easthaven_agents.protocol import Agent
from easthaven_agents.trail import Trail
from easthaven_env import __version__ as __version__

__all__ = [
    "Agent",
    "Engine",
    "Line",
    "PolicyAgent",
    "RetryingAgent",
    "SlippingAgent",
    "Trail",
    "make_agent",
    "play_out",
    "win_chances",
]
