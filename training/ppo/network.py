"""One small network that scores any move, from the cards and columns that the move touches."""

from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from easthaven_env import RESTART, UNDO, InputError
from easthaven_env.kernels import (
    ACTIONS,
    ALL_ACTIONS,
    CARDS,
    CHILDREN,
    COLUMNS,
    DEAL,
    FACE_DOWN_SLOTS,
    FOUNDATION,
    HIDDEN_SLOTS,
    KING,
    PARENTS,
    RANK,
    ROUNDS,
    STOCK_CARDS,
    SUIT,
    TARGETS,
    TWIN_SUIT,
    Array,
)
from easthaven_env.observations import LAYOUTS
from easthaven_training.ppo.inputs import (
    Lookup,
    Parts,
    Rows,
    Weigh,
    roots,
    weigh,
    weigh_compiled,
    weigh_sparse,
)

LAYOUT = LAYOUTS["rich"]
CARD, COLUMN = ({name: at for at, name in enumerate(fields)} for fields in LAYOUT[:2])
POINTERS = ("beneath", "top", "column")  # these name a card or a column: to follow, not to weigh
MOVE_INPUTS = 8 * len(CARD) + 2 * len(COLUMN) + 8
FURTHER_CARDS, FURTHER_FACTS = 9, 12  # that foresight adds to those
COLUMN_SUMMARY = 32
RETRY_SIZE = LAYOUT.size + HIDDEN_SLOTS + 2
PILE = 3 + ROUNDS  # two face-down cards, the top card, and a card from each round
TURNS, TOP, LANDS = 1, 2, 3  # places in a pile: the next card to turn, and the next to be dealt
CARD_FACTS = ("rank", "steps_home")
NOTE = len(CARD_FACTS) + 9  # what `KnownCards` says of each card
FLAG_SCALE = 2 * 1.01**0.5  # what brings the root of a flag to 2
# Off the logits of going back. A policy that goes back at random learns to waste its second
# chances in the opening, where that costs nothing, and never finds what they are worth.
RELUCTANCE = 6.0
NEVER = -1e8  # the logit of a masked action; finite, as in sb3-contrib

# Here cards and columns count from 1, and 0 stands for none.
_TWINS = [0, *(TWIN_SUIT[SUIT] * KING + RANK).tolist()]  # same rank and colour, so same places
_FOLLOWERS = [0, *((card + 2) * int(RANK[card] < KING) for card in range(CARDS))]  # next home


def layers(*widths: int) -> nn.Sequential:
    parts = [(nn.Linear(a, b), nn.ReLU(inplace=True)) for a, b in pairwise(widths)]
    return nn.Sequential(*(part for pair in parts for part in pair))


def _scales_of(fields: dict[str, int]) -> list[float]:
    """What brings the root of each field to about 0..2."""
    return [(name not in POINTERS) / (1 + (bound >= KING)) for name, bound in fields.items()]


def _constant(values: list[Any]) -> Tensor:
    """It follows its module to a device, and is left out of checkpoints."""
    return nn.Buffer(torch.tensor(values), persistent=False)


def precisely(layer: nn.Module, inputs: Tensor) -> Tensor:
    """A last layer: its small differences matter, and half precision would round them away."""
    with torch.autocast(inputs.device.type, enabled=False):
        return layer(inputs.float())


class Touched(NamedTuple):
    """The cards and columns of many moves."""

    games: Tensor
    card: Tensor
    twin: Tensor
    follower: Tensor
    beneath: Tensor
    run_top: Tensor
    landing: Tensor
    source: Tensor
    target: Tensor
    deals: Tensor
    goes_home: Tensor


class Scores(NamedTuple):
    """An entry for each allowed action, in order, and a summary of each game."""

    games: Tensor
    actions: Tensor
    scores: Tensor
    overview: Tensor


def _fits(upper: Tensor, lower: Tensor) -> Tensor:
    """Whether a card on another is higher, is higher of the same suit, and builds on it."""
    cards = torch.stack([upper, lower]) - 1
    suits = cards.clamp(min=0) // KING
    ranks, is_red = cards - suits * KING, (suits == 1) | (suits == 2)
    rise = (ranks[0] - ranks[1]) * (upper * lower > 0)
    fits = [rise > 0, (rise > 0) & (suits[0] == suits[1]), (rise == -1) & (is_red[0] ^ is_red[1])]
    return torch.stack(fits, -1).long()


