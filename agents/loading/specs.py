"""The AGENT of the command line, read but not yet built."""

import os
import re
import reprlib
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Literal

from easthaven_agents.loading.user_folders import import_users_module, sources_beside
from easthaven_agents.policies import files_of_model
from easthaven_env import InputError

BUILT_IN = {  # what builds each, in this package; it is imported only when needed
    "random": "random:RandomAgent",
    "greedy": "greedy:GreedyAgent",
    "heuristic": "heuristic:HeuristicAgent",
    "ppo": "ppo:ppo_agent",
    "planner": "planner:PlannerAgent",
}
MAX_LENGTH = 2000

Option = bool | int | float | str


@dataclass(frozen=True)
class AgentSpec:
    """Parsing runs nobody's code. A spec pickles, and `make_agent` takes it in place of its text.

    Attributes:
        text: as typed.
        target: the text without its options.
        name: the built-in's name, or the name of the user's class; otherwise empty.
        path: absolute, of the ONNX file, the run folder or the Python file.
        module: the dotted name in `module:Class`.
        options: with true, false and numbers converted.
    """

    text: str
    target: str
    kind: Literal["built-in", "onnx", "folder", "file", "module"]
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
        whole, errors = text.strip(), []
        # A path may hold a colon, on either side. So the options begin where an agent ends.
        colons = [] if _existing(whole) else re.finditer(r":(?=[^:/\\=]*=)", whole)
        for end in [*(colon.start() for colon in colons), len(whole)]:
            try:
                spec = cls._without_options(whole[:end].strip())
            except InputError as error:
                errors.append(error)
            else:
                return replace(spec, text=text, options=_options(whole, end))
        raise errors[0]

    @classmethod
    def _without_options(cls, text: str) -> "AgentSpec":
        if text in BUILT_IN:
            return cls(text, text, "built-in", name=text)
        if (path := _existing(text)) and (path.is_dir() or path.suffix.lower() == ".onnx"):
            return cls(text, text, "folder" if path.is_dir() else "onnx", path=path)
        source, _, name = text.rpartition(":")
        if name.isidentifier() and source not in BUILT_IN:
            if source.endswith(".py"):
                if (path := _existing(source)) and path.is_file():
                    return cls(text, text, "file", name=name, path=path)
                raise InputError(f"there is no file {source!r}")
            if all(word.isidentifier() for word in source.split(".")):
                return cls(text, text, "module", name=name, module=source)
        raise InputError(_why_unknown(text))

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
        files = [file for file in [*files, *self.named_paths()] if file.is_file()]
        models = [file for file in files if file.suffix.lower() == ".onnx"]
        return list(dict.fromkeys([*files, *chain(*map(files_of_model, models))]))

    def named_paths(self) -> list[Path]:
        """The files and folders that its options name."""
        texts = [value for value in self.options.values() if isinstance(value, str)]
        return [*filter(None, map(_existing, texts))]

    def __str__(self) -> str:
        return self.text


def _options(text: str, colon: int) -> dict[str, Option]:
    options: dict[str, Option] = {}
    for part in text[colon + 1 :].split(",") if text[colon:] else []:
        key, _, value = (word.strip() for word in part.partition("="))
        if not key.isidentifier() or not value:
            raise InputError(f"in agent {text!r}, an option is written name=value, not {part!r}")
        if key in options:
            raise InputError(f"agent {text!r} gives {key} twice")
        options[key] = _option_value(value)
    return options


def _option_value(text: str) -> Option:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"[+-]?[0-9]+(_[0-9]+)*", text):
        return int(text)
    is_number = re.fullmatch(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?", text)
    return float(text) if is_number else text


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
