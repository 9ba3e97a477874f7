"""A MaskablePPO policy that shares its weights across moves."""

from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from easthaven_env.internal import InputError
from easthaven_env.kernels import ACTIONS
from easthaven_training.ppo.network import LAYOUT, MoveScorer

NEVER = -1e8  # the logit of a masked action; finite, as in sb3-contrib


def _draw(chances: Tensor) -> Tensor:
    """One column of each row. Several times faster than `multinomial`."""
    totals = chances.cumsum(1)
    marks = (1 - torch.rand_like(totals[:, :1])) * totals[:, -1:]
    return (totals < marks).sum(1, keepdim=True)


class MoveScoringPolicy(MaskableActorCriticPolicy):
    """For `MaskablePPO(MoveScoringPolicy, env)`, on an environment with `observation="rich"`.

    `policy_kwargs={"width": 96}` sets the size of its layers.
    """

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Schedule,
        width: int = 96,
        **kwargs: Any,
    ) -> None:
        if observation_space.shape != (LAYOUT.size,):
            raise InputError('MoveScoringPolicy needs an environment with observation="rich"')
        self.width = width
        super().__init__(observation_space, action_space, lr_schedule, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.scorer = MoveScorer(self.width)
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"width": self.width}

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        choices, log_probs, values = self._choices(obs, action_masks)
        chances = log_probs.softmax(1)
        picked = chances.argmax(1, keepdim=True) if deterministic else _draw(chances)
        return choices.gather(1, picked)[:, 0], values, log_probs.gather(1, picked)[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        choices, log_probs, values = self._choices(obs, action_masks)
        taken, places = (choices == actions[:, None]).max(1, keepdim=True)
        log_prob = log_probs.gather(1, places).where(taken, NEVER)[:, 0]
        return values, log_prob, -(log_probs.softmax(1) * log_probs).sum(1)

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        return self.action_dist.proba_distribution(self.logits(obs, self._masks(obs, action_masks)))

    def predict_values(self, obs: Any) -> Tensor:
        return self.scorer.value(self.scorer.overview(obs))

    def logits(self, observations: Tensor, masks: Tensor) -> Tensor:
        """One for each of the 417 actions."""
        games, actions = masks.nonzero().unbind(1)
        scores, _ = self.scorer(observations, games, actions)
        return torch.full_like(masks, NEVER, dtype=scores.dtype).index_put((games, actions), scores)

    def _choices(self, observations: Tensor, masks: Any) -> tuple[Tensor, Tensor, Tensor]:
        """Each game's allowed actions and their log-probabilities, in short rows; and its value."""
        games, actions = self._masks(observations, masks).nonzero().unbind(1)
        scores, values = self.scorer(observations, games, actions)
        counts = games.bincount(minlength=len(observations))
        places = torch.arange(len(games), device=games.device) - (counts.cumsum(0) - counts)[games]
        shape = len(observations), max(int(counts.max()), 1)
        choices = actions.new_zeros(shape).index_put((games, places), actions)
        logits = scores.new_full(shape, NEVER).index_put((games, places), scores)
        return choices, logits.log_softmax(1), values

    def _masks(self, observations: Tensor, masks: Any) -> Tensor:
        if masks is None:
            return observations.new_ones((len(observations), ACTIONS))
        return torch.as_tensor(masks, device=observations.device).reshape(-1, ACTIONS)
