"""Which code and which files produced a result. This is for the record, and proves nothing."""

import hashlib
import platform
import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import easthaven_agents
import easthaven_env

# A file of another kind that an option names may be the agent's log.
_CODE_OR_MODEL = re.compile(r"\.(py|onnx|data|bin|np[yz]|pth?|zip|safetensors|h5|pkl|json)", re.I)


def versions() -> dict[str, str]:
    packages = ("easthaven", "numba", "numpy", "onnxruntime")
    return {"python": platform.python_version()} | {
        name: metadata.version(name) for name in packages
    }


def code_digest() -> str:
    """Changes with the source of the game, the solver and the agents, and with shipped weights."""
    digest = hashlib.sha256()
    for package in easthaven_env, easthaven_agents:
        for file in sorted(Path(package.__path__[0]).rglob("*")):
            if file.suffix in (".py", ".onnx", ".npz"):
                digest.update(file.read_bytes())
    return digest.hexdigest()


def file_digests(files: Iterable[Path]) -> list[str]:
    """By name and content, so that moving a project's folder changes nothing."""
    digests = []
    for path in {file for file in files if _CODE_OR_MODEL.fullmatch(file.suffix)}:
        with path.open("rb") as file:
            digests.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()} {path.name}")
    return sorted(digests)
