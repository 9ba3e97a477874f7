"""A critic that sees the hidden cards, beside an actor that does not."""

import torch
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from easthaven_env.kernels import COLUMNS, FACE_DOWN_SLOTS, HIDDEN_SLOTS, KING, ROUNDS, STOCK_CARDS
from easthaven_training.ppo.network import (
    CARD,
    COLUMN,
    COLUMN_SUMMARY,
    LAYOUT,
    Rows,
    layers,
    precisely,
    roots,
)
from easthaven_training.ppo.policy import MoveScoringPolicy

PILE = 3 + ROUNDS  # two face-down cards, the top card, and a card from each round
CARD_FACTS = ("rank", "steps_home")


class HiddenCards(nn.Module):
    """Sums up each column as it will be: what lies under it, and what will be dealt onto it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.each_column = layers(
            len(COLUMN) + PILE * len(CARD_FACTS) + (PILE - 1) * 3, COLUMN_SUMMARY
        )
        self.whole_table = nn.Linear(COLUMN_SUMMARY, width)

    def forward(self, observations: Tensor) -> Tensor:
        cards, columns, _ = LAYOUT.rows(observations[:, : LAYOUT.size])
        face_down, stock = observations[:, LAYOUT.size :].split([FACE_DOWN_SLOTS, STOCK_CARDS], 1)
        rounds = nn.functional.pad(stock, (0, ROUNDS * COLUMNS - STOCK_CARDS))
        piles = [
            face_down.unflatten(1, (COLUMNS, 2)).flip(2),
            columns[:, :, COLUMN["top"], None],
            rounds.unflatten(1, (ROUNDS, COLUMNS)).transpose(1, 2),
        ]
        pile = torch.cat(piles, 2).int()  # from the bottom up; 1 + a card, or 0 for none
        facts = Rows(cards[:, :, [CARD[name] for name in CARD_FACTS]])
        facts_of_pile = facts(torch.arange(len(pile), device=pile.device), pile.flatten(1))
        facts_of_pile = facts_of_pile.view(len(pile), COLUMNS, PILE, -1)

        rank = facts_of_pile[..., 0].int()
        suit = (pile - rank) // KING
        is_red = (suit == 1) | (suit == 2)
        rise = (rank[..., 1:] - rank[..., :-1]) * (rank[..., 1:] * rank[..., :-1] > 0)
        pairs = [
            rise > 0,
            (rise > 0) & (suit[..., 1:] == suit[..., :-1]),
            (rise == -1) & (is_red[..., 1:] != is_red[..., :-1]),
        ]
        inputs = roots(torch.cat([columns, facts_of_pile.flatten(2)], 2)) / 2
        inputs = torch.cat([inputs, 2 * torch.cat(pairs, 2).to(inputs.dtype)], 2)
        return self.whole_table(self.each_column(inputs).sum(1) / 2)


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
