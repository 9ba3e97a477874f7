"""`MoveNetwork` as a MaskablePPO policy."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from easthaven_env import InputError
from easthaven_env.kernels import ALL_ACTIONS
from easthaven_training.ppo.network import (
    LAYOUT,
    NEVER,
    RETRY_SIZE,
    ForesightNetwork,
    MoveNetwork,
    Scores,
)


class MoveScoringPolicy(MaskableActorCriticPolicy):
    """For `MaskablePPO(MoveScoringPolicy, env)`, on an environment with `observation="rich"`.

    `policy_kwargs={"width": 96}` sets the size of its layers.
    With `"half_precision": True` it learns in bfloat16, which is faster on some processors.
    With `"foresight": True` it also sees what each move makes possible, and is slower.
    On `EasthavenRetry-v0` it also reads the known cards, and may go back.
    """

    observation_size = LAYOUT.size
    last_choices: tuple[Tensor, Tensor]  # of `forward`: flat places in the masks, log-probabilities

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Schedule,
        width: int = 96,
        half_precision: bool = False,
        foresight: bool = False,
        **kwargs: Any,
    ) -> None:
        self.retries = action_space == spaces.Discrete(ALL_ACTIONS)
        if observation_space.shape != (RETRY_SIZE if self.retries else self.observation_size,):
            raise InputError('MoveScoringPolicy needs an environment with observation="rich"')
        self.width, self.half_precision, self.foresight = width, half_precision, foresight
        super().__init__(observation_space, action_space, lr_schedule, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.scorer = self._network()
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _network(self) -> MoveNetwork:
        return (ForesightNetwork if self.foresight else MoveNetwork)(self.width, self.retries)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {
            "width": self.width,
            "half_precision": self.half_precision,
            "foresight": self.foresight,
        }

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Choose actions. Returns them, the values, and their log-probabilities."""
        scored, values = self._judge(obs, action_masks)
        # With Gumbel noise added, the best is a draw from the softmax.
        noise = 0 if deterministic else -torch.rand_like(scored.scores).log_().neg_().log_()
        actions = _best(scored, scored.scores + noise)
        log_probs = _log_softmax(scored)
        self.last_choices = scored.games * self.scorer.actions + scored.actions, log_probs.detach()
        return actions, values, _log_prob_of(scored, log_probs, actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The values, the actions' log-probabilities, and the entropies."""
        scored, values = self._judge(obs, action_masks)
        log_probs = _log_softmax(scored)
        entropy = -_sum(scored, log_probs.exp() * log_probs)
        return values, _log_prob_of(scored, log_probs, actions), entropy

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        """The distribution over all actions."""
        return self.action_dist.proba_distribution(self.logits(obs, self._masks(obs, action_masks)))

    def predict_values(self, obs: Any) -> Tensor:
        """The critic's value of each observation."""
        return self._values(obs, self.scorer.overview(obs[:, : self.scorer.size]))

    def logits(self, observations: Tensor, masks: Tensor) -> Tensor:
        """One for each action, in full precision."""
        return self.scorer(observations[:, : self.scorer.size], masks)[0]

    def _judge(self, observations: Tensor, masks: Any) -> tuple[Scores, Tensor]:
        masks, seen = self._masks(observations, masks).bool(), observations[:, : self.scorer.size]
        if masks.is_cpu:  # NumPy finds them four times as fast
            pairs = np.divmod(np.flatnonzero(masks.numpy()), masks.shape[1])
            # A game's only move has a chance of 1, whatever its score.
            rivalled = np.flatnonzero(np.bincount(pairs[0])[pairs[0]] > 1)
            games, actions, contested = map(torch.as_tensor, (*pairs, rivalled))
        else:
            games, actions = masks.nonzero().unbind(1)
            contested = torch.arange(len(games), device=games.device)
        moves = games.gather(0, contested), actions.gather(0, contested)
        compiled = masks.is_cpu and not self.half_precision
        with torch.autocast(observations.device.type, torch.bfloat16, self.half_precision):
            *_, scores, overview = self.scorer.score_moves(seen, *moves, compiled)
            values = self._values(observations, overview)
        scores = scores.new_zeros(len(games)).scatter(0, contested, scores)
        return Scores(games, actions, scores, overview), values

    def _values(self, observations: Tensor, overview: Tensor) -> Tensor:
        return self.scorer.values(overview)[:, None]

    def _masks(self, observations: Tensor, masks: Any) -> Tensor:
        if masks is None:
            return observations.new_ones((len(observations), self.scorer.actions))
        return torch.as_tensor(masks, device=observations.device).reshape(-1, self.scorer.actions)


# These work on the allowed moves alone, game by game: rows of all 417 would cost more than the
# network does.


def _log_softmax(scored: Scores) -> Tensor:
    shifted = scored.scores - _highest(scored, scored.scores.detach()).gather(0, scored.games)
    return shifted - _sum(scored, shifted.exp()).gather(0, scored.games).log()


def _sum(scored: Scores, values: Tensor) -> Tensor:
    return values.new_zeros(len(scored.overview)).scatter_add(0, scored.games, values)


def _highest(scored: Scores, values: Tensor) -> Tensor:
    blank = values.new_zeros(len(scored.overview))
    return blank.scatter_reduce(0, scored.games, values, "amax", include_self=False)


def _best(scored: Scores, values: Tensor) -> Tensor:
    """The first action of the highest value, as `argmax` would give."""
    is_best = values == _highest(scored, values).gather(0, scored.games)
    return -_highest(scored, -scored.actions.where(is_best, ALL_ACTIONS))


def _log_prob_of(scored: Scores, log_probs: Tensor, actions: Tensor) -> Tensor:
    taken = (scored.actions == actions.long().gather(0, scored.games)).float()
    return _sum(scored, log_probs * taken).where(_sum(scored, taken) > 0, NEVER)
