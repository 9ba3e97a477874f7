"""Muon for a network's matrices and Adam for the rest, as the one optimizer that PPO expects."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


class MuonWithAdam(torch.optim.Adam):
    """Muon evens out the directions of each update, and so learns more from the same games."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, **options: Any) -> None:
        weights = list(parameters)
        matrices = [each for each in weights if _is_matrix(each)]
        others = [each for each in weights if not _is_matrix(each)]
        super().__init__(others, lr, **options)
        self._muon = torch.optim.Muon(
            matrices, lr, weight_decay=0.01, momentum=0.9, adjust_lr_fn="match_rms_adamw"
        )

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        self._muon.param_groups[0]["lr"] = self.param_groups[0]["lr"]
        self._muon.step()
        super().step()

    def zero_grad(self, set_to_none: bool = True) -> None:
        self._muon.zero_grad(set_to_none)
        super().zero_grad(set_to_none)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"muon": self._muon.state_dict()}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._muon.load_state_dict(state_dict["muon"])
        super().load_state_dict(state_dict)


def _is_matrix(weights: Tensor) -> bool:
    return weights.ndim == 2 and len(weights) > 1
