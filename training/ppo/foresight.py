"""A `MoveNetwork` that also sees what a move makes possible next, still in one forward pass."""

import torch
from torch import Tensor, nn

from easthaven_env.kernels import CARDS, CHILDREN, KING, PARENTS, Array
from easthaven_training.ppo.network import (
    CARD,
    COLUMN,
    FLAG_SCALE,
    FOLLOWERS,
    LAYOUT,
    MoveNetwork,
    Rows,
    Touched,
    layers,
    scales_of,
)

FURTHER_CARDS, FURTHER_FACTS = 9, 12


def _pairs(kin: Array) -> list[list[int]]:
    """Each card's set of two cards or none, with cards counted from 1 and 0 for none."""
    pairs = ([card + 1 for card in range(CARDS) if cards >> card & 1] for cards in kin.tolist())
    return [[0, 0], *(pair or [0, 0] for pair in pairs)]


def run_feet(cards: Rows) -> Tensor:
    """For each game and card, the deepest card of the run that it lies in."""
    in_run, beneath = (cards.table[:, :, CARD[name]].long() for name in ("in_run", "beneath"))
    feet = torch.where(in_run > 0, beneath, torch.arange(CARDS + 1, device=beneath.device))
    for _ in range(KING.bit_length()):  # each turn doubles the reach
        feet = feet.gather(1, feet)
    return feet


class ForesightNetwork(MoveNetwork):
    """It follows the run that a move uncovers: where that can go, and which cards it can take."""

    parents: Tensor
    offspring: Tensor  # `children` is torch's own name
    followers: Tensor

    def __init__(self, width: int) -> None:
        super().__init__(width)
        constants = {
            "parents": _pairs(PARENTS),
            "offspring": _pairs(CHILDREN),
            "followers": FOLLOWERS,
        }
        for name, values in constants.items():
            self.register_buffer(name, torch.tensor(values), persistent=False)
        further = FURTHER_CARDS * scales_of(LAYOUT[0]) + FURTHER_FACTS * [FLAG_SCALE / 2]
        self.move_scales = torch.cat([self.move_scales, torch.tensor(further)])
        self.move = nn.Linear(len(self.move_scales), width, bias=False)
        self.score[1] = layers(width, width // 2, width // 2)

    def _describe(self, cards: Rows, columns: Rows, moves: Touched) -> list[Tensor]:
        games, uncovered = moves.games, moves.beneath
        foot = run_feet(cards).flatten().gather(0, games * (CARDS + 1) + uncovered)
        under_foot = cards.field(games, foot, CARD["beneath"])
        parents = self.parents.index_select(0, foot)
        further = [
            *(self.offspring.index_select(0, each) for each in (uncovered, moves.run_top)),
            parents,
            torch.stack([foot, under_foot, self.followers.gather(0, uncovered)], 1),
        ]

        def of_card(card: Tensor, name: str) -> Tensor:
            return cards.field(games, card, CARD[name])

        def left_in_source(name: str) -> Tensor:
            in_all = columns.field(games, moves.source, COLUMN[name])
            return (in_all - of_card(uncovered, f"{name}_above")) * uncovers

        uncovers, lands = uncovered > 0, moves.landing > 0
        spaces = columns.table[:, :, COLUMN["empty"]].long().sum(1).gather(0, games)
        spaces = spaces - ((moves.target > 0) & ~lands).long()
        stuck = left_in_source("stuck")
        covers_parent, brings_parent = (
            (parents[:, 0] == card) | (parents[:, 1] == card)
            for card in (moves.landing, moves.run_top)
        )
        facts = [
            stuck,
            left_in_source("breaks"),
            uncovers & (stuck <= spaces),
            uncovers & (stuck < spaces),
            uncovers & (stuck == 0),
            spaces,
            spaces > 0,
            of_card(foot, "parents_on_top") - (covers_parent & lands).long(),
            uncovers & brings_parent & (moves.goes_home == 0),
            under_foot == 0,
            *(of_card(card, "rank") == KING for card in (moves.card, foot)),
        ]
        return [
            *super()._describe(cards, columns, moves),
            cards(games, torch.cat(further, 1)).flatten(1),
            # A masked move, or one that pads a batch, may count below zero.
            torch.stack([fact.long() for fact in facts], 1).clamp(min=0).to(torch.uint8),
        ]
