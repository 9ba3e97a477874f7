"""Writing a dataset into Minari's own folder, where it appears whole or not at all."""

import os
import re
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import gymnasium
import minari
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import create_namespace, list_local_namespaces
from minari.storage import get_dataset_path

from easthaven_env.internal import InputError, remove_abandoned

MAX_ID_LENGTH = 200
_DATASET_ID = re.compile(r"([\w-]{2,}/)*[\w-]+-v(0|[1-9][0-9]*)", re.ASCII)
_EPISODES_A_WRITE = 16
_BYTES_A_STEP, _STEPS_OF_OVERHEAD = 4000, 30  # generous, for the rich observation


class Draft:
    def __init__(self, folder: Path, env: gymnasium.Env[Any, Any]) -> None:
        folder.mkdir()
        _check_room(folder, 0)
        spaces = env.observation_space, env.action_space
        self._folder, self._storage = folder, MinariStorage.new(folder / "data", *spaces, env.spec)
        self._waiting: list[EpisodeBuffer] = []
        self.episodes = self.steps = 0

    def add(self, **episode: Any) -> None:
        self._waiting.append(EpisodeBuffer(**episode))
        self.episodes, self.steps = self.episodes + 1, self.steps + len(episode["actions"])
        if len(self._waiting) == _EPISODES_A_WRITE:
            self._write()

    def publish(self, dataset_id: str, metadata: dict[str, Any]) -> Path:
        self._write()
        own = {"dataset_id": dataset_id, "minari_version": minari.__version__}
        self._storage.update_metadata(own | metadata)
        namespace = check_id(dataset_id).rpartition("/")[0]
        if namespace and namespace not in list_local_namespaces():
            create_namespace(namespace)
        return self._folder.rename(get_dataset_path(dataset_id))

    def _write(self) -> None:
        steps = sum(len(episode.actions) + _STEPS_OF_OVERHEAD for episode in self._waiting)
        _check_room(self._folder, steps * _BYTES_A_STEP)
        self._storage.update_episodes(self._waiting)
        self._waiting = []


@contextmanager
def draft(env: gymnasium.Env[Any, Any]) -> Iterator[Draft]:
    """Minari lists no hidden folder, and cannot write to a relative path."""
    root = get_dataset_path().absolute()
    remove_abandoned(root, ".recording-")
    with TemporaryDirectory(prefix=f".recording-{os.getpid()}.", dir=root) as folder:
        yield Draft(Path(folder, "dataset"), env)


def _check_room(folder: Path, more: int) -> None:
    """A write that fails crashes h5py, so try first whether the dataset's file could grow."""
    size = sum(file.stat().st_size for file in folder.rglob("*.hdf5"))
    try:
        with TemporaryFile(dir=folder) as trial:
            trial.seek(size)
            trial.write(bytes(more + _BYTES_A_STEP * _STEPS_OF_OVERHEAD))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(get_dataset_path())) from None


def free_id(stem: str) -> str:
    """With the first version that is not taken."""
    names = (f"{stem}-v{version}" for version in count())
    return next(name for name in names if not get_dataset_path(name).exists())


def check_id(dataset_id: str) -> str:
    if len(dataset_id) > MAX_ID_LENGTH or not _DATASET_ID.fullmatch(dataset_id):
        raise InputError(
            f"{reprlib.repr(dataset_id)} is not a dataset id: write name-v0 or folder/name-v0, "
            f"in at most {MAX_ID_LENGTH} letters, digits, - and _"
        )
    for folder in dataset_id.lower().split("/")[:-1]:
        if folder == "data" or _DATASET_ID.fullmatch(folder):
            raise InputError(f"Minari would take a folder {folder!r} for a dataset; rename it")
    if (path := get_dataset_path(dataset_id)).exists():
        raise InputError(f"the dataset {dataset_id} exists already, at {path}; choose another id")
    return dataset_id
