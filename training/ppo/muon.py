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

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Torch's own step for Muon is in bfloat16, which most processors have to emulate."""
        rate, (group,) = self.param_groups[0]["lr"], self._muon.param_groups
        for matrix in (each for each in group["params"] if each.grad is not None):
            mean = self._muon.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
            mean.lerp_(matrix.grad, 1 - group["momentum"])
            update = _orthogonalised(matrix.grad.lerp(mean, group["momentum"]), group)
            size = 0.2 * max(matrix.shape) ** 0.5  # about that of Adam's updates
            matrix.mul_(1 - rate * group["weight_decay"]).sub_(update, alpha=rate * size)
        super().step()

    def zero_grad(self, set_to_none: bool = True) -> None:
        self._muon.zero_grad(set_to_none)
        super().zero_grad(set_to_none)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"muon": self._muon.state_dict()}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._muon.load_state_dict(state_dict["muon"])
        super().load_state_dict(state_dict)


def _orthogonalised(update: Tensor, group: dict[str, Any]) -> Tensor:
    """By Newton-Schulz iteration."""
    if len(update) > update.shape[1]:
        return _orthogonalised(update.T, group).T
    a, b, c = group["ns_coefficients"]
    update = update / update.norm().clamp(min=group["eps"])
    for _ in range(group["ns_steps"]):
        gram = update @ update.T
        update = update.addmm(gram.addmm(gram, gram, beta=b, alpha=c), update, beta=a)
    return update


def _is_matrix(weights: Tensor) -> bool:
    return weights.ndim == 2 and len(weights) > 1
