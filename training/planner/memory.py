"""The samples that the planner's network learns from."""

from typing import NamedTuple

import torch
from torch import Tensor

from easthaven_agents.planner import MOST_FACTS
from easthaven_env.internal import InputError
from easthaven_env.kernels import Array
from easthaven_training.planner.model import facts_of


class Batch(NamedTuple):
    facts: Tensor
    heads: Tensor
    targets: Tensor
    follows: Tensor  # whether a sample is a rival of the one before it, in the same decision


class ReplayMemory:
    """The newest samples, on the device that learns from them."""

    def __init__(self, size: int, device: torch.device) -> None:
        try:
            self._kept = Batch(
                torch.empty((size, MOST_FACTS), dtype=torch.int16, device=device),
                torch.empty(size, dtype=torch.int64, device=device),
                torch.empty(size, device=device),
                torch.empty(size, dtype=torch.bool, device=device),
            )
        except RuntimeError:
            raise InputError(f"{size:,} samples do not fit in memory; lower --memory") from None
        self._size, self._device, self._added, self._first_unseen = size, device, 0, 0

    def add(self, samples: Array) -> Tensor:
        """Returns their facts."""
        samples = samples[-self._size :]
        facts = facts_of(samples["position"]).to(self._device)
        labels = [torch.tensor(samples[name].copy()) for name in ("head", "target", "follows")]
        places = self._places(self._added, len(samples))
        for kept, new in zip(self._kept, [facts, *labels], strict=True):
            kept.index_copy_(0, places, new.to(kept))
        self._added += len(samples)
        return facts

    def draw(self, count: int) -> Batch:
        """Samples in the order of play, so that rivals stay together.

        Each is drawn once before any is drawn again. Random draws alone would waste a third.
        """
        # Early on, the older half was played by a far weaker network.
        oldest = max(self._added - self._size, self._added // 2)
        count = min(count, self._added - oldest)
        first = max(self._first_unseen, oldest)
        if first + count <= self._added:
            self._first_unseen = first + count
        else:
            first = int(torch.randint(oldest, self._added - count + 1, ()))
        places = self._places(first, count)
        return Batch(*(kept.index_select(0, places) for kept in self._kept))

    def _places(self, first: int, count: int) -> Tensor:
        return torch.arange(first, first + count, device=self._device) % self._size
