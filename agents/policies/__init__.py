"""Policies as agents: torch modules, ONNX files and Stable-Baselines3 models."""

from easthaven_agents.policies.agent import PolicyAgent, is_sb3_model
from easthaven_agents.policies.onnx_policy import files_of_model, seal
from easthaven_agents.policies.options import options_shown

__all__ = ["PolicyAgent", "files_of_model", "is_sb3_model", "options_shown", "seal"]
