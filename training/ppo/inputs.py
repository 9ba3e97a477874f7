"""How the fields of an observation are looked up, and become the inputs of a first layer."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from easthaven_env.kernels import Array, compiled, compiled_floats, int64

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


def _fetched(parts: Parts) -> Tensor:
    fields = [
        nn.functional.embedding(*part).flatten(1) if isinstance(part, Lookup) else part
        for part in parts
    ]
    return torch.cat(fields, 1)


def weigh(layer: nn.Linear, scales: Tensor, parts: Parts) -> Tensor:
    """The layer, on the scaled roots. Scaling its weights is far less work than scaling those."""
    return nn.functional.linear(roots(_fetched(parts)), layer.weight * scales, layer.bias)


def weigh_exported(layer: nn.Linear, scales: Tensor, parts: Parts, int8: bool = False) -> Tensor:
    """The same without a bias, for onnxruntime. Its sqrt is slow, so it looks up a game's roots."""
    known = torch.tensor(_INT8_ROOTS if int8 else _ROOTS)

    def roots_of(fields: Tensor) -> Tensor:
        return known.gather(0, fields.flatten().int()).view_as(fields)  # half the bytes of `long`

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
    """The same on the CPU, where the roots take one pass and not four. It cannot be exported."""
    fields = _fetched(parts)
    inputs = torch.empty(fields.shape)
    _write_roots(fields.numpy().ravel(), _ROOTS, inputs.numpy().ravel())
    return nn.functional.linear(inputs, layer.weight * scales, layer.bias)


def weigh_sparse(layer: nn.Linear, scales: Tensor, parts: Parts) -> Tensor:
    """The same without a bias. It skips the inputs of 0, which for a move are three in four."""
    fields = _fetched(parts).numpy()
    room = np.count_nonzero(fields) + 1
    columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
    starts = np.empty(len(fields) + 1, np.int32)
    wanted = np.flatnonzero(scales.numpy()).astype(np.uint32)
    count = _list_roots(fields, wanted, _ROOTS, columns, values, starts)
    weights = (layer.weight * scales).T.contiguous()
    return _SparseProduct.apply(weights, columns[:count], values[:count], starts)


class _SparseProduct(torch.autograd.Function):
    """An EmbeddingBag, whose own backward pass is slower than a dense product."""

    @staticmethod
    def forward(context: Any, weights: Tensor, *inputs: Array) -> Tensor:
        context.inputs, context.shape = inputs, weights.shape
        columns, values, starts = map(torch.from_numpy, inputs)
        return nn.functional.embedding_bag(
            columns, weights.detach(), starts[:-1], mode="sum", per_sample_weights=values
        )

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None, None]:
        columns, values, starts = context.inputs
        weights = torch.zeros(context.shape)
        _add_gradients(columns, values, starts, gradients[0].contiguous().numpy(), weights.numpy())
        return weights, None, None, None


# Their indices are unsigned, since those need no check of their sign.


@compiled
def _write_roots(fields: Array, roots: Array, values: Array) -> None:
    for at in range(len(fields)):
        values[at] = roots[fields[at]]


@compiled
def _list_roots(
    fields: Array, wanted: Array, roots: Array, columns: Array, values: Array, starts: Array
) -> int:
    """Write each line's wanted fields that are not 0, and where it starts. Returns their number."""
    count = np.uint64(0)
    for line in range(len(fields)):
        starts[line] = count
        for column in wanted:
            byte = fields[line, column]
            columns[count], values[count] = column, roots[byte]
            count += np.uint64(byte != 0)  # a branch would be mispredicted
    starts[-1] = count
    return int64(count)


@compiled_floats
def _add_gradients(
    columns: Array, values: Array, starts: Array, gradients: Array, weights: Array
) -> None:
    for line in range(len(gradients)):
        gradient = gradients[line]
        for at in range(np.uint32(starts[line]), np.uint32(starts[line + 1])):
            row, value = weights[np.uint32(columns[at])], values[at]
            for unit in range(len(gradient)):
                row[unit] += value * gradient[unit]