class HiddenCards(nn.Module):
    """Sums up each column as it will be: what lies under it, and what will be dealt onto it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.each_column = layers(
            len(COLUMN) + PILE * len(CARD_FACTS) + (PILE - 1) * 3, COLUMN_SUMMARY
        )
        self.whole_table = nn.Linear(COLUMN_SUMMARY, width)

    def forward(self, observations: Tensor) -> Tensor:
        return self.whole_table(self._columns(observations)[-1].sum(1) / 2)

    def _columns(self, observations: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Each card's facts; and each column's pile, how its cards fit, and its summary."""
        observations = observations[:, : LAYOUT.size + HIDDEN_SLOTS].to(torch.uint8)
        cards, columns, _ = LAYOUT.rows(observations[:, : LAYOUT.size])
        hidden = observations[:, LAYOUT.size :]
        face_down, stock = hidden[:, :FACE_DOWN_SLOTS], hidden[:, FACE_DOWN_SLOTS:]
        rounds = nn.functional.pad(stock, (0, ROUNDS * COLUMNS - STOCK_CARDS))
        parts = [
            face_down.reshape(-1, COLUMNS, 2).flip(2),
            columns[:, :, COLUMN["top"], None],
            rounds.reshape(-1, ROUNDS, COLUMNS).transpose(1, 2),
        ]
        piles = torch.cat(parts, 2).long()  # from the bottom up; 1 + a card, or 0 for none
        facts = torch.stack([cards[:, :, CARD[name]] for name in CARD_FACTS], 2)
        games = torch.arange(piles.shape[0], device=piles.device)
        facts_of_piles = Rows(facts)(games, piles.flatten(1)).view(*piles.shape[:2], -1)
        fits = _fits(piles[:, :, 1:], piles[:, :, :-1])
        inputs = roots(torch.cat([columns, facts_of_piles], 2)) / 2
        inputs = torch.cat([inputs, 2 * fits.transpose(2, 3).flatten(2).to(inputs.dtype)], 2)
        return facts, piles, fits, self.each_column(inputs)


class Known(NamedTuple):
    """What the retry game adds to the observations of many games."""

    piles: Tensor
    summaries: Tensor  # of each column
    places: Tensor  # each card's column, from 1, if it is on top or is known; or else 0
    notes: Tensor  # on each card
    counts: Tensor  # of the second chances that are left


