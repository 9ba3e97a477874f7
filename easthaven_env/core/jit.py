"""The one decorator that compiles our functions, and where it keeps the machine code."""

import functools
import hashlib
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from filelock import FileLock
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import is_jitted
from platformdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])

_CORE = Path(__file__).parent

# For arguments: numba would compile a callee anew for each constant, and each width of integer.
int64: Any = np.int64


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
    flags["no_cfunc_wrapper"] = True  # no function of ours is passed as a value
    root = Path(numba.config.CACHE_DIR or user_cache_dir("easthaven"))  # type: ignore[attr-defined]
    folder = root / _fingerprint(_folders_behind(function.__module__))
    # NUMBA_DISABLE_JIT is left to the user's own code. Run by Python, ours would overflow its
    # narrow integers, and give wrong results.
    with _configured(DISABLE_JIT=False, CACHE_DIR=str(folder)):
        dispatcher: Any = numba.njit(**flags)(function)
        # Anywhere else numba would cache without our fingerprint, and could load stale code.
        dispatcher._cache = _Cache(function) if _is_writable(str(folder)) else _NoCache()
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        dispatcher.compile = _configured(DISABLE_JIT=False)(dispatcher.compile)
    return dispatcher


@contextmanager
def _configured(**settings: Any) -> Iterator[None]:
    with global_compiler_lock:
        before = {name: getattr(numba.config, name) for name in settings}
        vars(numba.config).update(settings)
        try:
            yield
        finally:
            vars(numba.config).update(before)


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
def _fingerprint(folders: frozenset[Path]) -> str:
    """Names the cache. numba alone would not notice an edited callee, or bounds checks."""
    digest = hashlib.sha256(f"{numba.__version__} {os.environ.get('NUMBA_BOUNDSCHECK')}".encode())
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


class _Locator(caching.UserProvidedCacheLocator):
    @classmethod
    def get_suitable_cache_subpath(cls, source: str) -> str:
        """The fingerprint says which code this is, so all installations of it share a cache."""
        return Path(source).parent.name


class _Files(caching.CompileResultCacheImpl):
    _locator_classes: Any = (_Locator,)


class _Cache(caching.FunctionCache):
    """It only saves time, so nothing that goes wrong with it may stop a run."""

    _impl_class = _Files

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            loaded = super().load_overload(signature, context)
        except Exception:  # a cut or empty file, which pickle refuses in many ways
            loaded = None
            self._discard()
        if loaded is None:
            _announce("later runs load it from a cache")
        return loaded

    def save_overload(self, signature: Any, code: Any) -> None:
        try:
            # Two processes could otherwise give one file's name to different signatures.
            with FileLock(Path(self.cache_path, ".lock"), timeout=10):
                super().save_overload(signature, code)
        except Exception:  # a full disk, mostly
            self._discard()

    def _discard(self) -> None:
        with suppress(OSError):
            for file in Path(self.cache_path).iterdir():
                if file.name.startswith(f"{self._impl.filename_base}."):
                    file.unlink()


class _NoCache(caching.NullCache):
    def load_overload(self, signature: Any, context: Any) -> None:
        _announce("set NUMBA_CACHE_DIR to a writable folder to keep it")


@functools.cache
def _announce(afterwards: str) -> None:
    """Explains the pause, once."""
    with suppress(OSError):
        print(f"easthaven: compiling for this machine; {afterwards}.", file=sys.stderr, flush=True)
