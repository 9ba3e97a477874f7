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
from torch.overrides import TorchFunctionMode

from easthaven_agents import PolicyAgent
from easthaven_agents.policies import is_sb3_model, options_shown, seal
from easthaven_env import InputError
from easthaven_env.files import write_atomically
from easthaven_training.ppo.network import NEVER, MoveNetwork


def export_policy(
    model: Any, path: str | os.PathLike[str], *, card: dict[str, Any] | None = None, **options: Any
) -> None:
    """Write a policy as an ONNX file, for `PolicyAgent` and `easthaven compare`.

    Args:
        model: a Stable-Baselines3 model, or a torch module. The module takes `(observations,
            masks)` or observations alone, and gives logits or a tuple that starts with them.
            One with `initial_state()` takes and gives states too, as for `PolicyAgent`.
        card: notes on the model, kept as JSON in the file's metadata.
        options: those that built the environment. By default they are those of the model's
            environment, or of a plain `Easthaven-v0`.
    """
    Exporter(model, **options).write(Path(path), card or {})


class Exporter:
    """Traces a model once, which takes seconds, and then writes it with its weights of the time."""

    def __init__(self, model: Any, **options: Any) -> None:
        self._module: nn.Module
        if is_sb3_model(model):
            scorer = getattr(model.policy, "scorer", None)
            self._module = scorer if isinstance(scorer, MoveNetwork) else _Actor(model.policy)
        elif isinstance(model, nn.Module):
            self._module = model
            if isinstance(model, MoveNetwork):
                env_id = "EasthavenRetry-v0" if model.retries else "Easthaven-v0"
                options = {"observation": "rich", "env_id": env_id} | options
        else:
            raise TypeError(
                f"export_policy takes a torch module or a Stable-Baselines3 model, "
                f"not {model!r:.60}"
            )
        agent = PolicyAgent(model, **options_shown(options))
        if agent.is_recurrent and not hasattr(self._module, "initial_state"):
            raise InputError(
                "a model's LSTM memory or frame stack cannot be exported; evaluate the model itself"
            )
        self._metadata = agent.options.as_metadata(agent.is_recurrent)
        size, actions = agent.options.sizes
        inputs = [torch.zeros((2, size)).byte(), torch.ones((2, actions)).bool()]
        if agent.is_recurrent:
            state = torch.as_tensor(self._module.initial_state()).detach().cpu().float()  # type: ignore[operator]
            self._metadata["initial_state"] = json.dumps(state.tolist())
            inputs.append(torch.stack([state, state]))
        for chatty in ("torch.onnx", "onnx_ir"):  # about torchvision, and about their own defaults
            logging.getLogger(chatty).setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"):  # about torch's own insides
            self._program: Any = torch.onnx.export(
                _Logits(self._module, *inputs),
                tuple(inputs),
                input_names=["observation", "action_mask", "state"][: len(inputs)],
                output_names=["logits", "next_state"][: len(inputs) - 1],
                dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}] * len(inputs),
                optimize=False,  # it would fold the weights; onnxruntime optimises as it loads
                verbose=False,
            )

    def write(self, path: Path, card: dict[str, Any]) -> None:
        weights = self._module.state_dict(prefix="module.")
        used = weights.keys() & self._program.model.graph.initializers.keys()
        self._program.apply_weights({name: weights[name].cpu() for name in used})
        proto = self._program.model_proto
        graph = proto.graph
        for part in (graph, *graph.node, *graph.value_info, *graph.initializer, *graph.input):
            del part.metadata_props[:]  # stack traces, with this machine's paths
        write_atomically(path, seal(proto, self._metadata | {"card": json.dumps(card)}))


class _Actor(nn.Module):
    """The logits of a Stable-Baselines3 policy."""

    def __init__(self, policy: Any) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, observations: Tensor) -> Tensor:
        policy = self.policy
        if hasattr(policy, "q_net"):
            return policy.q_net(observations)
        if hasattr(policy, "quantile_net"):
            return policy.quantile_net(observations).mean(dim=1)
        features = policy.extract_features(observations)
        features = features if policy.share_features_extractor else features[0]
        return policy.action_net(policy.mlp_extractor.forward_actor(features))


class _CopyWithoutGraphs(TorchFunctionMode):
    """Torch refuses to copy a tensor that a module has kept from its last pass."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **(kwargs or {}))


class _Logits(nn.Module):
    """A copy of any module, behind the inputs and the output that a policy's file has."""

    def __init__(
        self, module: nn.Module, observations: Tensor, masks: Tensor, *state: Tensor
    ) -> None:
        super().__init__()
        with _CopyWithoutGraphs():
            self.module = copy.deepcopy(module)
        self.cpu().eval()
        self.takes_masks = len(inspect.signature(module.forward).parameters) > 1
        for self.dtype in (torch.uint8, torch.float32):
            try:
                with torch.no_grad():
                    shape = tuple(self._results(observations, masks, *state)[0].shape)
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

    def forward(self, observation: Tensor, action_mask: Tensor, state: Tensor | None = None) -> Any:
        results = self._results(observation, action_mask, *[] if state is None else [state])
        logits = results[0].float()
        logits = (
            logits if isinstance(self.module, MoveNetwork) else logits.where(action_mask, NEVER)
        )
        return logits if state is None else (logits, results[1].float())

    def _results(self, observations: Tensor, masks: Tensor, *state: Tensor) -> Any:
        result = self.module(observations.to(self.dtype), *[masks][: self.takes_masks], *state)
        return result if isinstance(result, tuple | list) else [result]
