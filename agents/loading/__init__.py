"""From an agent's name to the agent: built-in names, files, and users' own folders."""

from easthaven_agents.loading.defaults import Numbers, numeric_options
from easthaven_agents.loading.registry import make_agent
from easthaven_agents.loading.runs import PLANNER_FILE, POLICY_FILE
from easthaven_agents.loading.specs import BUILT_IN, AgentSpec, Option
from easthaven_agents.loading.user_folders import reopen_folders, users_folders

__all__ = [
    "BUILT_IN",
    "PLANNER_FILE",
    "POLICY_FILE",
    "AgentSpec",
    "Numbers",
    "Option",
    "make_agent",
    "numeric_options",
    "reopen_folders",
    "users_folders",
]
