"""The one decorator that compiles our functions, and where it keeps the machine code."""

import functools
import hashlib
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import is_jitted
from platformdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])

_CORE = Path(__file__).parent


def compiled(function: Function) -> Function:
    """Compile `function` on first use, and cache it on disk if any folder can be written.

    It may not allocate: leaving out numba's reference counts (`_nrt`) is what makes small
    functions free and threads scale.
    """
    return _compile(function, fastmath=False)


def compiled_floats(function: Function) -> Function:
    """Like `compiled`, but sums of floats may be reordered, so that they vectorise."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    flags: Any = {"nogil": True, "error_model": "numpy", "fastmath": fastmath, "_nrt": False}
    dispatcher: Any = numba.njit(**flags)(function)
    config: Any = numba.config
    if config.DISABLE_JIT:
        return function
    users_choice = config.CACHE_DIR
    root = Path(users_choice or user_cache_dir("easthaven"))
    config.CACHE_DIR = str(root / _fingerprint(_folders_behind(function)))
    try:
        # Anywhere else numba would cache without our fingerprint, and could load stale code.
        if _is_writable(config.CACHE_DIR):
            dispatcher.enable_caching()
    finally:
        config.CACHE_DIR = users_choice
    return dispatcher


def _folders_behind(function: Callable[..., Any]) -> frozenset[Path]:
    """The core, its own folder, and those of the compiled functions that its module imports."""
    callees = [each.py_func for each in function.__globals__.values() if is_jitted(each)]
    return frozenset({_CORE, *(Path(inspect.getfile(f)).parent for f in [function, *callees])})


@functools.cache
def _fingerprint(folders: frozenset[Path]) -> str:
    """Names the cache. numba alone would not notice an edited callee, or bounds checks."""
    digest = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    for source in sorted(source for folder in folders for source in folder.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


@functools.cache
def _is_writable(folder: str) -> bool:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


class _Announcer(event.Listener):
    """Explains the pause, once, when our code is compiled and not loaded from the cache."""

    announced = False

    def on_start(self, compilation: Any) -> None:
        function = compilation.data["dispatcher"]
        if self.announced or not function.py_func.__module__.startswith("easthaven_"):
            return
        self.announced = True
        after = "later runs load it from a cache"
        if function.stats.cache_path is None:
            after = "set NUMBA_CACHE_DIR to a writable folder to keep it"
        print(f"easthaven: compiling for this machine; {after}.", file=sys.stderr, flush=True)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