class KnownCards(HiddenCards):
    """Reads the retry game's known cards, and adds to the table's summary and to each move."""

    def __init__(self, width: int, note: int = NOTE) -> None:
        super().__init__(width // 2)
        self.parents, self.offspring = _constant(_pairs(PARENTS)), _constant(_pairs(CHILDREN))
        comings = [[max(TOP - at, 0), max(at - TOP, 0), at == LANDS] for at in range(PILE)]
        self.comings = _constant([[[1 + n, *each] for each in comings] for n in range(COLUMNS)])
        self.chances = nn.Linear(4, width // 2, bias=False)
        self.move = nn.Linear(9 * (note + 2) + 2 * COLUMN_SUMMARY + 4 * 3 + 2, width, bias=False)

    def read(self, observations: Tensor) -> Known:
        """A note says when a card comes, how it fits where it lands, and which kin are near."""
        facts, piles, fits, summaries = self._columns(observations)
        comings = self.comings.expand(piles.shape[0], -1, -1, -1)
        slots = torch.cat([comings, nn.functional.pad(fits, (0, 0, 1, 0))], 3).flatten(1, 2)
        blank = slots.new_zeros((slots.shape[0], CARDS + 1, slots.shape[2]))
        own = blank.scatter(1, piles.flatten(1)[:, :, None].expand_as(slots), slots)[:, 1:]
        tops, next_round = (
            blank[:, :, 0].scatter(1, piles[:, :, at], piles[:, :, at].clamp(max=1))
            for at in (TOP, LANDS)
        )
        among = (tops, self.parents), (next_round, self.parents), (next_round, self.offspring)
        kin = [cards[:, pairs[1:]].sum(2) for cards, pairs in among]
        notes = torch.cat([roots(facts) / 2, roots(own[:, :, 1:]), roots(torch.stack(kin, 2))], 2)
        left = observations[:, RETRY_SIZE - 2 : RETRY_SIZE].long()
        counts = roots(torch.cat([left, 4 * (left == 0)], 1))
        return Known(piles, summaries, own[:, :, :1], notes, counts)

    def of_table(self, known: Known) -> Tensor:
        return self.whole_table(known.summaries.sum(1) / 2) + self.chances(known.counts)

    def of_moves(self, known: Known, moves: Touched, actions: Tensor) -> Tensor:
        """The card that a move turns, those that will land on its columns, and how they fit."""
        games, piles, ends = moves.games, Rows(known.piles), [moves.source, moves.target]
        turned = piles.field(games, moves.source, TURNS) * (moves.beneath == 0)
        on_source, on_target = (piles.field(games, end, LANDS) for end in ends)
        near = [moves.card, moves.twin, moves.follower, moves.beneath, moves.run_top, moves.landing]
        cards, columns = torch.stack([turned, on_source, on_target, *near], 1), torch.stack(ends, 1)
        uppers = torch.stack([on_source, on_source, on_target, on_target], 1)
        lowers = torch.stack([moves.beneath + turned, *[moves.run_top] * 2, moves.landing], 1)
        places = Rows(known.places)(games, cards)
        flags = [
            _fits(uppers, lowers).flatten(1),
            ((places == columns[:, None]) & (places > 0)).flatten(1).long(),
            torch.stack([actions == UNDO, actions == RESTART], 1).long(),
        ]
        rows = Rows(known.notes)(games, cards), Rows(known.summaries)(games, columns)
        inputs = [*(each.flatten(1) for each in rows), FLAG_SCALE * roots(torch.cat(flags, 1))]
        return self.move(torch.cat(inputs, 1))


class _AllowedMoves(torch.autograd.Function):
    """`nonzero`, which `vmap` refuses. There it gives the moves that any mapped mask allows."""

    @staticmethod
    def forward(masks: Tensor) -> tuple[Tensor, ...]:
        return masks.nonzero().unbind(1)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        """There is no gradient to prepare for."""

    @staticmethod
    def vmap(info: Any, in_dims: tuple[int], masks: Tensor) -> Any:
        return _AllowedMoves.apply(masks.any(in_dims[0])), (None, None)


class MoveNetwork(nn.Module):
    """`network(observations, masks)` gives `(logits, values)`, shaped (..., 417) and (...).

    It reads the rich observation, as `uint8` or as floats, and scores only the allowed moves: about
    ten of the 417. The others get a logit of -1e8. It takes any leading axes, and `torch.vmap`.

    Args:
        width: of the layers that score a move.
        retries: read `EasthavenRetry-v0`, with its known cards, and give 419 logits.
    """

    size, actions, retries = LAYOUT.size, ACTIONS, False
    weigh_moves: Weigh = staticmethod(weigh)  # an export puts in its own

    def __init__(self, width: int = 96, retries: bool = False) -> None:
        super().__init__()
        card, column, table = map(_scales_of, LAYOUT)
        self.facts_of_action = _constant([_facts_of(action) for action in range(ALL_ACTIONS)])
        self.twins = _constant(_TWINS)
        self.column_scales = _constant([*column, *card, FLAG_SCALE])
        self.table_scales = _constant([0.5] * COLUMN_SUMMARY + table)
        self.move_scales = _constant(8 * card + 2 * column + 8 * [FLAG_SCALE])
        self.each_column = layers(len(COLUMN) + len(CARD) + 1, COLUMN_SUMMARY)
        self.whole_table = layers(COLUMN_SUMMARY + len(LAYOUT.table), width // 2)
        self.value = nn.Sequential(layers(width // 2, width // 2), nn.Linear(width // 2, 1))
        self.setting = nn.Linear(width // 2, width)
        self.move = nn.Linear(MOVE_INPUTS, width, bias=False)
        last = nn.Linear(width // 2, 1, bias=False)
        self.score = nn.Sequential(nn.ReLU(inplace=True), layers(width, width // 2), last)
        if retries:
            self.size, self.actions, self.retries = RETRY_SIZE, ALL_ACTIONS, True
            self.known = KnownCards(width)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of all actions, and the values."""
        device = self.move.weight.device
        observations, masks = (torch.as_tensor(a, device=device) for a in (observations, masks))
        batch, count = observations.shape[:-1], self.actions
        if masks.shape != (*batch, count):
            raise InputError(f"masks must be shaped {(*batch, count)}, not {tuple(masks.shape)}")
        allowed = masks.reshape(-1, count).bool()
        rows = observations.reshape(-1, observations.shape[-1])
        games, actions, scores, overview = self.score_moves(rows, *_AllowedMoves.apply(allowed))
        places = games * count + actions
        scores = scores.where(allowed.flatten().gather(0, places), NEVER)
        logits = scores.new_full((rows.shape[0] * count,), NEVER).scatter(0, places, scores)
        return logits.view(masks.shape), self.values(overview).view(batch)

    def score_moves(
        self, observations: Tensor, games: Tensor, actions: Tensor, compiled: bool = False
    ) -> Scores:
        """Score each pair of a game and an action. `compiled` is faster, and for the CPU alone."""
        of_columns = weigh_compiled if compiled else weigh
        of_moves = weigh_sparse if compiled else self.weigh_moves
        cards, columns, table, known = self._parts(observations)
        overview, moves = self._overview(cards, columns, table, known, of_columns), (games, actions)
        scores = self._score(cards, Rows(columns), known, overview, of_moves, *map(_padded, moves))
        return Scores(games, actions, scores[: games.shape[0]], overview)

    def overview(self, observations: Tensor) -> Tensor:
        """A summary of each game, which is all that its value needs."""
        return self._overview(*self._parts(observations), weigh)

    def values(self, overview: Tensor) -> Tensor:
        """Each game's value, from its `overview`."""
        return precisely(self.value[1], self.value[0](overview)).flatten()

    def _parts(self, observations: Tensor) -> tuple[Rows, Tensor, Tensor, Known | None]:
        if observations.ndim != 2 or observations.shape[1] != self.size:
            raise InputError(
                f'MoveNetwork needs observation="rich", shaped (games, {self.size}), '
                f"not {tuple(observations.shape)}"
            )
        cards, columns, table = LAYOUT.rows(observations[:, : LAYOUT.size].to(torch.uint8))
        return Rows(cards), columns, table, self.known.read(observations) if self.retries else None

    def _overview(
        self, cards: Rows, columns: Tensor, table: Tensor, known: Known | None, weigh: Weigh
    ) -> Tensor:
        games = torch.arange(columns.shape[0], device=columns.device)
        places, rows = cards.lookup(games, columns[:, :, COLUMN["top"]].long())
        tops, columns = Lookup(places.view(-1, 1), rows), columns.flatten(0, 1)
        # Where only Kings fill spaces, emptying a column without one at hand locks the stock.
        rank, run, down, up = (
            columns[:, COLUMN[name], None].int()
            for name in ("top_rank", "top_run", "face_down", "face_up")
        )
        king_at_hand = ((rank + run > KING) & (run < down + up)).to(torch.uint8)
        each = weigh(self.each_column[0], self.column_scales, [columns, tops, king_at_hand]).relu_()
        inputs = torch.cat([each.view(-1, COLUMNS, COLUMN_SUMMARY).sum(1), roots(table)], 1)
        hidden = self.whole_table[0](inputs * self.table_scales)
        return (hidden if known is None else hidden + self.known.of_table(known)).relu_()

    def _score(
        self,
        cards: Rows,
        columns: Rows,
        known: Known | None,
        overview: Tensor,
        weigh: Weigh,
        *moves: Tensor,
    ) -> Tensor:
        games, actions = moves
        touched = self._locate(cards, columns, games, actions)
        hidden = weigh(self.move, self.move_scales, self._describe(cards, columns, touched))
        hidden += self.setting(overview).index_select(0, games)
        if known is not None:
            hidden += self.known.of_moves(known, touched, actions)
        scores = precisely(self.score[-1], self.score[:-1](hidden)).flatten()
        return scores - RELUCTANCE * (actions > DEAL) if self.retries else scores

    def _locate(self, cards: Rows, columns: Rows, games: Tensor, actions: Tensor) -> Touched:
        facts = self.facts_of_action.index_select(0, actions)
        card, twin, follower, target, deals, goes_home = facts.unbind(1)
        face_up = cards.field(games, card, CARD["face_up"])
        source = (cards.field(games, card, CARD["column"]) + 1) * face_up
        beneath = cards.field(games, card, CARD["beneath"])
        run_top, landing = (columns.field(games, at, COLUMN["top"]) for at in (source, target))
        near = card, twin, follower, beneath, run_top, landing
        return Touched(games, *near, source, target, deals, goes_home)

    def _describe(self, cards: Rows, columns: Rows, moves: Touched) -> Parts:
        games, card, twin, follower, beneath, run_top, landing, source, target, *_ = moves
        touched = [card, beneath, run_top, landing, twin, self.twins.gather(0, beneath), follower]
        touched.append(cards.field(games, beneath, CARD["beneath"]))

        is_bottom = (source > 0) & (beneath == 0)
        empties = is_bottom & (cards.field(games, card, CARD["cards_under"]) == 0)
        fills_space = (target > 0) & (landing == 0)
        kinds = [moves.deals > 0, moves.goes_home > 0, is_bottom & ~empties, empties, fills_space]
        kinds.append(empties & fills_space)
        kinds += [cards.field(games, each, CARD["steps_home"]) == 1 for each in (card, beneath)]
        return [
            cards.lookup(games, torch.stack(touched, 1)),
            columns.lookup(games, torch.stack([source, target], 1)),
            torch.stack(kinds, 1).to(torch.uint8),
        ]


class ForesightNetwork(MoveNetwork):
    """Also follows the run that a move uncovers: where that can go, and which cards it can take."""

    def __init__(self, width: int, retries: bool = False) -> None:
        super().__init__(width, retries)
        self.parents, self.offspring = _constant(_pairs(PARENTS)), _constant(_pairs(CHILDREN))
        self.followers = _constant(_FOLLOWERS)
        further = FURTHER_CARDS * _scales_of(LAYOUT[0]) + FURTHER_FACTS * [FLAG_SCALE / 2]
        self.move_scales = torch.cat([self.move_scales, torch.tensor(further)])
        self.move = nn.Linear(len(self.move_scales), width, bias=False)
        self.score[1] = layers(width, width // 2, width // 2)

    def _describe(self, cards: Rows, columns: Rows, moves: Touched) -> Parts:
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
            cards.lookup(games, torch.cat(further, 1)),
            # A masked move, or one that pads a batch, may count below zero.
            torch.stack([fact.long() for fact in facts], 1).clamp(min=0).to(torch.uint8),
        ]


def run_feet(cards: Rows) -> Tensor:
    """For each game and card, the deepest card of the run that it lies in."""
    in_run, beneath = (cards.table[:, :, CARD[name]].long() for name in ("in_run", "beneath"))
    feet = torch.where(in_run > 0, beneath, torch.arange(CARDS + 1, device=beneath.device))
    for _ in range(KING.bit_length()):  # each turn doubles the reach
        feet = feet.gather(1, feet)
    return feet


def _pairs(kin: Array) -> list[list[int]]:
    """Each card's set of two cards or none, with cards counted from 1 and 0 for none."""
    pairs = ([card + 1 for card in range(CARDS) if cards >> card & 1] for cards in kin.tolist())
    return [[0, 0], *(pair or [0, 0] for pair in pairs)]


def _padded(moves: Tensor) -> Tensor:
    """In half precision, the CPU's library compiles a kernel for each new size of matrix."""
    if not torch.is_autocast_enabled(moves.device.type):
        return moves
    return nn.functional.pad(moves, (0, -len(moves) % 256))


def _facts_of(action: int) -> list[int]:
    if action >= DEAL:  # these touch no card, and are scored from the table's summary
        return [0, 0, 0, 0, int(action == DEAL), 0]
    card, goes_home = action // TARGETS + 1, action % TARGETS == FOUNDATION
    target = (action % TARGETS + 1) % (COLUMNS + 1)
    return [card, _TWINS[card], _FOLLOWERS[card], target, 0, int(goes_home)]
