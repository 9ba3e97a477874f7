"""Policies as agents: torch modules, ONNX files and Stable-Baselines3 models."""

from easthaven_agents.policies.agent import PolicyAgent
from easthaven_agents.policies.onnx_policy import CHECKSUM, UNSEALED, files_of_model, seal
from easthaven_agents.policies.policy_options import PolicyOptions
from easthaven_agents.policies.sb3_policy import is_sb3_model, options_of_model

__all__ = [
    "CHECKSUM",
    "UNSEALED",
    "PolicyAgent",
    "PolicyOptions",
    "files_of_model",
    "is_sb3_model",
    "options_of_model",
    "seal",
]
