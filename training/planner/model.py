"""The planner's value network in torch, for training. On a CPU, its wide layer is compiled."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from easthaven_agents.engine.facts import FACTS, FAMILIES, MOST_FACTS, SPACES
from easthaven_agents.engine.features import SURVEY, list_facts
from easthaven_agents.engine.network import HEAD_WIDTH, HEADS, QUESTIONS, ROW_SCALE, WIDTH
from easthaven_agents.engine.vectors import add_rows
from easthaven_env.kernels import Array, Record, compiled

CHUNK = 512  # positions, whose gradients fit in a core's own cache
ROOM = np.dtype(
    [
        ("total", np.float32, WIDTH),
        ("ends", np.int32, FACTS),  # by fact: where its holders end
        ("holders", np.int16, CHUNK * MOST_FACTS),  # the positions that have each fact, in turn
    ]
)


@compiled
def _list_all_facts(positions: Array, surveys: Array, facts: Array) -> None:
    """Fill zeroed rows of facts. The first 0 of a row ends it."""
    for index in range(len(positions)):
        list_facts(positions[index], surveys[0], facts[index])


@compiled
def _count(facts: Array) -> int:
    count = 0
    for place in range(len(facts)):
        count += facts[place] != 0
    return count


@compiled
def _sum_rows(rows: Array, facts: Array, sums: Array, room: Record) -> None:
    for index in range(len(facts)):
        add_rows(rows, facts[index], _count(facts[index]), room.total)
        for unit in range(WIDTH):
            sums[index, unit] = room.total[unit]


@compiled
def _sort_by_fact(facts: Array, room: Record) -> None:
    room.ends[:] = 0
    for index in range(len(facts)):
        for place in range(_count(facts[index])):
            room.ends[np.uint16(facts[index, place])] += 1
    start = 0
    for fact in range(FACTS):
        room.ends[fact], start = start, start + room.ends[fact]
    for index in range(len(facts)):
        for place in range(_count(facts[index])):
            row = np.uint16(facts[index, place])
            room.holders[np.uint32(room.ends[row])] = index
            room.ends[row] += 1


@compiled
def _add_to_rows(rows: Array, facts: Array, gradients: Array, room: Record) -> None:
    """Each row is written once for a chunk, and not once for each position that has its fact."""
    for first in range(0, len(facts), CHUNK):
        _sort_by_fact(facts[first : first + CHUNK], room)
        for fact in range(1, len(rows)):
            start, end = room.ends[fact - 1], room.ends[fact]
            if start < end:
                add_rows(gradients[first:], room.holders[start:], end - start, room.total)
                for unit in range(WIDTH):
                    rows[fact, unit] += room.total[unit]


class _SumOfRows(torch.autograd.Function):
    """An EmbeddingBag, whose own backward pass sorts its indices and takes most of a step."""

    @staticmethod
    def forward(context: Any, rows: Tensor, facts: Array) -> Tensor:
        context.facts, context.shape = facts, rows.shape
        sums = torch.empty(len(facts), WIDTH)
        _sum_rows(rows.detach().numpy(), facts, sums.numpy(), np.empty(1, ROOM)[0])
        return sums

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        rows = torch.zeros(context.shape)
        slopes = gradients[0].contiguous().numpy()
        _add_to_rows(rows.numpy(), context.facts, slopes, np.empty(1, ROOM)[0])
        return rows, None


def _sum_of_rows(rows: Tensor, facts: Tensor) -> Tensor:
    if rows.is_cpu:
        return _SumOfRows.apply(rows, facts.contiguous().numpy())
    return _as_product(rows, facts)


def _as_product(rows: Tensor, facts: Tensor) -> Tensor:
    """The same sums as one dense product, which suits a GPU."""
    counts = rows.new_zeros(len(facts), len(rows))
    counts.scatter_add_(1, facts.long(), (facts != 0).to(rows.dtype))
    return counts @ rows


def _traits() -> Array:
    """For each fact, a number for its value on each axis of its family."""
    traits = np.zeros((FACTS, max(family.ndim for family in FAMILIES)), np.int16)
    for family in FAMILIES:
        for axis, values in enumerate(np.indices(family.shape)):
            traits[family, axis] = traits.max() + 1 + values
    return traits


TRAITS = _traits()
ROW_RATE = 0.1  # some 250 rows add up, so each must learn more slowly than other weights


@cache
def _traits_on(device: torch.device) -> Tensor:
    return torch.tensor(TRAITS, device=device)


def facts_of(positions: Array) -> Tensor:
    facts = np.zeros((len(positions), MOST_FACTS), np.int16)
    _list_all_facts(np.ascontiguousarray(positions), np.zeros(1, SURVEY), facts)
    return torch.from_numpy(facts)


class ValueModel(nn.Module):
    """Rare facts and heads learn from their like, through shared parts that export adds up.

    A fact's row is its own part plus one for each of its traits. A head's weights are its own part
    plus one for its round and one for all heads. The wide layer is centred on the average
    position: otherwise all its rows drift together, and most of its units die.
    """

    frequencies: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.by_fact = nn.Parameter(torch.zeros(FACTS, WIDTH))
        self.by_trait = nn.Parameter(torch.randn(int(TRAITS.max()) + 1, WIDTH) * 0.1)
        self.offsets = nn.Parameter(torch.zeros(WIDTH))
        self.register_buffer("frequencies", torch.zeros(FACTS))
        self.shared = nn.Parameter(torch.randn(HEAD_WIDTH, WIDTH) / WIDTH**0.5)
        self.by_round = nn.Parameter(torch.zeros(HEADS // QUESTIONS, HEAD_WIDTH, WIDTH))
        self.by_head = nn.Parameter(torch.zeros(HEADS, HEAD_WIDTH, WIDTH))
        self.biases = nn.Parameter(torch.zeros(HEADS, HEAD_WIDTH))
        signs = (-1.0) ** torch.arange(HEAD_WIDTH)
        self.outputs = nn.Parameter(signs.repeat(HEADS, 1) / HEAD_WIDTH**0.5)

    def rows(self) -> Tensor:
        return _sum_of_rows(self.by_trait, _traits_on(self.by_trait.device)) + self.by_fact

    def thresholds(self, rows: Tensor) -> Tensor:
        return self.offsets - ROW_RATE * (self.frequencies @ rows)

    def weights(self) -> Tensor:
        return self.shared + self.by_round.repeat_interleave(QUESTIONS, 0) + self.by_head

    def forward(self, facts: Tensor, heads: Tensor) -> Tensor:
        rows, order = self.rows(), heads.argsort(stable=True)
        sums, heads = _sum_of_rows(rows, facts.index_select(0, order)), heads[order]
        active = torch.add(self.thresholds(rows), sums, alpha=ROW_RATE).relu_()
        by_head = active.split(heads.bincount(minlength=HEADS).tolist())
        units = torch.cat([part @ own.T for part, own in zip(by_head, self.weights(), strict=True)])
        units = units + self.biases.index_select(0, heads)
        units = torch.cat([units[:, :1], units[:, 1:].relu()], dim=1)
        return (units * self.outputs.index_select(0, heads)).sum(dim=1)[order.argsort()]

    @torch.no_grad()
    def centre_on(self, facts: Tensor) -> None:
        """This changes how the model learns, and none of its answers."""
        rows = self.rows()
        before = self.thresholds(rows)
        self.frequencies[1:] = facts.ravel().bincount(minlength=FACTS)[1:] / len(facts)
        self.offsets.add_((before - self.thresholds(rows)) * self._units_in_use())

    def _units_in_use(self) -> Tensor:
        return self.weights().flatten(0, 1).any(dim=0)

    def shared_and_own_parameters(self) -> tuple[list[Tensor], list[Tensor]]:
        shared: list[Tensor] = [
            self.by_trait,
            self.offsets,
            self.shared,
            self.by_round,
            self.biases,
            self.outputs,
        ]
        return shared, [self.by_fact, self.by_head]

    @torch.no_grad()
    def copy_from(self, network: Array) -> None:
        """Take over the planner's form of a network, in which nothing is shared yet."""
        random_traits = self.by_trait.clone()
        for parameter in (*self.parameters(), self.frequencies):
            parameter.zero_()
        self.by_fact.copy_(torch.tensor(network["rows"][0]) / (ROW_SCALE * ROW_RATE))
        self.by_head.copy_(torch.tensor(network["weights"][0]))
        self.by_trait.copy_(random_traits * ~self._units_in_use())  # units that an older file lacks
        self.biases.copy_(torch.tensor(network["biases"][0]))
        self.outputs.copy_(torch.tensor(network["outputs"][0]))

    @torch.no_grad()
    def copy_into(self, network: Array) -> None:
        """Write the planner's form of the network."""
        rows = self.rows()
        rows, thresholds = ROW_RATE * rows, self.thresholds(rows)
        rows[int(SPACES.min()) : int(SPACES.max()) + 1] += thresholds  # exactly one of these holds
        network["rows"][0] = (rows * ROW_SCALE).round().cpu().numpy()
        network["weights"][0] = self.weights().cpu().numpy()
        network["biases"][0] = self.biases.cpu().numpy()
        network["outputs"][0] = self.outputs.cpu().numpy()
