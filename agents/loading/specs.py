"""The AGENT of the command line, read but not yet built."""

import os
import re
import reprlib
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Literal

from easthaven_agents.loading.classes import import_users_module
from easthaven_agents.loading.user_folders import sources_beside
from easthaven_agents.policies import files_of_model
from easthaven_env.internal import InputError

BUILT_IN = ("random", "greedy", "heuristic", "ppo", "planner")
MAX_LENGTH = 2000

Option = bool | int | float | str
Kind = Literal["built-in", "onnx", "folder", "file", "module"]

_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]+(_[0-9]+)*")
_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")


@dataclass(frozen=True)
class AgentSpec:
    """Parsing runs nobody's code. A spec pickles, and `make_agent` takes it in place of its text.

    To build the agent on another machine, copy `files()` there and `dataclasses.replace` the path.

    Attributes:
        text: as typed.
        kind: which form of AGENT it is.
        name: the built-in's name, or the name of the user's class; otherwise empty.
        path: absolute, of the ONNX file, the run folder or the Python file.
        module: the dotted name in `module:Class`.
        options: with true, false and numbers converted.
    """

    text: str
    kind: Kind
    name: str = ""
    path: Path | None = None
    module: str = ""
    options: dict[str, Option] = field(default_factory=dict, hash=False)

    @classmethod
    def parse(cls, text: "str | os.PathLike[str] | AgentSpec") -> "AgentSpec":
        """Raises ValueError unless the text is well formed and any path in it exists."""
        if isinstance(text, AgentSpec):
            return text
        if isinstance(text, os.PathLike):
            text = str(Path(text).absolute())  # never a built-in's name
        if not isinstance(text, str):
            raise TypeError(f"an agent's name is text, not {reprlib.repr(text)}")
        if len(text) > MAX_LENGTH:
            raise InputError(f"an agent's name has at most {MAX_LENGTH} characters")
        target, options = _split_options(text.strip())

        if target in BUILT_IN:
            return cls(text, "built-in", name=target, options=options)
        if path := _existing(target):
            if path.is_dir():
                return cls(text, "folder", path=path, options=options)
            if path.suffix.lower() == ".onnx":
                return cls(text, "onnx", path=path, options=options)

        source, _, name = target.rpartition(":")
        if name.isidentifier() and source not in BUILT_IN:
            if source.endswith(".py"):
                if (path := _existing(source)) and path.is_file():
                    return cls(text, "file", name=name, path=path, options=options)
                raise InputError(f"there is no file {source!r}")
            if all(word.isidentifier() for word in source.split(".")):
                return cls(text, "module", name=name, module=source, options=options)
        raise InputError(_why_unknown(target))

    def files(self) -> list[Path]:
        """The user's files that make this agent what it is. A module is imported to find its own.

        They are the named file, or the models directly in a run folder, or a module's source, and
        any file that an option names. What a Python file has imported from beside it counts too.
        """
        files = [] if self.path is None else [self.path]
        if self.kind == "folder":
            files = sorted(file for file in files[0].iterdir() if file.suffix in (".onnx", ".npz"))
        elif self.kind == "file":
            files += sources_beside(files[0])
        elif self.kind == "module":
            source = getattr(import_users_module(self.module), "__file__", None)
            files = [Path(source)] if source else []
        files = [file for file in [*files, *self.named_paths().values()] if file.is_file()]
        models = [file for file in files if file.suffix.lower() == ".onnx"]
        return list(dict.fromkeys([*files, *chain(*map(files_of_model, models))]))

    def named_paths(self) -> dict[str, Path]:
        """The options whose values are the names of files or folders."""
        texts = {key: value for key, value in self.options.items() if isinstance(value, str)}
        return {key: path for key, text in texts.items() if (path := _existing(text))}

    def __str__(self) -> str:
        return self.text


def _split_options(text: str) -> tuple[str, dict[str, Option]]:
    target, colon, last = text.rpartition(":")
    if not colon or "=" not in last or _existing(text):
        return text, {}
    options: dict[str, Option] = {}
    for part in last.split(","):
        key, _, value = (word.strip() for word in part.partition("="))
        if not key.isidentifier() or not value:
            raise InputError(f"in agent {text!r}, an option is written name=value, not {part!r}")
        if key in options:
            raise InputError(f"agent {text!r} gives {key} twice")
        options[key] = _option_value(value)
    return target.strip(), options


def _option_value(text: str) -> Option:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if _WHOLE_NUMBER.fullmatch(text):
        return int(text)
    return float(text) if _NUMBER.fullmatch(text) else text


def _existing(text: str) -> Path | None:
    try:
        path = Path(text).expanduser().absolute()
        return path if text and path.exists() else None
    except (OSError, ValueError, RuntimeError):  # too long a name, a null byte, an unknown ~user
        return None


def _why_unknown(target: str) -> str:
    first, _, rest = target.partition(":")
    if first in BUILT_IN:
        return f"options follow an agent's name as in {first}:slip=0.05,name=value, not {rest!r}"
    if target.endswith(".py"):
        return f"agent {target!r} lacks its class: write file.py:Class"
    if target.lower().endswith(".onnx"):
        return f"there is no file {target!r}"
    return (
        f"unknown agent {target!r}; choose from {', '.join(BUILT_IN)}, or give a .onnx file, "
        "a run folder, file.py:Class or module:Class"
    )
