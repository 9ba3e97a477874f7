"""Players of Easthaven that see only what a person at the table sees."""

from easthaven_agents.loading.makers import make_agent
from easthaven_agents.planner.win_chances import win_chances
from easthaven_agents.playing import play_out
from easthaven_agents.policies import PolicyAgent
from easthaven_agents.protocol import Agent
from easthaven_agents.slips import SlippingAgent
from easthaven_agents.trail import Trail

__all__ = [
    "Agent",
    "PolicyAgent",
    "SlippingAgent",
    "Trail",
    "make_agent",
    "play_out",
    "win_chances",
]
