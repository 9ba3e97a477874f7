"""A policy as an ONNX file, which plays without torch."""

import copy
import inspect
import json
import logging
import os
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from easthaven_agents.internal import (
    CHECKSUM,
    UNSEALED,
    PolicyOptions,
    is_sb3_model,
    options_of_model,
    seal,
)
from easthaven_env.internal import InputError, layout_of, write_atomically
from easthaven_env.kernels import ACTIONS
from easthaven_training.ppo.network import NEVER, MoveNetwork


class _Actor(nn.Module):
    """The logits of a Stable-Baselines3 policy."""

    def __init__(self, policy: Any) -> None:
        super().__init__()
        left_out = {id(getattr(policy, "action_dist", None)): None}  # its tensors cannot be copied
        self.policy = copy.deepcopy(policy, left_out)

    def forward(self, observations: Tensor) -> Tensor:
        policy = self.policy
        if hasattr(policy, "q_net"):
            return policy.q_net(observations)
        if hasattr(policy, "quantile_net"):
            return policy.quantile_net(observations).mean(dim=1)
        features = policy.extract_features(observations)
        features = features if policy.share_features_extractor else features[0]
        return policy.action_net(policy.mlp_extractor.forward_actor(features))


class _Logits(nn.Module):
    """Any module, behind the inputs and the output that a policy's file has."""

    def __init__(self, module: nn.Module, observations: Tensor, masks: Tensor) -> None:
        super().__init__()
        self.module = module.cpu().eval()
        self.takes_masks = len(inspect.signature(module.forward).parameters) > 1
        for self.dtype in (torch.uint8, torch.float32):
            try:
                with torch.no_grad():
                    shape = tuple(self._logits(observations, masks).shape)
                break
            except (RuntimeError, TypeError, ValueError, IndexError, AttributeError) as error:
                failure = error
        else:
            raise InputError(
                f"the module cannot be called on observations of {observations.shape[1]} bytes and "
                f"their masks; say which `observation` it reads ({failure})"
            ) from failure
        if shape != masks.shape:
            raise InputError(f"the module gave logits shaped {shape}, not {tuple(masks.shape)}")

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        logits = self._logits(observation, action_mask).float()
        return logits if isinstance(self.module, MoveNetwork) else logits.where(action_mask, NEVER)

    def _logits(self, observations: Tensor, masks: Tensor) -> Tensor:
        result = self.module(observations.to(self.dtype), *[masks][: self.takes_masks])
        return result[0] if isinstance(result, tuple | list) else result


def export_policy(
    model: Any, path: str | os.PathLike[str], *, card: dict[str, Any] | None = None, **options: Any
) -> None:
    """Write a policy as an ONNX file, for `PolicyAgent` and `easthaven compare`.

    Args:
        model: a Stable-Baselines3 model, or a torch module. The module takes `(observations,
            masks)` or observations alone, and gives logits or a tuple that starts with them.
        card: notes on the model, kept as JSON in the file's metadata.
        options: `observation`, `avoid_repeats`, `auto_foundation` and `rules`, as in training. By
            default they are those of the model's environment, or of a plain `Easthaven-v0`.
    """
    if hasattr(model, "initial_state") or hasattr(getattr(model, "policy", None), "lstm_actor"):
        raise InputError("an ONNX policy has no memory; give the model itself to evaluate")
    module: nn.Module
    if is_sb3_model(model):
        known, scorer = options_of_model(model, options), getattr(model.policy, "scorer", None)
        module = copy.deepcopy(scorer) if isinstance(scorer, MoveNetwork) else _Actor(model.policy)
    elif isinstance(model, nn.Module):
        module = copy.deepcopy(model)
        known = {"observation": "rich"} if isinstance(model, MoveNetwork) else {}
    else:
        raise TypeError(
            f"export_policy takes a torch module or a Stable-Baselines3 model, not {model!r:.60}"
        )
    settled = PolicyOptions(**(known | options))
    observations = torch.zeros((2, layout_of(settled.observation).size), dtype=torch.uint8)
    masks = torch.ones((2, ACTIONS), dtype=torch.bool)
    network = _Logits(module, observations, masks).eval()
    batch = {0: torch.export.Dim.DYNAMIC}
    for chatty in ("torch.onnx", "onnx_ir"):  # about torchvision, and about their own defaults
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about torch's own insides
        program = torch.onnx.export(
            network,
            (observations, masks),
            input_names=["observation", "action_mask"],
            output_names=["logits"],
            dynamic_shapes=(batch, batch),
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    graph = proto.graph
    for part in (graph, *graph.node, *graph.value_info, *graph.initializer, *graph.input):
        del part.metadata_props[:]  # stack traces, with this machine's paths
    metadata = settled.as_metadata() | {"card": json.dumps(card or {}), CHECKSUM: UNSEALED}
    for key, value in metadata.items():
        proto.metadata_props.add(key=key, value=value)
    write_atomically(Path(path), seal(proto.SerializeToString()))
