"""Finding a user's own class."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

from easthaven_agents.playing import describe_error
from easthaven_agents.protocol import is_agent
from easthaven_env.internal import InputError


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


def class_in(module: ModuleType, name: str, where: str) -> type:
    found = getattr(module, name, None)
    if not callable(found):
        classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
        agents = [key for key, value in classes.items() if is_agent(value)]
        hint = f"; it has {', '.join(agents)}" if agents else ""
        raise InputError(f"{where} has no class {name}{hint}")
    return found
