"""One small network that scores any move, from the cards and columns that the move touches."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from easthaven_env.internal import LAYOUTS
from easthaven_env.kernels import (
    CARDS,
    COLUMNS,
    DEAL,
    FOUNDATION,
    KING,
    RANK,
    SUIT,
    TARGETS,
    TWIN_SUIT,
)

LAYOUT = LAYOUTS["rich"]
CARD, COLUMN = ({name: at for at, name in enumerate(fields)} for fields in LAYOUT[:2])
POINTERS = ("beneath", "top", "column")  # these name a card or a column: to follow, not to weigh
MOVE_INPUTS = 8 * len(CARD) + 2 * len(COLUMN) + 8
COLUMN_SUMMARY = 32


def _layers(*widths: int) -> nn.Sequential:
    parts = [(nn.Linear(a, b), nn.ReLU(inplace=True)) for a, b in pairwise(widths)]
    return nn.Sequential(*(part for pair in parts for part in pair))


class _Scaling(nn.Module):
    """Brings fields to about 0..2. Roots, because 0 against 1 matters more than 8 against 9."""

    scales: Tensor

    def __init__(self, fields: dict[str, int]) -> None:
        super().__init__()
        scales = [(name not in POINTERS) / (1 + (bound >= KING)) for name, bound in fields.items()]
        self.register_buffer("scales", torch.tensor(scales), persistent=False)

    def forward(self, rows: Tensor) -> Tensor:
        values = rows.float()
        return (values + 0.01).rsqrt_().mul_(values).mul_(self.scales)  # faster than torch's sqrt


def _rows(table: Tensor, games: Tensor, numbers: Tensor) -> Tensor:
    """Look up cards or columns, shaped (moves, n). They count from 1, and 0 gives a blank row."""
    padded = nn.functional.pad(table, (0, 0, 1, 0))
    return nn.functional.embedding(games[:, None] * padded.shape[1] + numbers, padded.flatten(0, 1))


class MoveScorer(nn.Module):
    """Reads the rich observation, and scores only the allowed moves: about ten of the 417."""

    twins: Tensor
    followers: Tensor  # the next card for the same foundation

    def __init__(self, width: int) -> None:
        super().__init__()
        twins = [0, *(TWIN_SUIT[SUIT] * KING + RANK).tolist()]
        self.register_buffer("twins", torch.tensor(twins), persistent=False)
        followers = [0, *((card + 2) * int(RANK[card] < KING) for card in range(CARDS))]
        self.register_buffer("followers", torch.tensor(followers), persistent=False)
        self.scale_cards, self.scale_columns, self.scale_table = map(_Scaling, LAYOUT)
        self.each_column = _layers(len(COLUMN) + len(CARD) + 1, COLUMN_SUMMARY)
        self.whole_table = _layers(COLUMN_SUMMARY + len(LAYOUT.table), width // 2)
        self.value = nn.Sequential(_layers(width // 2, width // 2), nn.Linear(width // 2, 1))
        self.setting = nn.Linear(width // 2, width)
        self.move = nn.Linear(MOVE_INPUTS, width, bias=False)
        last = nn.Linear(width // 2, 1, bias=False)
        self.score = nn.Sequential(nn.ReLU(inplace=True), _layers(width, width // 2), last)

    def overview(self, observations: Tensor) -> Tensor:
        cards, columns, table = LAYOUT.rows(observations)
        games = torch.arange(observations.shape[0], device=observations.device)
        tops = _rows(cards, games, columns[:, :, COLUMN["top"]].long())
        # Where only Kings fill spaces, emptying a column without one at hand locks the stock.
        rank, run, down, up = (
            columns[:, :, COLUMN[name]].long()
            for name in ("top_rank", "top_run", "face_down", "face_up")
        )
        king_at_hand = (rank + run > KING) & (run < down + up)
        parts = self.scale_columns(columns), self.scale_cards(tops), 2.0 * king_at_hand[:, :, None]
        summary = self.each_column(torch.cat(parts, 2)).sum(1) / 2
        return self.whole_table(torch.cat([summary, self.scale_table(table)], 1))

    def forward(
        self, observations: Tensor, games: Tensor, actions: Tensor
    ) -> tuple[Tensor, Tensor]:
        """A score for each pair of a game and an action, and a value for each game."""
        overview = self.overview(observations)
        hidden = self.move(self._describe(observations, games, actions))
        hidden += self.setting(overview).index_select(0, games)
        return self.score(hidden)[:, 0], self.value(overview)

    def _describe(self, observations: Tensor, games: Tensor, actions: Tensor) -> Tensor:
        cards, columns, _ = LAYOUT.rows(observations)
        deals, goes_home = actions == DEAL, actions % TARGETS == FOUNDATION
        card = (actions // TARGETS + 1) % (CARDS + 1)
        moved = _rows(cards, games, card[:, None])[:, 0].long()
        beneath = moved[:, CARD["beneath"]]
        source = (moved[:, CARD["column"]] + 1) * moved[:, CARD["face_up"]]
        target = (actions % TARGETS + 1) % (COLUMNS + 1) * ~deals
        column_rows = _rows(columns, games, torch.stack([source, target], 1))
        run_top, landing = column_rows[:, :, COLUMN["top"]].long().unbind(1)
        # Its twin has the same rank and colour, and so competes for the same places.
        touched = [card, beneath, run_top, landing, self.twins[card], self.twins[beneath]]
        touched += [
            self.followers[card],
            _rows(cards, games, beneath[:, None])[:, 0, CARD["beneath"]].long(),
        ]
        card_rows = _rows(cards, games, torch.stack(touched, 1))

        is_bottom = (source > 0) & (beneath == 0)
        empties = is_bottom & (moved[:, CARD["cards_under"]] == 0)
        fills_space = (target > 0) & (landing == 0)
        could_go_home = card_rows[:, :2, CARD["steps_home"]].long() == 1
        kinds = [
            deals,
            goes_home,
            is_bottom & ~empties,
            empties,
            fills_space,
            empties & fills_space,
        ]
        parts = [
            self.scale_cards(card_rows).flatten(1),
            self.scale_columns(column_rows).flatten(1),
            2 * torch.cat([torch.stack(kinds, 1), could_go_home], 1).float(),
        ]
        return torch.cat(parts, 1)
