"""PPO on Easthaven with TorchRL. It needs the `trainers` extra.

python examples/torchrl_ppo.py --steps 500000
"""

import argparse

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper, InitTracker
from torchrl.modules import ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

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
KEYS = ["observation", "action_mask"]
GAMES, ROLLOUT, BATCH = 256, 16, 512


def train(steps: int) -> MoveNetwork:
    torch.manual_seed(0)
    # TorchRL resets ended games itself.
    games = gymnasium.make_vec("Easthaven-v0", GAMES, autoreset_mode="Disabled", **OPTIONS)
    env = GymWrapper(mask_in_observation(games, KEYS), categorical_action_encoding=True)
    env = env.append_transform(InitTracker())
    env.set_seed(0)

    network = MoveNetwork()  # a masked action's logit is so low that it is never drawn
    actor = ProbabilisticActor(
        TensorDictModule(network, KEYS, ["logits", "_"]),
        in_keys=["logits"],
        distribution_class=torch.distributions.Categorical,
        return_log_prob=True,
    )
    critic = TensorDictModule(lambda *seen: network(*seen)[1][..., None], KEYS, ["state_value"])
    advantage = GAE(gamma=0.997, lmbda=0.8, value_network=critic)
    loss = ClipPPOLoss(actor, critic, normalize_advantage=True, functional=False)
    optimizer = torch.optim.Adam(network.parameters(), lr=3e-3)

    for rollout in Collector(env, actor, frames_per_batch=GAMES * ROLLOUT, total_frames=steps):
        with torch.no_grad():
            samples = advantage(rollout).reshape(-1)
        for rows in torch.randperm(len(samples)).split(BATCH):
            parts = loss(samples[rows])
            optimizer.zero_grad()
            (parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=100 * GAMES * ROLLOUT)
    parser.add_argument("--deals", type=int, default=1000, help="to be scored on")
    args = parser.parse_args()
    agent = PolicyAgent(train(args.steps), **OPTIONS)
    print(evaluate({"torchrl": agent, "greedy": "greedy"}, range(args.deals), budget=None))
