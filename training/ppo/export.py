"""A policy as an ONNX file, which plays without torch."""

import copy
import inspect
import io
import json
import logging
import os
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from easthaven_agents import PolicyAgent
from easthaven_agents.policies import is_sb3_model, options_shown, seal
from easthaven_env import InputError
from easthaven_env.checks import true_or_false
from easthaven_env.files import write_atomically
from easthaven_training.ppo.inputs import weigh_exported
from easthaven_training.ppo.network import NEVER, MoveNetwork


def export_policy(
    model: Any,
    path: str | os.PathLike[str],
    *,
    card: dict[str, Any] | None = None,
    int8: bool = False,
    **options: Any,
) -> None:
    """Write a policy as an ONNX file, for `PolicyAgent` and `easthaven compare`.

    Args:
        model: a Stable-Baselines3 model, or a torch module. The module takes `(observations,
            masks)` or observations alone, and gives logits or a tuple that starts with them.
            One with `initial_state()` takes and gives states too, as for `PolicyAgent`.
        card: notes on the model, kept as JSON in the file's metadata.
        int8: for our own networks, play with the largest layer rounded to bytes. That is faster,
            and changes about one choice in a hundred.
        options: those that built the environment. By default they are those of the model's
            environment, or of a plain `Easthaven-v0`.
    """
    Exporter(model, true_or_false(int8, "int8"), **options).write(Path(path), card or {})


class Exporter:
    """Traces a model once, and then writes it with its weights of the time."""

    def __init__(self, model: Any, int8: bool = False, **options: Any) -> None:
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
        logits = _Logits(self._module, *inputs)
        if isinstance(logits.module, MoveNetwork):
            logits.module.weigh_moves = partial(weigh_exported, int8=int8)
        elif int8:
            raise InputError("int8 is for a MoveNetwork or a MoveScoringPolicy alone")
        with warnings.catch_warnings(action="ignore"):  # about torch's own insides
            self._traced = _trace(logits, *inputs)
        if int8:
            _multiply_bytes(self._traced.graph)

    def write(self, path: Path, card: dict[str, Any]) -> None:
        model, weights = copy.deepcopy(self._traced), self._module.state_dict(prefix="module.")
        for stored in model.graph.initializer:
            if stored.name in weights:
                values = weights[stored.name].cpu().contiguous().flatten()
                stored.raw_data = values.view(torch.uint8).numpy().tobytes()
        write_atomically(path, seal(model, self._metadata | {"card": json.dumps(card)}))


def _trace(logits: "_Logits", *inputs: Tensor) -> onnx.ModelProto:
    """Its weights are left as they are, under their names. onnxruntime optimises as it loads."""
    names: dict[str, Any] = {
        "input_names": ["observation", "action_mask", "state"][: len(inputs)],
        "output_names": ["logits", "next_state"][: len(inputs) - 1],
    }
    # The older exporter takes a twentieth of the time. But it would not notice where a stranger's
    # module branches on its data, it fixes the batch in `unflatten`, and a later torch may drop it.
    if (
        type(logits.module).__module__.startswith("easthaven_training.")
        and torch.__version__ < "2.14"
    ):
        for number, weights in enumerate(logits.parameters()):
            weights.data.fill_(number)  # it would store equal ones only once
        axes = {name: {0: "batch"} for each in names.values() for name in each}
        options = names | {"dynamic_axes": axes, "do_constant_folding": False}
        torch.onnx.export(logits, inputs, file := io.BytesIO(), dynamo=False, **options)  # type: ignore[arg-type]
        return onnx.load_from_string(file.getvalue())
    for chatty in ("torch.onnx", "onnx_ir"):  # about torchvision, and about their own defaults
        logging.getLogger(chatty).setLevel(logging.ERROR)
    shapes = [{0: torch.export.Dim.DYNAMIC}] * len(inputs)
    program: Any = torch.onnx.export(
        logits, inputs, dynamic_shapes=shapes, optimize=False, verbose=False, **names
    )
    graph = (model := program.model_proto).graph
    for part in (graph, *graph.node, *graph.value_info, *graph.initializer, *graph.input):
        del part.metadata_props[:]  # stack traces, with this machine's paths
    return model


def _multiply_bytes(graph: onnx.GraphProto) -> None:
    """Torch had to widen the bytes to multiply them, and ONNX need not."""
    widened = {
        node.output[0]: node.input[0]
        for node in graph.node
        if node.op_type == "Cast"
        and onnx.helper.get_node_attr_value(node, "to") == onnx.TensorProto.INT32
    }
    for node in graph.node:
        if node.op_type == "MatMul" and widened.keys() >= set(node.input):
            node.op_type, node.input[:] = "MatMulInteger", [widened[name] for name in node.input]
    used = {name for node in graph.node for name in node.input}
    for node in [node for node in graph.node if widened.keys() & set(node.output) - used]:
        graph.node.remove(node)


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
