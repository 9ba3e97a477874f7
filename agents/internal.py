"""Helpers for our other packages. They are unstable: any release may change them."""

from easthaven_agents.heuristic import TIPS, usual_habits
from easthaven_agents.onnx_policy import CHECKSUM, UNSEALED, seal
from easthaven_agents.playing import AgentError, Ending, describe_error, play_game
from easthaven_agents.policy import PolicyOptions, is_sb3_model, options_of_model
from easthaven_agents.protocol import reset_agent
from easthaven_agents.runs import PLANNER_FILE, POLICY_FILE
from easthaven_agents.shipped import shipped_model
from easthaven_agents.specs import BUILT_IN, AgentSpec, Option
