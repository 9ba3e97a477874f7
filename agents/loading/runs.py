"""The agent that a training run left in its folder."""

from pathlib import Path
from typing import Any

from easthaven_agents.protocol import Agent
from easthaven_env import Rules
from easthaven_env.internal import InputError

POLICY_FILE = "policy.onnx"
PLANNER_FILE = "planner.npz"


def agent_from_folder(folder: Path, rules: Rules | str = "standard", **options: Any) -> Agent:
    if (folder / POLICY_FILE).is_file():
        from easthaven_agents.policies import PolicyAgent

        return PolicyAgent(folder / POLICY_FILE, **options)
    if (folder / PLANNER_FILE).is_file():
        from easthaven_agents.planner.agent import PlannerAgent

        return PlannerAgent(rules, weights=folder / PLANNER_FILE, **options)
    raise InputError(f"{folder} holds neither {POLICY_FILE} nor {PLANNER_FILE}")
