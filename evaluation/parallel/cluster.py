"""Work on a Ray cluster. Each call is a task, so it can go to another node if its own dies."""

import io
import logging
import os
import shutil
import socket
import sys
import tempfile
import threading
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zipfile import ZipFile

import ray
from filelock import FileLock
from ray import exceptions
from ray._private import ray_constants
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from easthaven_agents.playing import describe_error
from easthaven_env import InputError
from easthaven_evaluation.parallel.shipment import Shipment, below_root
from easthaven_evaluation.parallel.worker import TICK, Reply, Worker
from easthaven_evaluation.runs.journal import code_digest

MOST_BYTES = 500_000_000
_RETRIES = 5  # of a call whose worker or node died
_DEATHS = (exceptions.WorkerCrashedError, exceptions.NodeDiedError, exceptions.OutOfMemoryError)
_ANSWER_SECONDS = 5


@contextmanager
def cluster_slots(
    address: str, shipment: Shipment, timeout: float | None, files: Iterable[Path]
) -> Iterator[list["_Slot"]]:
    """One for each CPU that the cluster has now.

    The files travel as an object, since Ray's `working_dir` may be taken by the user's own job.
    """
    _check_reachable(address)
    archive = _pack(files)
    # Ray prints its news to standard output, which is for results.
    with redirect_stdout(sys.stderr), _connected(address):
        cpus = int(ray.cluster_resources().get("CPU", 0))
        if not cpus:
            raise InputError(f"the Ray cluster at {address} has no CPUs")
        # Left to itself, Ray retries in silence, and without end where memory ran out.
        task = ray.remote(num_cpus=1, max_retries=0)(_call_on_node)
        # Inside a list, the order is fetched only by a worker that asks for it.
        run, order = uuid.uuid4().hex, [ray.put((shipment, timeout, code_digest(), archive))]
        try:
            yield [_Slot(partial(task.remote, run, order)) for _ in range(cpus)]
        finally:
            _clear_nodes(run)


@contextmanager
def _connected(address: str) -> Iterator[None]:
    """A connection that the caller has made is used, and left open."""
    if ray.is_initialized():
        if address not in ("auto", joined := ray.get_runtime_context().gcs_address):
            warnings.warn(
                f"Ray is connected to {joined} already, so the run goes there", stacklevel=1
            )
        yield
        return
    if "RAY_ENABLE_UV_RUN_RUNTIME_ENV" not in os.environ:
        # Under `uv run`, Ray would upload the working folder and install it on each node.
        ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (RuntimeError, exceptions.RayError) as error:
        raise ConnectionError(f"cannot join the Ray cluster at {address}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


def _clear_nodes(run: str) -> None:
    task = ray.remote(num_cpus=0)(lambda: shutil.rmtree(_folder_of(run), ignore_errors=True))
    nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"]]
    places = [NodeAffinitySchedulingStrategy(node, soft=False) for node in nodes]
    pending = [task.options(scheduling_strategy=place).remote() for place in places]
    ray.wait(pending, num_returns=len(pending), timeout=4 * _ANSWER_SECONDS)


def _check_reachable(address: str) -> None:
    """Left to itself, Ray would try a wrong address for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if address.startswith("ray://") else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise InputError(f"--ray takes HOST:PORT or auto, not {address!r}")
    try:
        socket.create_connection((host, port), _ANSWER_SECONDS).close()
    except OSError as error:
        raise ConnectionError(f"no Ray cluster answers at {address}: {error}") from None


def _pack(paths: Iterable[Path]) -> bytes:
    """Files keep their whole paths, and so their places relative to each other."""
    files, size = set(), 0
    for file in (file for path in paths for file in _files_in(Path(os.path.normpath(path)))):
        size += 0 if file in files else file.stat().st_size
        files.add(file)
        if size > MOST_BYTES:
            raise InputError(
                f"the agents' files and the working folder are past the limit of "
                f"{MOST_BYTES // 10**6} MB; run from a folder that holds only what they need"
            )
    archive = io.BytesIO()
    with ZipFile(archive, "w", strict_timestamps=False) as packed:
        for path in Path.cwd(), *sorted(files):
            packed.write(path, "files" / below_root(path))
    return archive.getvalue()


def _files_in(path: Path) -> Iterator[Path]:
    """Hidden files, caches and virtual environments stay at home."""
    if path.is_file():
        yield path
    elif path.is_dir() and path.name != "__pycache__" and not (path / "pyvenv.cfg").exists():
        for entry in path.iterdir():
            leads_back = path.resolve().is_relative_to(entry.resolve())
            if not entry.name.startswith(".") and not leads_back:
                yield from _files_in(entry)


class _Slot:
    def __init__(self, start_task: Callable[..., Any]) -> None:
        self._start_task, self.cancelled = start_task, threading.Event()

    def call(self, method: str, arguments: tuple[Any, ...]) -> Reply:
        news: list[str] = []
        while True:
            pending = self._start_task(method, arguments)
            while not ray.wait([pending], timeout=TICK)[0]:
                if self.cancelled.is_set():
                    ray.cancel(pending, force=True)
                    raise CancelledError
            try:
                reply = ray.get(pending)
                break
            except exceptions.RayError as error:
                if not isinstance(error, _DEATHS) or len(news) == _RETRIES:
                    cause = describe_error(getattr(error, "cause", error))
                    raise ChildProcessError(f"Ray failed: {cause}") from error
                news.append("a worker or a node of the cluster died, and its work went elsewhere")
        if isinstance(reply, Exception):
            raise reply
        return reply[0], [*news, *reply[1]]

    def stop(self) -> None:
        """Ray ends its workers with the run."""


_workers_of_this_process: dict[str, Worker] = {}


def _call_on_node(run: str, order: list[Any], method: str, arguments: tuple[Any, ...]) -> Any:
    """A Ray worker keeps its own watched worker from one task of a run to the next."""
    try:
        if run not in _workers_of_this_process:
            shipment, timeout, code, archive = ray.get(order[0])
            if code != code_digest():
                raise InputError(f"the node {socket.gethostname()} has another Easthaven")
            while _workers_of_this_process:  # an earlier run's, if the caller stays connected
                _workers_of_this_process.popitem()[1].stop()
            root = _unpack(archive, _folder_of(run))
            _workers_of_this_process[run] = Worker(shipment._replace(root=root), timeout)
        return _workers_of_this_process[run].call(method, arguments)
    except (InputError, OSError) as error:
        return error
    except Exception as error:  # a fault of ours, whose traceback would not pickle
        return RuntimeError(f"a worker failed: {describe_error(error)}\n{error.__cause__}")


def _folder_of(run: str) -> Path:
    return Path(tempfile.gettempdir(), f"easthaven-{run}")


def _unpack(archive: bytes, folder: Path) -> Path:
    """Once on each node. The root has the run's name, by which a path is known as the node's."""
    folder.mkdir(mode=0o700, exist_ok=True)
    with FileLock(folder / "lock"), ZipFile(io.BytesIO(archive)) as packed:
        if not (root := folder / folder.name).exists():
            packed.extractall(folder)
            (folder / "files").rename(root)
    return root
