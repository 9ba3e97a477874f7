"""Running a user's module, or a user's file with the modules beside it.

Two agents' folders may each hold a `helpers.py`. So each folder is imported as a package with a
name of our making, and the `import` statements of its files look into that package first.
"""

import builtins
import hashlib
import importlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from easthaven_agents.playing import describe_error
from easthaven_env import InputError

_PREFIX = "easthaven_user_"


class _Folder:
    """A user's folder as a package, for as long as none of its imported files changes."""

    def __init__(self, name: str, path: list[str]) -> None:
        self.name, self.path = name, path  # its own place, and any that its files add to sys.path
        self.sources: dict[Path, bytes] = {}
        self.builtins = vars(builtins) | {"__import__": self._import}
        self.search_path_before: list[str] | None = None  # while one of its agents is being built
        package = ModuleSpec(name, None, is_package=True)
        package.submodule_search_locations = path
        if not _folders:
            sys.meta_path[:] = [_FindInFolder, *sys.meta_path, _FindByPlainName()]
        sys.modules[name], _folders[name] = module_from_spec(package), self

    @property
    def is_stale(self) -> bool:
        files = self.sources.items()
        return any(not file.is_file() or file.read_bytes() != source for file, source in files)

    def holds(self, module: str) -> bool:
        if module in sys.stdlib_module_names or module.startswith("easthaven_"):
            return False
        if f"{self.name}.{module}" in sys.modules:
            return True
        self.adopt_search_path()
        found = PathFinder.find_spec(module, self.path)
        if found is None:
            return False
        if found.origin is None:  # a mere folder, such as wandb's logs, hides no library
            return PathFinder.find_spec(module) is None
        # One that the user's own program has imported stays shared with it.
        shared = sys.modules.get(module)
        return getattr(shared, "__file__", None) != found.origin or _is_users(shared)

    def adopt_search_path(self) -> None:
        if self.search_path_before is not None:
            added = [entry for entry in sys.path if entry not in self.search_path_before]
            self.path[:0] = [each for each in map(os.path.abspath, added) if each not in self.path]

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or not self.holds(top):
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{self.name}.{name}", fromlist=fromlist)
        return module if fromlist else sys.modules[f"{self.name}.{top}"]


_folders: dict[str, _Folder] = {}


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Never from the bytecode cache, which misses an edit made within the same second."""
        source = _folder_of(fullname).sources[Path(self.path)] = self.get_data(self.path)
        return self.source_to_code(source, self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = _folder_of(module.__name__).builtins
        super().exec_module(module)


class _FindInFolder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.partition(".")[0] in _folders else None
        if spec is not None and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _FindByPlainName(Loader):
    """The last resort, for `importlib` and pickles, which do not say whose module they want."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        building = [each for each in _folders.values() if each.search_path_before is not None]
        newest = {each.path[-1]: each for each in building or _folders.values()}
        holders = [] if path else [each for each in newest.values() if each.holds(name)]
        if len(holders) > 1:
            raise ImportError(f"several agents' folders have a {name}; use an import statement")
        return ModuleSpec(name, self, loader_state=holders[0].name) if holders else None

    def exec_module(self, module: Any) -> None:
        name = module.__name__
        sys.modules[name] = importlib.import_module(f"{module.__spec__.loader_state}.{name}")


def _folder_of(module: str) -> _Folder:
    return _folders[module.partition(".")[0]]


def _is_users(module: object) -> bool:
    return str(getattr(module, "__name__", "")).startswith(_PREFIX)


def _forget_plain_names() -> None:
    for name, module in list(sys.modules.items()):
        if type(module) is ModuleType and _is_users(module) and not name.startswith(_PREFIX):
            del sys.modules[name]


@contextmanager
def users_file(path: Path) -> Iterator[ModuleType]:
    """Runs each version of a file once. Within the context, all imports prefer its folder."""
    importlib.invalidate_caches()
    place, known = os.path.normpath(path.parent), _versions_of(path)
    if known and not known[-1].is_stale:
        folder = known[-1]
    else:
        digest = hashlib.sha256(os.fsencode(place)).hexdigest()[:16]
        folder = _Folder(f"{_PREFIX}{digest}_{len(known)}", [place])
    _forget_plain_names()
    before = folder.search_path_before = list(sys.path)
    try:
        yield _run_file(folder, path)
    finally:
        folder.adopt_search_path()
        sys.path[:], folder.search_path_before = before, None
        _forget_plain_names()


def _run_file(folder: _Folder, path: Path) -> ModuleType:
    name = f"{folder.name}.{path.stem.replace('.', '_')}"
    if getattr(sys.modules.get(name), "__file__", None) == str(path):
        return sys.modules[name]
    spec: Any = spec_from_file_location(name, path, loader=_Loader(name, str(path)))
    module = sys.modules[name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException as error:
        del sys.modules[name]
        if isinstance(error, KeyboardInterrupt):
            raise
        raise InputError(f"running {path.name} failed: {describe_error(error)}") from error
    return module


def users_folders() -> dict[str, list[str]]:
    """What another process gives `reopen_folders`, to unpickle the objects of users' classes."""
    return {name: folder.path for name, folder in _folders.items()}


def reopen_folders(folders: dict[str, list[str]]) -> None:
    for name in folders.keys() - _folders.keys():
        _Folder(name, folders[name])


def sources_beside(path: Path) -> Sequence[Path]:
    """The files that were imported for the agents in this file's folder."""
    return [file for folder in _versions_of(path)[-1:] for file in folder.sources]


def _versions_of(path: Path) -> list[_Folder]:
    return [each for each in _folders.values() if each.path[-1] == os.path.normpath(path.parent)]


def import_users_module(module: str) -> ModuleType:
    if str(Path.cwd()) not in sys.path:  # a console script, unlike `python -m`, does not look there
        sys.path.append(str(Path.cwd()))
    importlib.invalidate_caches()
    try:
        return importlib.import_module(module)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise InputError(f"there is no module {module}") from None
        raise InputError(f"importing {module} failed: {describe_error(error)}") from error
