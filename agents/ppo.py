"""The shipped PPO policy: one forward pass a move, and no search."""

from easthaven_agents.policies import PolicyAgent
from easthaven_agents.shipped import shipped_model
from easthaven_env import Rules

BATCH_SIZE = 4096  # in each batch, a few lost games keep the network busy for 900 more steps


def ppo_agent(rules: Rules | str = "standard") -> PolicyAgent:
    """It plays exactly as any other policy file does."""
    return PolicyAgent(shipped_model("ppo", rules, ".onnx"), batch_size=BATCH_SIZE)
