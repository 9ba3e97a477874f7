"""Where machine code is kept. It only saves time, so nothing that goes wrong here stops a run."""

import functools
import hashlib
import inspect
import os
import pickle
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from filelock import FileLock
from numba.core import caching, compiler, serialize
from numba.extending import is_jitted
from platformdirs import user_cache_dir

_SHARED = numba.config.CACHE_DIR  # type: ignore[attr-defined]
ROOT = Path(_SHARED, "easthaven") if _SHARED else Path(user_cache_dir("easthaven"))
UNUSED_DAYS = 30

_CORE = Path(__file__).parent
_DIGITS = 16
_LONGEST_WAIT = 60  # seconds, for a process that may have been suspended as it compiled


class Cache(caching.NullCache):
    """One function's machine code, in a file for each signature and processor."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._folder = _folder_for(_folders_behind(function.__module__))
        self._name = f"{function.__module__}.{function.__name__}"

    @contextmanager
    def turn(self, signature: Any, context: Any) -> Iterator[None]:
        """A process that needs what another is compiling waits for it, and then loads it."""
        with ExitStack() as stack:
            with suppress(OSError, NotImplementedError):
                if not (file := self._file(signature, context)).exists():
                    stack.enter_context(FileLock(file.with_suffix(".lock"), _LONGEST_WAIT))
            yield

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with suppress(Exception):  # a missing file, or a cut one, which pickle refuses in many ways
            parts = pickle.loads(self._file(signature, context).read_bytes())
            return compiler.CompileResult._rebuild(context, *parts)
        on_compile()
        _remove_unused()
        return None

    def save_overload(self, signature: Any, code: Any) -> None:
        if code.library.has_dynamic_globals:  # addresses, which hold only in this process
            return
        draft = self._folder / f"{uuid.uuid4()}.tmp"
        with suppress(OSError), ExitStack() as stack:
            stack.callback(draft.unlink, missing_ok=True)
            draft.write_bytes(serialize.dumps(code._reduce()))
            draft.replace(self._file(signature, code.target_context))

    def _file(self, signature: Any, context: Any) -> Path:
        key = f"{signature} {context.codegen().magic_tuple()}"
        return self._folder / f"{self._name}.{_digest(key.encode())}.nbc"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGITS]


@functools.cache
def _folders_behind(module: str) -> frozenset[Path]:
    """The core, and the folders of all compiled code that a module may reach, at any depth."""
    reached, waiting = {module}, [module]
    while waiting:
        found = _modules_called_by(waiting.pop())
        waiting += found - reached
        reached |= found
    return frozenset({_CORE, *(Path(inspect.getfile(sys.modules[m])).parent for m in reached)})


@functools.cache
def _modules_called_by(module: str) -> set[str]:
    """Those whose compiled functions it has imported, by name or as part of a whole module."""
    names = [*vars(sys.modules[module]).values()]
    inner = [each for m in names if isinstance(m, ModuleType) for each in vars(m).values()]
    return {each.py_func.__module__ for each in names + inner if is_jitted(each)}


@functools.cache
def _folder_for(folders: frozenset[Path]) -> Path:
    """Named after all the sources, as numba would not notice an edited callee or bounds checks."""
    tools = numba.__version__, sys.implementation.cache_tag, os.environ.get("NUMBA_BOUNDSCHECK")
    sources = sorted(source.read_bytes() for each in folders for source in each.glob("*.py"))
    folder = ROOT / _digest(b"".join([str(tools).encode(), *sources]))
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)  # says that it is still in use
    return folder


@functools.cache
def _remove_unused() -> None:
    """Only a process that adds code removes any, so an image that was compiled ahead keeps all."""
    with suppress(OSError):
        for folder in ROOT.glob("[0-9a-f]" * _DIGITS):
            if time.time() - folder.stat().st_mtime > UNUSED_DAYS * 24 * 3600:
                shutil.rmtree(folder, ignore_errors=True)


def is_writable() -> bool:
    return os.access(_folder_for(frozenset({_CORE})), os.W_OK)


@functools.cache
def announce() -> None:
    """Explains the pause, once."""
    duration = "about 10 seconds for an environment, and 30 for the solver and all the agents"
    afterwards = "later runs load it from a cache"
    if not is_writable():
        afterwards = "set NUMBA_CACHE_DIR to a writable folder to keep it"
    with suppress(OSError):
        message = f"easthaven: compiling for this machine ({duration}); {afterwards}."
        print(message, file=sys.stderr, flush=True)


on_compile: Callable[[], None] = announce  # a worker has its parent announce it instead
