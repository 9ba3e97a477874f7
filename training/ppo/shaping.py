"""Reward shaping: what our trainer's games pay for a move."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from easthaven_env.kernels import DEAL, Array, positions_in
from easthaven_training.ppo.teacher import Teacher
from easthaven_training.ppo.vec_env import EasthavenVecEnv

MOVE_COST = 0.001  # in chance of a win, under the planner's rewards
SCALE = 10.0  # brings the planner's rewards to the size that PPO's default weights suit
FREE_IDLE_MOVES = 12


class ShapedVecEnv(EasthavenVecEnv):
    """Charges for each move once so many in a row have shown no card and brought none home.

    There is no action to resign with, so in a lost game a policy would otherwise dawdle to the cap.
    """

    def __init__(self, num_envs: int, idle_cost: float, **options: Any) -> None:
        super().__init__(num_envs, reward="progress", **options)
        self._idle_cost, self._idle = idle_cost, np.zeros(num_envs, np.int64)

    def step_wait(self) -> VecEnvStepReturn:
        observations, progress, ended, infos = super().step_wait()
        self._idle = (self._idle + 1) * ~((progress > 0) | ended | (self._actions == DEAL))
        self._costs = np.float32(self._idle_cost) * (self._idle > FREE_IDLE_MOVES)
        return observations, progress - self._costs, ended, infos


class PlannerRewardVecEnv(ShapedVecEnv):
    """Rewards from the planner's value network, which have none of the luck of the cards.

    Whether a game is won says little about any one move. So here each line of play up to the next
    new card is an episode of its own, and a move earns what it adds to the planner's chance of a
    win. It needs `auto_foundation`, as the planner plays so, and actions that the masks allow.
    """

    def __init__(self, num_envs: int, idle_cost: float, teacher: Teacher, **options: Any) -> None:
        super().__init__(num_envs, idle_cost, **options)
        self._teacher = teacher

    def reset(self) -> Array:
        observations = super().reset()
        self._look()
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        # NumPy's global generator is the one that Stable-Baselines3 seeds.
        before, seeds = self._chances, np.random.randint(2**63, size=self.num_envs, dtype=np.int64)
        after = self._teacher.chances_before_new_cards(self._positions, self._actions, seeds)
        shows = ~np.isnan(after)
        observations, _, ended, infos = super().step_wait()
        self._look()
        after[~shows] = self._chances[~shows]
        for game in np.flatnonzero(ended & ~shows):
            after[game] = infos[game]["is_success"]
        rewards = SCALE * (after - before - MOVE_COST - self._costs)
        return observations, rewards, ended | shows, infos

    def _look(self) -> None:
        self._positions = positions_in(self.games)
        self._chances = self._teacher.chances(self._positions)
