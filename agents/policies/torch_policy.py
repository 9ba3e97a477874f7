"""A torch module as a policy function."""

import sys
from typing import Any

from easthaven_env.kernels import Array


def is_torch_module(candidate: object) -> bool:
    torch = sys.modules.get("torch")  # never import it to find out
    return torch is not None and isinstance(candidate, torch.nn.Module)


class ModulePolicy:
    """Calls it with tensors on its own device, in evaluation mode and without gradients."""

    def __init__(self, module: Any) -> None:
        self._module = module
        for name in "initial_state", "reset":
            if hasattr(module, name):
                setattr(self, name, getattr(module, name))

    def __call__(self, *arrays: Array) -> Any:
        import torch

        module = self._module
        device = next(module.parameters(), torch.empty(0)).device
        modes = [(part, part.training) for part in module.modules()]
        module.eval()
        try:
            with torch.no_grad():
                try:
                    return module(*(torch.as_tensor(each, device=device) for each in arrays))
                except (TypeError, AttributeError):  # written for arrays, as any function gets
                    return module(*arrays)
        finally:
            for part, training in modes:
                part.training = training
