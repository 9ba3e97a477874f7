"""A MaskablePPO model as an ONNX file, which plays without torch."""

import copy
import json
import logging
import os
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from easthaven_agents.internal import CHECKSUM, UNSEALED, PolicyOptions, options_of_model, seal
from easthaven_env.internal import layout_of, write_atomically
from easthaven_env.kernels import ACTIONS
from easthaven_training.ppo.policy import NEVER, MoveScoringPolicy


class _Logits(nn.Module):
    def __init__(self, policy: Any) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        policy = self.policy
        if isinstance(policy, MoveScoringPolicy):
            return policy.logits(observation, action_mask)
        features = policy.extract_features(observation)
        features = features if policy.share_features_extractor else features[0]
        logits = policy.action_net(policy.mlp_extractor.forward_actor(features))
        return logits.where(action_mask, NEVER)


def export_policy(
    model: Any, path: str | os.PathLike[str], *, card: dict[str, Any] | None = None, **options: Any
) -> None:
    """Write a MaskablePPO model for `PolicyAgent` and `easthaven compare`.

    Args:
        card: notes on the model, kept as JSON in the file's metadata.
        options: as for `PolicyAgent`. By default, those of the model's environment.
    """
    settled = PolicyOptions(**options_of_model(model, options))
    left_out = {id(model.policy.action_dist): None}  # it holds tensors that cannot be copied
    network = _Logits(copy.deepcopy(model.policy, left_out)).cpu().eval()
    observations = torch.zeros((2, layout_of(settled.observation).size), dtype=torch.uint8)
    masks = torch.ones((2, ACTIONS), dtype=torch.bool)
    batch = {0: torch.export.Dim("batch")}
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
