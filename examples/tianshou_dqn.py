"""DQN on Easthaven with Tianshou. It needs the `trainers` extra.

python examples/tianshou_dqn.py --steps 40000
"""

import argparse
from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams

from easthaven_agents import PolicyAgent
from easthaven_env import mask_in_observation
from easthaven_evaluation import evaluate
from easthaven_training.ppo import MoveNetwork

OPTIONS = {
    "observation": "rich",
    "reward": "progress",
    "avoid_repeats": True,
    "auto_foundation": True,
}
GAMES = 32


class QNetwork(torch.nn.Module):
    """A move is worth the position's value, less how far its score falls short of the best."""

    def __init__(self) -> None:
        super().__init__()
        self.moves = MoveNetwork()

    def forward(self, seen: Any, state: Any = None, info: Any = None) -> tuple[torch.Tensor, Any]:
        scores, values = self.moves(seen.obs, seen.mask)
        return values[:, None] + scores - scores.amax(1, keepdim=True), state


def make_env() -> gymnasium.Env:
    # Tianshou keeps the outer mask for itself, and our network needs one too.
    env = gymnasium.make("Easthaven-v0", max_episode_steps=250, **OPTIONS)
    return mask_in_observation(mask_in_observation(env))


def train(steps: int) -> MoveNetwork:
    torch.manual_seed(0)
    np.random.seed(0)
    envs, network = DummyVectorEnv([make_env] * GAMES), QNetwork()
    envs.seed(0)
    policy = DiscreteQLearningPolicy(
        model=network, action_space=envs.action_space[0], eps_training=0.05
    )
    dqn = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=1e-3),
        gamma=0.98,
        n_step_return_horizon=5,
        target_update_freq=50,
    )
    collector = Collector(dqn, envs, VectorReplayBuffer(50_000, GAMES), exploration_noise=True)
    dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=8 * GAMES,
            update_step_num_gradient_steps_per_sample=1 / 64,
            batch_size=128,
        )
    )
    return network.moves


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--deals", type=int, default=1000, help="to be scored on")
    args = parser.parse_args()
    agent = PolicyAgent(train(args.steps), **OPTIONS)
    print(evaluate({"tianshou": agent, "greedy": "greedy"}, range(args.deals), budget=None))
