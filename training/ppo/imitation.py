"""Imitation in DAgger's manner: the policy plays, and the planner grades every move that it had.

So it learns in the positions that its own mistakes lead to, and learns how bad each mistake is.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from easthaven_env.kernels import ACTIONS, Array, positions_in
from easthaven_training.ppo.teacher import Teacher
from easthaven_training.ppo.vec_env import EasthavenVecEnv

MEMORY = 500_000  # positions
TEMPERATURE = 0.04  # in log-odds: a move worse by this much is to be e times less likely
GRADES_A_NAT = 16  # a grade is a byte: 255 for the best move, and down by this for each factor of e


class Imitation:
    """The newest graded positions, kept on the policy's device."""

    def __init__(self, policy: Any, env: EasthavenVecEnv, teacher: Teacher) -> None:
        self._policy, self._env, self._teacher = policy, env, teacher
        self._showing: Any = env.reset()
        empty = {"device": policy.device, "dtype": torch.uint8}
        self._observations = torch.empty((MEMORY, self._showing.shape[1]), **empty)
        self._grades = torch.empty((MEMORY, ACTIONS), **empty)  # 0 for a masked action
        self._weights = torch.empty(MEMORY, device=policy.device)
        self._count = 0

    def play(self, steps: int) -> int:
        """Step every game, and keep the positions that had a choice. Returns the games ended."""
        ended = 0
        for _ in range(steps):
            masks = self._env.action_masks().view(np.bool_)
            observations = torch.as_tensor(self._showing, device=self._policy.device)
            self._keep(observations, masks)
            with torch.no_grad():
                actions = self._policy(observations, action_masks=masks)[0]
            self._showing, _, dones, _ = self._env.step(actions.cpu().numpy())
            ended += int(dones.sum())
        return ended

    def loss(self, batch: int) -> Tensor:
        """Cross-entropy against a softmax of the grades."""
        rows = torch.randint(min(self._count, MEMORY), (batch,), device=self._policy.device)
        grades = self._grades[rows]
        masks = grades > 0
        targets = (grades / GRADES_A_NAT).where(masks, -torch.inf).softmax(1)
        log_probs = self._policy.get_distribution(
            self._observations[rows], masks
        ).distribution.logits
        return -((targets * log_probs).sum(1) * self._weights[rows]).mean()

    def _keep(self, observations: Tensor, masks: Array) -> None:
        games, actions = np.divmod(np.flatnonzero(masks), ACTIONS)
        log_odds = self._teacher.log_odds_of_moves(positions_in(self._env.games)[games], actions)
        firsts = np.searchsorted(games, np.arange(len(masks)))
        best = np.maximum.reduceat(log_odds, firsts)
        kept = np.flatnonzero(~np.isnan(best) & (np.diff(firsts, append=len(games)) > 1))
        grades = np.zeros(masks.shape, np.uint8)
        regrets = np.nan_to_num(best[games] - log_odds) * (GRADES_A_NAT / TEMPERATURE)
        grades[games, actions] = 255 - regrets.round().clip(max=254)

        device = observations.device
        rows = (self._count + torch.arange(len(kept), device=device)) % MEMORY
        self._observations[rows] = observations[torch.as_tensor(kept, device=device)]
        self._grades[rows] = torch.as_tensor(grades[kept], device=device)
        # Log-odds matter most at even chances: this is the root of the slope there, against here.
        self._weights[rows] = torch.as_tensor(1 / np.cosh(best[kept] / 2), device=device)
        self._count += len(kept)
