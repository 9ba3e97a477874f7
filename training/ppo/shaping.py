"""Reward shaping: what our trainer's games pay for a move."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from easthaven_agents import Engine
from easthaven_env import DEAL, Afterstates, Rules, Views
from easthaven_env.kernels import Array
from easthaven_training.ppo.vec_env import EasthavenVecEnv

MOVE_COST = 0.001  # in chance of a win, under the planner's rewards
SCALE = 10.0  # brings the planner's rewards to the size that PPO's default weights suit
FREE_IDLE_MOVES = 12


class Teacher:
    """The engine's estimates, shared among threads. They do not depend on how many there are."""

    def __init__(
        self, rules: Rules | str, effort: int, outcomes: int = 0, threads: int = 1
    ) -> None:
        self._effort, self._outcomes = effort, outcomes
        self._engines = [Engine(rules) for _ in range(threads)]
        self._pool = ThreadPoolExecutor(threads)

    def chances(self, views: Views) -> Array:
        return self._share(Engine.estimates, views, self._effort)

    def chances_before_new_cards(self, afterstates: Afterstates) -> Array:
        """NaN where none show."""
        return self._share(Engine.before_new_cards, afterstates, self._outcomes)

    def _share(self, method: Callable[..., Array], batch: Any, option: int) -> Array:
        rows = np.array_split(np.arange(len(batch)), len(self._engines))
        calls: Any = self._pool.map if len(rows) > 1 else map
        shares = calls(lambda engine, own: method(engine, batch[own], option), self._engines, rows)
        return np.concatenate([*shares], dtype=np.float32)


class ShapedVecEnv(EasthavenVecEnv):
    """Charges for each move once so many in a row have shown no card and brought none home.

    There is no action to resign with, so in a lost game a policy would otherwise dawdle to the cap.
    """

    def __init__(self, num_envs: int, idle_cost: float, **options: Any) -> None:
        super().__init__(num_envs, reward="progress", **options)
        self._idle_cost, self._idle = idle_cost, np.zeros(num_envs, np.int64)

    def step_wait(self) -> VecEnvStepReturn:
        observations, progress, ended, infos = super().step_wait()
        self._idle = (self._idle + 1) * ~((progress > 0) | ended | (self._actions >= DEAL))
        self._costs = np.float32(self._idle_cost) * (self._idle > FREE_IDLE_MOVES)
        return observations, progress - self._costs, ended, infos

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> list[Any]:
        """MaskablePPO stacks the masks and then reshapes them, which is far faster in one piece."""
        if method_name == "action_masks":
            return [self.action_masks()]
        return super().env_method(method_name, *args, **kwargs)


class RetryVecEnv(ShapedVecEnv):
    """The retry game, in which the discounted return is the last attempt's, paid at the end.

    Going back takes off the progress that it undoes. Under a discount, progress would be a free
    loan until then, and a policy would put off going back. So each step pays the interest.
    """

    def __init__(self, num_envs: int, idle_cost: float, discount: float, **options: Any) -> None:
        super().__init__(num_envs, idle_cost, **options | {"env_id": "EasthavenRetry-v0"})
        self._interest = 1 - discount

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, infos = super().step_wait()
        for game in np.flatnonzero(ended):  # its value would need a recurrent policy's state
            infos[game]["TimeLimit.truncated"] = False
        return observations, rewards - np.float32(self._interest * self._returns), ended, infos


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
        before = self._chances
        after = self._teacher.chances_before_new_cards(self._views.afterstates(self._actions))
        shows = ~np.isnan(after)
        observations, _, ended, infos = super().step_wait()
        self._look()
        after[~shows] = self._chances[~shows]
        for game in np.flatnonzero(ended & ~shows):
            after[game] = infos[game]["is_success"]
        rewards = SCALE * (after - before - MOVE_COST - self._costs)
        return observations, rewards, ended | shows, infos

    def _look(self) -> None:
        self._views = self.games.views()
        self._chances = self._teacher.chances(self._views)
