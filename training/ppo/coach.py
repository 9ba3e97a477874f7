"""Rewards that judge each move at once, with the planner's value network and without the luck.

A move earns the rise in the network's chance of a win. Over a game those rises add up to its
result, less a constant. The luck of each new card, which is zero on average, is taken off. So the
best policy is the same as before, and PPO needs far fewer games to find it.
"""

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn, VecEnvWrapper

from easthaven_agents.planning.chance import PACK, luck_of
from easthaven_agents.planning.search import NODE, Tree, advance, glance, new_tree
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import DEAL, NO_COLUMN
from easthaven_env.core.position import Array
from easthaven_env.core.shuffle import new_generator
from easthaven_training.ppo.vec_env import EasthavenVecEnv

LUCK_SAMPLES = 12
STEP_COST = 0.0005  # the rises alone would not mind dawdling
SCALE = 5.0  # the rises are small beside PPO's other losses


class Coached(VecEnvWrapper):
    """For games with `auto_foundation` and the reward "win". The policy must obey the masks."""

    def __init__(self, env: EasthavenVecEnv, network: Array, rng: np.random.Generator) -> None:
        super().__init__(env)
        self._episodes = env.games._batch.episodes  # the real deals, which no policy is shown
        self._tree = new_tree(network, 1)
        self._packs, self._afterstates = np.zeros(1, PACK), np.zeros(1, NODE)
        self._packs["generator"] = new_generator(rng)

    def reset(self) -> Array:
        observations = self.venv.reset()
        self._chances = self._glance()
        return np.asarray(observations)

    def step_async(self, actions: Array) -> None:
        self._luck = np.zeros(self.num_envs)
        _find_luck(self._tree, self._packs, self._afterstates, self._episodes, actions, self._luck)
        self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        observations, wins, ended, infos = self.venv.step_wait()
        before, self._chances = self._chances, self._glance()
        rises = np.where(ended, wins, self._chances) - before
        for game in np.flatnonzero(ended):
            infos[game]["TimeLimit.truncated"] = False  # running out of steps is a loss here
        return observations, (SCALE * (rises - self._luck - STEP_COST)).astype("f"), ended, infos

    def _glance(self) -> Array:
        chances = np.empty(self.num_envs)
        _glance_at_all(self._tree, self._episodes, chances)
        return chances


@compiled
def _glance_at_all(tree: Tree, episodes: Array, chances: Array) -> None:
    for game, episode in enumerate(episodes):
        tree.nodes[0].position = episode.position
        chances[game] = glance(tree)


@compiled
def _find_luck(
    tree: Tree, packs: Array, afterstates: Array, episodes: Array, actions: Array, luck: Array
) -> None:
    afterstate = afterstates[0]
    for game, episode in enumerate(episodes):
        afterstate.position, afterstate.turning = episode.position, NO_COLUMN
        if actions[game] != DEAL:
            advance(afterstate, actions[game])
        if actions[game] == DEAL or afterstate.turning != NO_COLUMN:
            luck[game] = luck_of(tree, afterstate, episode.deal, packs[0], LUCK_SAMPLES)
