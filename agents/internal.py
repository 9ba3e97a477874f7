"""Helpers for our other packages. They are unstable: any release may change them."""

from easthaven_agents.heuristic import TIPS, usual_habits
from easthaven_agents.loading.makers import PLANNER_FILE, POLICY_FILE, Numbers, numeric_options
from easthaven_agents.loading.specs import BUILT_IN, AgentSpec
from easthaven_agents.loading.user_folders import reopen_folders, users_folders
from easthaven_agents.people import second_chances_of
from easthaven_agents.planner import PlannerAgent
from easthaven_agents.playing import (
    ENDINGS,
    AgentError,
    Ending,
    Played,
    batches_for,
    describe_error,
    play_batch,
    span,
)
from easthaven_agents.policies import is_sb3_model
from easthaven_agents.protocol import BatchAgent, as_batch_agent
from easthaven_agents.shipped import shipped_model
from easthaven_agents.wavering import WaveringAgent
