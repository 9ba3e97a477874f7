"""The shipped PPO policy: one forward pass a move, and no search."""

from easthaven_agents.policy import PolicyAgent
from easthaven_agents.shipped import shipped_model
from easthaven_env import Rules


class PPOAgent(PolicyAgent):
    def __init__(self, rules: Rules | str = "standard") -> None:
        super().__init__(shipped_model("ppo", rules, ".onnx"))
