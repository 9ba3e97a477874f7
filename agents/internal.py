"""Helpers for our other packages. They are unstable: any release may change them."""

from easthaven_agents.defaults import Numbers, numeric_options
from easthaven_agents.heuristic import TIPS, usual_habits
from easthaven_agents.onnx_policy import CHECKSUM, UNSEALED, seal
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
from easthaven_agents.policy_options import PolicyOptions
from easthaven_agents.protocol import BatchAgent, as_batch_agent
from easthaven_agents.runs import PLANNER_FILE, POLICY_FILE
from easthaven_agents.sb3_policy import is_sb3_model, options_of_model
from easthaven_agents.shipped import shipped_model
from easthaven_agents.specs import BUILT_IN, AgentSpec, Option
from easthaven_agents.user_folders import reopen_folders, users_folders
