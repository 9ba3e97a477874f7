"""What a worker needs of the calling process, to build the same agents."""

import io
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import cloudpickle

from easthaven_agents.internal import describe_error, reopen_folders, users_folders
from easthaven_env.internal import InputError

_root: Path | None = None  # on a cluster's node: where the caller's files were unpacked


def shipped(path: Path) -> Path:
    """Where this process finds a file of the caller's."""
    if _root is None:
        return path
    return _root.joinpath(*Path(os.path.normpath(path)).parts[1:])


class Shipment(NamedTuple):
    """A function that builds a worker's state, with the places that it was made in."""

    pickled: bytes
    working_folder: Path
    search_path: list[str]
    users_folders: dict[str, list[str]]

    @classmethod
    def of(cls, make_state: Callable[[], Any]) -> "Shipment":
        """cloudpickle brings a notebook's classes along, and a script needs no `__main__` guard."""
        try:
            with io.BytesIO() as file, ExitStack() as afterwards:
                _Pickler(file, afterwards).dump(make_state)
                pickled = file.getvalue()
        except Exception as error:
            raise InputError(
                f"an agent cannot be sent to a worker ({error}); use workers=1, "
                "or give file.py:Class"
            ) from error
        return cls(pickled, Path.cwd(), [*map(os.path.abspath, sys.path)], users_folders())

    def build(self, root: Path | None) -> Any:
        """In the worker. The copies under a `root` come before any of the node's own files."""
        global _root
        _root = root

        def copies(entries: list[str]) -> list[str]:
            return [str(shipped(Path(entry))) for entry in entries]

        os.chdir(shipped(self.working_folder))
        own = [] if root is None else [entry for entry in sys.path if entry]
        sys.path[:] = [*copies([*self.search_path, *[str(self.working_folder)] * bool(root)]), *own]
        reopen_folders({name: copies(path) for name, path in self.users_folders.items()})
        try:
            make_state = pickle.loads(self.pickled)
        except Exception as error:
            raise InputError(
                f"a worker cannot rebuild an agent ({describe_error(error)}); give file.py:Class"
            ) from error
        return make_state()


class _Pickler(cloudpickle.Pickler):
    """Sends the whole of a module that was run from a file, which a worker could not import."""

    def __init__(self, file: io.BytesIO, afterwards: ExitStack) -> None:
        super().__init__(file)
        self._afterwards = afterwards
        self._met = {"__main__", *cloudpickle.list_registry_pickle_by_value()}

    def reducer_override(self, value: Any) -> Any:
        name = value.__module__ if isinstance(value, type | FunctionType) else "__main__"
        if name not in self._met and name in sys.modules:
            self._met.add(name)
            top = name.partition(".")[0]
            found = (finder.find_spec(top, None) for finder in sys.meta_path)
            if top not in users_folders() and not any(found):
                cloudpickle.register_pickle_by_value(sys.modules[name])
                self._afterwards.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        return super().reducer_override(value)
