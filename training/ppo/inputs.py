"""How the fields of an observation are looked up, and become the inputs of a first layer."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from easthaven_env.kernels import Array, compiled, int64

_ROOTS = (np.arange(256) / np.sqrt(np.arange(256) + 0.01)).astype(np.float32)  # of each byte
# Roots in seven bits, since AVX2 cannot add larger products. At this scale, the common ones are
# all close to whole numbers.
_INT8_SCALE = 17.05
_INT8_ROOTS = (_ROOTS * _INT8_SCALE).round().clip(max=127).astype(np.uint8)


def roots(fields: Tensor) -> Tensor:
    """Roots, because 0 against 1 matters more than 8 against 9."""
    if torch.is_autocast_enabled(fields.device.type):
        return fields.to(torch.get_autocast_dtype(fields.device.type)).sqrt_()  # within rounding
    values = fields.float()
    return (values + 0.01).rsqrt_().mul_(values)  # faster than torch's sqrt


class Lookup(NamedTuple):
    """Rows that have not been fetched yet."""

    places: Tensor
    rows: Tensor


class Rows:
    """The cards or the columns of many games, to be looked up by game and number."""

    def __init__(self, table: Tensor) -> None:
        self.table = nn.functional.pad(table, (0, 0, 1, 0))
        self._stride, self._rows = self.table.shape[1], self.table.flatten(0, 1)

    def __call__(self, games: Tensor, numbers: Tensor) -> Tensor:
        """`numbers` is shaped (len(games), n). They count from 1, and 0 gives a blank row."""
        return nn.functional.embedding(*self.lookup(games, numbers))

    def lookup(self, games: Tensor, numbers: Tensor) -> Lookup:
        return Lookup(games[:, None] * self._stride + numbers, self._rows)

    def field(self, games: Tensor, numbers: Tensor, field: int) -> Tensor:
        """One field, for one number in each game."""
        places = (games * self._stride + numbers) * self._rows.shape[1] + field
        return self._rows.flatten().gather(0, places).long()


Parts = list[Tensor | Lookup]  # of bytes, which side by side make a layer's inputs
Weigh = Callable[[Any, Tensor, Parts], Tensor]


def weigh(layer: nn.Linear, scales: Tensor, parts: Parts) -> Tensor:
    """The layer, on the scaled roots. Scaling its weights is far less work than scaling those."""
    fields = [
        nn.functional.embedding(*part).flatten(1) if isinstance(part, Lookup) else part
        for part in parts
    ]
    return nn.functional.linear(roots(torch.cat(fields, 1)), layer.weight * scales, layer.bias)


def weigh_exported(layer: nn.Linear, scales: Tensor, parts: Parts, int8: bool = False) -> Tensor:
    """The same without a bias, for onnxruntime. Its sqrt is slow, so it looks up a game's roots."""
    known = torch.tensor(_INT8_ROOTS if int8 else _ROOTS)

    def roots_of(fields: Tensor) -> Tensor:
        return known.gather(0, fields.flatten().long()).view_as(fields)

    columns = [
        nn.functional.embedding(part.places, roots_of(part.rows)).flatten(1)
        if isinstance(part, Lookup)
        else roots_of(part)
        for part in parts
    ]
    inputs, weights = torch.cat(columns, 1), (layer.weight * scales).T
    if not int8:
        return inputs @ weights
    steps = (weights.abs().amax(0) / 127).clamp(min=1e-12)
    return (inputs.int() @ (weights / steps).round().char().int()).float() * (steps / _INT8_SCALE)


def weigh_compiled(layer: nn.Linear, scales: Tensor, parts: Parts) -> Tensor:
    """The same on the CPU, where one pass fetches the inputs. It cannot be exported.

    Fields of scale 0 are left out. So are inputs of 0, which are seven in ten, unless a gradient
    is needed: torch's is slow for sparse inputs.
    """
    lookups = [
        part if isinstance(part, Lookup) else Lookup(torch.arange(len(part))[:, None], part)
        for part in parts
    ]
    places, rows = zip(
        *([each.contiguous().numpy() for each in one] for one in lookups), strict=True
    )
    lines, is_sparse = len(places[0]), not torch.is_grad_enabled()
    least = np.where(scales.numpy() > 0, int(is_sparse), len(_ROOTS))
    values = np.empty(lines * len(scales), np.float32)
    columns, starts = (np.empty(size * is_sparse, np.int32) for size in (len(values), lines))
    count = _write_roots(places, rows, least, _ROOTS, values, columns, starts)

    inputs, weights = torch.from_numpy(values[:count]), layer.weight * scales
    if not is_sparse:
        weights = weights[:, scales > 0]
        return nn.functional.linear(inputs.view(lines, weights.shape[1]), weights, layer.bias)
    bags = torch.from_numpy(columns[:count]), weights.T.contiguous(), torch.from_numpy(starts)
    sums = nn.functional.embedding_bag(*bags, mode="sum", per_sample_weights=inputs)
    return sums if layer.bias is None else sums.add_(layer.bias)


@compiled
def _write_roots(
    places: tuple[Array, ...],
    rows: tuple[Array, ...],
    least: Array,
    roots: Array,
    values: Array,
    columns: Array,
    starts: Array,
) -> int:
    """Of the bytes that reach their column's `least`. Given room, it also says where they stood."""
    count, is_sparse = np.uint64(0), len(starts) > 0  # unsigned indices need no check of their sign
    for line in range(len(places[0])):
        column = np.uint64(0)
        if is_sparse:
            starts[line] = count
        for part in range(len(places)):
            table = rows[part]
            for place in places[part][line]:
                if not 0 <= place < len(table):
                    raise IndexError("an observation names a card or a column that does not exist")
                for field in range(table.shape[1]):
                    byte = table[place, field]
                    values[count] = roots[byte]
                    if is_sparse:
                        columns[count] = column
                    count += np.uint64(byte >= least[column])  # a branch would be mispredicted
                    column += np.uint64(1)
    return int64(count)
