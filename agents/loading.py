"""Importing a user's own class, from a file or from a module."""

import hashlib
import importlib
import sys
from pathlib import Path
from types import ModuleType

from easthaven_agents.playing import describe_error
from easthaven_env.internal import InputError


def class_from_file(path: Path, name: str) -> type:
    return _class_in(_run_file(path), name, path.name)


def class_from_module(module: str, name: str) -> type:
    return _class_in(import_users_module(module), name, module)


def import_users_module(module: str) -> ModuleType:
    _search_also(Path.cwd())  # a console script, unlike `python -m`, does not look there
    try:
        return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise InputError(f"there is no module {module}") from None
        raise InputError(f"importing {module} failed: {describe_error(error)}") from error


def _run_file(path: Path) -> ModuleType:
    """Runs each version of a file once, under a name that can hide no other module."""
    source = path.read_bytes()
    name = f"easthaven_user_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}"
    if name in sys.modules:
        return sys.modules[name]
    _search_also(path.parent)  # so that it can import its neighbours, as a script can
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    try:
        # Not through the import system, whose cache misses an edit made within the same second.
        exec(compile(source, path, "exec"), vars(module))
    except BaseException as error:
        del sys.modules[name]
        if isinstance(error, KeyboardInterrupt):
            raise
        raise InputError(f"running {path.name} failed: {describe_error(error)}") from error
    return module


def _search_also(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()


def _class_in(module: ModuleType, name: str, where: str) -> type:
    found = getattr(module, name, None)
    if not callable(found):
        agents = [
            key
            for key, value in vars(module).items()
            if isinstance(value, type) and hasattr(value, "act")
        ]
        hint = f"; it has {', '.join(agents)}" if agents else ""
        raise InputError(f"{where} has no class {name}{hint}")
    return found
