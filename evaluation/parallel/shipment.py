"""What a worker needs of the calling process, to build the same agents."""

import ast
import io
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
from numba.extending import is_jitted

from easthaven_agents.loading.specs import AgentSpec
from easthaven_agents.loading.user_folders import reopen_folders, users_folders
from easthaven_agents.playing import describe_error
from easthaven_env import InputError

_root: Path | None = None  # on a cluster's node: where the caller's files were unpacked


def shipped(path: Path) -> Path:
    """Where this process finds a file of the caller's."""
    return path if _root is None else _root / below_root(path)


def below_root(path: Path) -> Path:
    return Path(*Path(os.path.normpath(path)).parts[1:])


def is_users_module(name: str) -> bool:
    """It is imported, and is no part of Python, of an installed library or of Easthaven."""
    top, file = name.partition(".")[0], _source_of(name)
    if file is None or _is_ours(top) or top in sys.stdlib_module_names:
        return False
    return not {"site-packages", "dist-packages"} & set(file.parts)


class Shipment(NamedTuple):
    """A function that builds a worker's state, with the places that it was made in.

    Attributes:
        variables: of the modules that hold users' agents, and of those that these import.
        root: on a cluster's node, the folder that holds copies of the caller's files.
    """

    pickled: bytes
    variables: list["_Variable"]
    arguments: list[str]
    working_folder: Path
    search_path: list[str]
    users_folders: dict[str, list[str]]
    root: Path | None = None

    @classmethod
    def of(cls, make_state: Callable[[], Any]) -> "Shipment":
        """cloudpickle brings a notebook's classes along, and a script needs no `__main__` guard."""
        with ExitStack() as afterwards:
            packer = _Packer(afterwards)
            try:
                pickled = packer.dumps(make_state)
            except Exception as error:
                raise InputError(
                    f"an agent cannot be sent to a worker ({error}); use workers=1, "
                    "or give file.py:Class"
                ) from error
            variables = [*packer.variables()]
        search_path = [*map(os.path.abspath, sys.path)]
        return cls(pickled, variables, sys.argv, Path.cwd(), search_path, users_folders())

    def unpack(self) -> Any:
        """In the worker. The copies under a `root` come before any of the node's own files."""
        global _root
        _root = self.root

        def copies(entries: list[str]) -> list[str]:
            return [str(shipped(Path(entry))) for entry in entries]

        os.chdir(shipped(self.working_folder))
        on_node = [] if _root is None else [*copies([str(self.working_folder)]), *sys.path]
        sys.argv, sys.path[:] = self.arguments, [*copies(self.search_path), *on_node]
        reopen_folders({name: copies(path) for name, path in self.users_folders.items()})
        try:
            for variable in self.variables:
                variable.restore()
            make_state = pickle.loads(self.pickled)
        except Exception as error:
            raise InputError(
                f"a worker cannot rebuild an agent ({describe_error(error)}); give file.py:Class"
            ) from error
        return make_state()


class _Variable(NamedTuple):
    """A worker imports a module afresh, and would miss what the caller has set in it since.

    Attributes:
        owner: the name of a class in the module, or empty for the module itself.
        pickled: None if the value does not pickle, as an open file does not.
    """

    module: str
    owner: str
    name: str
    kind: str
    pickled: bytes | None

    def restore(self) -> None:
        module = import_module(self.module)
        owner = getattr(module, self.owner) if self.owner else module
        own, own_pickled = vars(owner).get(self.name), b""
        with suppress(Exception):
            own_pickled = cloudpickle.dumps(own) if self.name in vars(owner) else b""
        # On a node, a path that the module made from its `__file__` must stay the node's.
        if own_pickled == self.pickled or (_root and _root.name.encode() in own_pickled):
            return
        try:
            setattr(owner, self.name, pickle.loads(self.pickled or b""))
        except Exception as error:
            if type(own).__qualname__ != self.kind:  # else we take it for the import's own
                name = ".".join(filter(None, [self.module, self.owner, self.name]))
                raise TypeError(f"{name} holds a {self.kind}, which cannot be sent") from error


