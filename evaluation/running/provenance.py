"""Which code and which files produced a result."""

import ast
import hashlib
import os
import platform
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_dir

import easthaven_agents
import easthaven_env
from easthaven_evaluation import referee
from easthaven_evaluation.referee import Job, Pulse, Referee

_ENV, _AGENTS = Path(easthaven_env.__file__).parent, Path(easthaven_agents.__file__).parent

# A named file of another kind counts only if the agent is seen to read it: it may be its log.
_WEIGHTS = {".onnx", ".npz", ".npy", ".pt", ".pth", ".zip", ".safetensors", ".h5", ".pkl", ".json"}
_NUMBA_CACHES = {".nbi", ".nbc"}


def versions() -> dict[str, str]:
    packages = ("easthaven", "numba", "numpy", "onnxruntime")
    return {"python": platform.python_version()} | {
        name: metadata.version(name) for name in packages
    }


def code_digest(job: Job) -> str:
    """Changes with our own source, and with the shipped weights if any agent plays."""
    digest = hashlib.sha256(Path(referee.__file__).read_bytes())
    for package in (_ENV, _AGENTS) if job.players else (_ENV,):
        for file in sorted(package.rglob("*")):
            if file.suffix in (".py", ".onnx", ".npz"):
                digest.update(file.read_bytes())
    return digest.hexdigest()


def file_digests(files: Iterable[Path]) -> list[str]:
    """By name and content, so that moving a project's folder changes nothing."""
    digests = []
    for path in files:
        with path.open("rb") as file:
            digests.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()} {path.name}")
    return sorted(digests)


def users_files(job: Job, pulse: Pulse) -> list[Path]:
    """Build the agents, and find their sources and whatever they read. For a throwaway process.

    Installed libraries are left out, apart from a module that a spec names.
    """
    with _files_read() as read:
        Referee(job, pulse)
    files = {path for path in read if _is_users(path)}
    for spec in job.specs:
        files |= {file for file in spec.files() if file.suffix.lower() in {".py", *_WEIGHTS}}
    files |= {Path(f"{file}.data") for file in files}  # where ONNX may keep a model's weights
    found: set[Path] = set()
    while files:
        file = Path(os.path.normpath(files.pop().absolute()))
        if file not in found and file.is_file():
            found.add(file)
            files.update(_imported_neighbours(file) if file.suffix == ".py" else ())
    return sorted(found)


@contextmanager
def _files_read() -> Iterator[set[Path]]:
    read: set[Path] = set()
    opened: list[tuple[Any, ...]] = []
    sys.addaudithook(lambda event, details: opened.append(details) if event == "open" else None)
    yield read
    written = set()
    for name, _, flags in list(opened):
        if not isinstance(name, int):
            name = os.fsdecode(name)
            with suppress(ValueError):
                name = source_from_cache(name) if name.endswith(".pyc") else name
            if not flags & (os.O_WRONLY | os.O_RDWR):
                read.add(Path(name).absolute())
            else:
                written.add(Path(name).absolute())
    read -= written


def _is_users(path: Path) -> bool:
    libraries = [sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")]
    system = ["/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share", user_cache_dir()]
    foreign = [*libraries, *site.getsitepackages(), site.getusersitepackages(), *system]
    ours = [_ENV, _AGENTS, Path(referee.__file__).parent]
    return path.suffix not in _NUMBA_CACHES and not any(map(path.is_relative_to, foreign + ours))


def _imported_neighbours(source: Path) -> Iterator[Path]:
    """Where its imports may lead, also those inside functions, which have not run yet."""
    try:
        tree = ast.parse(source.read_bytes())
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        level, package = getattr(node, "level", 0), getattr(node, "module", None) or ""
        roots = source.parents[level - 1 : level] if level else (source.parent, Path.cwd())
        for alias in node.names:
            for place in roots:
                for part in filter(None, f"{package}.{alias.name}".split(".")):
                    place = place / part
                    yield from filter(_is_users, [place.with_suffix(".py"), place / "__init__.py"])
