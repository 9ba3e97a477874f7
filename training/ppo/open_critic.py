"""A critic that sees the hidden cards, beside an actor that does not."""

from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from easthaven_env.kernels import HIDDEN_SLOTS
from easthaven_training.ppo.network import LAYOUT, HiddenCards, precisely
from easthaven_training.ppo.policy import MoveScoringPolicy


class OpenCriticPolicy(MoveScoringPolicy):
    """For `EasthavenOpen-v0`. Only its values depend on the hidden cards, so it plays fairly."""

    actor_sees_hidden_cards = False
    observation_size = LAYOUT.size + HIDDEN_SLOTS

    def _build(self, lr_schedule: Schedule) -> None:
        self.hidden_cards = HiddenCards(self.width // 2)
        super()._build(lr_schedule)

    def _values(self, observations: Tensor, overview: Tensor) -> Tensor:
        hidden = self.scorer.value[0](overview + self.hidden_cards(observations))
        return precisely(self.scorer.value[1], hidden)
