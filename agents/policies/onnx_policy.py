"""Reading a policy from an ONNX file, and refusing one that cannot be trusted to play."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from easthaven_agents.policies.options import (
    KINDS,
    RETRY,
    SECOND_FORMAT,
    SWITCHES,
    options_fitting,
)
from easthaven_env import InputError
from easthaven_env.checks import one_of
from easthaven_env.kernels import ACTIONS, Array
from easthaven_env.observations import OBSERVATION_VERSION

MOST_BYTES = 2**30
CHECKSUM = "sha256"  # in the metadata: of the whole file, as it is with UNSEALED in that place
UNSEALED = "-" * 64
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f])")  # in protobuf, before a name's length
_MOST_ROWS = 256  # in one run: with more, its layers outgrow the processor's cache
_INPUTS = {"observation": "tensor(uint8)", "action_mask": "tensor(bool)"}


def seal(model: Any, metadata: Mapping[str, str]) -> bytes:
    """ONNX has no checksum of its own, and would play on with damaged weights."""
    for key, value in {**metadata, CHECKSUM: UNSEALED}.items():
        model.metadata_props.add(key=key, value=value)
    content = model.SerializeToString()
    before, _, after = content.rpartition(UNSEALED.encode())
    return before + hashlib.sha256(content).hexdigest().encode() + after


def files_of_model(path: Path) -> list[Path]:
    """The file, and those that it names for its external weights."""
    content = path.read_bytes() if path.stat().st_size <= MOST_BYTES else b""
    names = {content[at.end() : at.end() + at[1][0]] for at in _LOCATION.finditer(content)}
    files = (path.parent / os.fsdecode(name) for name in sorted(names))
    return [path, *filter(os.path.isfile, files)]


def _why_unreadable(error: str) -> str:
    if re.search("opset|IR version", error, re.IGNORECASE) and "Missing opset" not in error:
        return "needs a newer onnxruntime than this one: upgrade it, or export with a lower opset"
    if re.search("external|file_size|No such file", error, re.IGNORECASE):
        return "keeps its weights in other files, and one is missing from its folder or is damaged"
    return "is damaged, or is not an ONNX model"


class OnnxPolicy:
    """A function from observations and masks to logits, perhaps with a state.

    Attributes:
        metadata: the file's own, as text.
        size: of its observations, if that is fixed.
        initial_state: only if it has a state, as for `PolicyAgent`.
        takes_one_row: whether it was exported for a batch of one.
    """

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"there is no file {str(path)!r}")
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path.name} is larger than the limit of {MOST_BYTES:,} bytes")
        self._path, self._content = path.absolute(), path.read_bytes()
        self._open()
        self.metadata: dict[str, str] = dict(self._session.get_modelmeta().custom_metadata_map)
        self._check_version()
        self._check_seal()
        self.size = self._check_shapes()
        self.takes_one_row = any(each.shape[:1] == [1] for each in self._session.get_inputs())

    def __call__(self, observations: Array, masks: Array, states: Array | None = None) -> Any:
        if states is None and len(masks) > _MOST_ROWS:
            parts = [slice(at, at + _MOST_ROWS) for at in range(0, len(masks), _MOST_ROWS)]
            return np.concatenate([self(observations[part], masks[part]) for part in parts])
        inputs = {"observation": observations, "action_mask": masks}
        if states is None:
            return self._session.run(["logits"], inputs)[0]
        return self._session.run(["logits", "next_state"], inputs | {"state": states})

    def options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Those in its metadata, and then those `given`."""
        options: dict[str, Any] = {}
        for name, text in self.metadata.items():
            if name in SWITCHES:
                value = one_of(text.lower(), f"value for {name}", ("true", "false"))
                options[name] = value == "true"
            elif name in ("observation", "rules"):
                options[name] = text
            elif name in RETRY and self.metadata.get("observation_version") == SECOND_FORMAT:
                options[name] = self._parsed(name, type(RETRY[name]))
        options |= given
        return options_fitting(self.size, options, self._path.name) if self.size else options

    def _parsed(self, name: str, parse: Callable[[str], Any]) -> Any:
        try:
            return parse(self.metadata.get(name, "0"))
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(f"{self._path.name} has a wrong {name} in its metadata") from error

    def _open(self) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is read on import
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # workers share the cores
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it would plan anew for each size of batch
        # The model names its external weights. Without this, the working folder's would be taken.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(self._path.parent)
        )
        try:
            self._session = onnxruntime.InferenceSession(
                self._content, options, providers=["CPUExecutionProvider"], enable_fallback=0
            )
        except Exception as error:  # onnxruntime's errors share no narrower class
            raise InputError(f"{self._path.name} {_why_unreadable(str(error))}") from error

    def _check_version(self) -> None:
        version = self.metadata.get("observation_version", str(OBSERVATION_VERSION))
        if version not in (str(OBSERVATION_VERSION), SECOND_FORMAT):
            raise InputError(
                f"{self._path.name} was made for observation version {version!r:.20}, "
                f"and this release has version {OBSERVATION_VERSION}"
            )

    def _check_seal(self) -> None:
        if (checksum := self.metadata.get(CHECKSUM)) is not None:
            before, _, after = self._content.rpartition(checksum.encode() or b"?")
            if hashlib.sha256(before + UNSEALED.encode() + after).hexdigest() != checksum:
                raise InputError(
                    f"{self._path.name} is damaged: it does not match its checksum "
                    f"(if you changed it on purpose, remove {CHECKSUM!r} from its metadata)"
                )

    def _check_shapes(self) -> int | None:
        inputs = {each.name: each for each in self._session.get_inputs()}
        outputs = [each.name for each in self._session.get_outputs()]
        if "state" in inputs and "next_state" in outputs:
            shape = inputs.pop("state").shape[1:]
            self.initial_state = self._parsed(
                "initial_state", lambda text: np.full(shape, json.loads(text), np.float32)
            ).copy
        if {name: each.type for name, each in inputs.items()} != _INPUTS or "logits" not in outputs:
            raise InputError(
                f"{self._path.name} is not a policy: that has the inputs observation (uint8) and "
                f"action_mask (bool), and the output logits, one for each of {ACTIONS} actions"
            )
        size = (inputs["observation"].shape or [None])[-1]
        if isinstance(size, int) and size not in KINDS:
            raise InputError(
                f"{self._path.name} was made for another observation, of {size} bytes; "
                f"this release has {', '.join(map(str, KINDS))}"
            )
        return size if size in KINDS else None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()
