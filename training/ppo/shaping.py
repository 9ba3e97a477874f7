"""Reward shaping: what our trainer's games pay for a move."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from easthaven_env.kernels import Array, positions_in
from easthaven_training.ppo.teacher import Teacher
from easthaven_training.ppo.vec_env import EasthavenVecEnv

SCALE = 10.0  # brings the planner's rewards to the size that PPO's default weights suit


class ProgressRewardVecEnv(EasthavenVecEnv):
    """A win, and `progress_weight` of the reward for progress, less a cost for each move."""

    def __init__(self, num_envs: int, move_cost: float, **options: Any) -> None:
        super().__init__(num_envs, reward="progress", **options)
        self.move_cost, self.progress_weight = move_cost, 1.0

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, infos = super().step_wait()
        rewards *= self.progress_weight
        for game in np.flatnonzero(ended):
            rewards[game] += (1 - self.progress_weight) * infos[game]["is_success"]
        return observations, rewards - self.move_cost, ended, infos


class PlannerRewardVecEnv(EasthavenVecEnv):
    """Rewards from the planner's value network, which have none of the luck of the cards.

    Whether a game is won says little about any one move. So here each line of play up to the next
    new card is an episode of its own, and a move earns what it adds to the planner's chance of a
    win. It needs `auto_foundation`, as the planner plays so, and actions that the masks allow.
    """

    def __init__(self, num_envs: int, move_cost: float, teacher: Teacher, **options: Any) -> None:
        super().__init__(num_envs, **options)
        self.move_cost, self._teacher = move_cost, teacher

    def reset(self) -> Array:
        observations = super().reset()
        self._look()
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        before, seeds = self._chances, self.games.np_random.integers(2**63, size=self.num_envs)
        after = self._teacher.chances_before_new_cards(self._positions, self._actions, seeds)
        shows = ~np.isnan(after)
        observations, _, ended, infos = super().step_wait()
        self._look()
        after[~shows] = self._chances[~shows]
        for game in np.flatnonzero(ended & ~shows):
            after[game] = infos[game]["is_success"]
        return observations, SCALE * (after - before - self.move_cost), ended | shows, infos

    def _look(self) -> None:
        self._positions = positions_in(self.games)
        self._chances = self._teacher.chances(self._positions)