class _Packer:
    """Pickles values, and notes which of the user's modules a worker will import for them."""

    def __init__(self, afterwards: ExitStack) -> None:
        self._afterwards = afterwards
        self._by_value = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
        self._met: set[str] = set()
        self._files: set[Path] = set()
        self._in_main: set[str] = set()  # the classes that are named as __main__:Class
        self._waiting: list[str] = []

    def dumps(self, value: Any) -> bytes:
        note = self._note

        class Pickler(cloudpickle.Pickler):
            def reducer_override(self, part: Any) -> Any:
                note(part)
                return super().reducer_override(part)

        with io.BytesIO() as file:
            Pickler(file).dump(value)
            return file.getvalue()

    def variables(self) -> Iterator[_Variable]:
        for name in self._in_main & vars(sys.modules["__main__"]).keys():
            yield self._variable("__main__", "", name, getattr(sys.modules["__main__"], name))
        for module in self._waiting:  # which grows meanwhile
            owners = {"": sys.modules[module]} | {
                name: value
                for name, value in vars(sys.modules[module]).items()
                if isinstance(value, type) and (value.__module__, value.__name__) == (module, name)
            }
            for owner, holder in owners.items():
                for name, value in [*vars(holder).items()]:
                    if _may_have_been_set(name, value):
                        yield self._variable(module, owner, name, value)

    def _variable(self, module: str, owner: str, name: str, value: Any) -> _Variable:
        pickled = None
        with suppress(Exception):
            pickled = self.dumps(value)
        return _Variable(module, owner, name, type(value).__qualname__, pickled)

    def _note(self, value: Any) -> None:
        if isinstance(value, AgentSpec):
            if value.module == "__main__":
                self._in_main.add(value.name)
            self._meet(value.module, holds_agent=True)
            if value.kind == "file" and value.path is not None:
                self._meet_imports(value.path, "")
        elif isinstance(value, ModuleType):
            self._meet(value.__name__)
        elif isinstance(value, type | FunctionType):
            is_local = "<" in value.__qualname__  # it is sent whole, with the globals that it uses
            if not is_local:
                self._meet(value.__module__, hasattr(value, "act") or hasattr(value, "act_batch"))
            if isinstance(value, FunctionType) and (is_local or value.__module__ in self._by_value):
                for name in filter(is_users_module, value.__code__.co_names):  # late imports
                    self._meet(name)

    def _meet(self, module: str, holds_agent: bool = False) -> None:
        if module in self._met or module in self._by_value or module not in sys.modules:
            return
        self._met.add(module)
        top, source = module.partition(".")[0], _source_of(module)
        if top not in users_folders() and not any(f.find_spec(top, None) for f in sys.meta_path):
            # It was run from a file, and a worker could not import it, so all of it is sent.
            self._by_value.add(module)
            cloudpickle.register_pickle_by_value(sys.modules[module])
            self._afterwards.callback(cloudpickle.unregister_pickle_by_value, sys.modules[module])
        elif source and (is_users_module(module) or (holds_agent and not _is_ours(top))):
            self._meet_imports(source, module)
            self._waiting.append(module)

    def _meet_imports(self, file: Path, module: str) -> None:
        if file in self._files:
            return
        self._files.add(file)
        words = _words_imported(file)
        for name in [*sys.modules]:
            if {*name.split(".")} <= {*words, *module.split(".")} and is_users_module(name):
                self._meet(name)
        for word in words - sys.modules.keys():  # only the worker will import these
            if (beside := file.with_name(f"{word}.py")).is_file():
                self._meet_imports(beside, module)


def _is_ours(package: str) -> bool:
    return package.startswith("easthaven_") and package not in users_folders()


def _source_of(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
    return Path(file) if isinstance(file, str) else None


def _words_imported(file: Path) -> set[str]:
    try:
        nodes = [*ast.walk(ast.parse(file.read_bytes()))]
    except (OSError, SyntaxError, ValueError):  # whoever runs it will say why
        return set()
    names = [node.name for node in nodes if isinstance(node, ast.alias) and node.name != "*"]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    return {word for name in names for word in name.split(".")}


def _may_have_been_set(name: str, value: Any) -> bool:
    """Python's own names and a class's descriptors are left alone, and compiled code is kept."""
    if (name.startswith("_") and name.endswith("_")) or isinstance(value, ModuleType):
        return False
    if is_jitted(value):
        return value.py_func.__name__ != name or value.__module__ == "__main__"
    return isinstance(value, FunctionType) or not hasattr(type(value), "__get__")
