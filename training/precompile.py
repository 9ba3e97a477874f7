"""Using each of the trainers' compiled functions once, for `easthaven compile`."""

import gymnasium
import numpy as np
import torch

from easthaven_agents import Engine
from easthaven_env import Rules
from easthaven_env.kernels import POSITION
from easthaven_training.planner.model import ValueModel, facts_of
from easthaven_training.planner.self_play import SelfPlay
from easthaven_training.ppo.imitation import Examples
from easthaven_training.ppo.policy import MoveScoringPolicy
from easthaven_training.settings import PlannerSettings


def precompile_trainers() -> None:
    network = Engine().network
    SelfPlay(PlannerSettings(stop_within=0, replays=1)).play_shuffled(network, 0, 1)
    facts = facts_of(np.zeros(0, POSITION))
    ValueModel()(facts, facts.long().sum(dim=1)).sum().backward()

    examples = Examples(network, Rules(), np.random.default_rng(0))
    examples.watch(1)
    observations, masks, _ = examples.draw(1)
    env = gymnasium.make("Easthaven-v0", observation="rich")
    spaces = env.observation_space, env.action_space
    policy = MoveScoringPolicy(*spaces, lr_schedule=lambda _: 0.0)
    policy(torch.from_numpy(observations), action_masks=masks)[2].sum().backward()
