"""Work on a Ray cluster. Each call is a task, so it can go to another node if its own dies."""

import logging
import os
import socket
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zipfile import ZipFile

import ray
from ray import exceptions

from easthaven_agents.internal import describe_error
from easthaven_env.internal import InputError
from easthaven_evaluation.parallel.serving import Reply
from easthaven_evaluation.parallel.shipment import Shipment
from easthaven_evaluation.parallel.worker import TICK, Worker
from easthaven_evaluation.runs.journal import code_digest

MOST_BYTES = 500_000_000  # Ray takes little more
_RETRIES = 5  # of a call whose worker or node died
_DEATHS = (exceptions.WorkerCrashedError, exceptions.NodeDiedError, exceptions.OutOfMemoryError)
_CONNECT_SECONDS = 5
_ROOT = "easthaven-files"


@contextmanager
def cluster_slots(
    address: str, surroundings: Shipment, timeout: float | None, files: Iterable[Path]
) -> Iterator[list["_Slot"]]:
    """One for each CPU that the cluster has now."""
    _check_reachable(address)
    # Ray prints its news to standard output, which is for results.
    with redirect_stdout(sys.stderr), ExitStack() as afterwards:
        archive = Path(
            afterwards.enter_context(tempfile.TemporaryDirectory(".zip", ".")), "all.zip"
        )
        _pack(archive, files)
        try:
            ray.init(
                address,
                runtime_env={"working_dir": str(archive)},
                logging_level=logging.ERROR,
                log_to_driver=False,
            )
        except (RuntimeError, exceptions.RayError) as error:
            raise ConnectionError(f"cannot join the Ray cluster at {address}: {error}") from error
        afterwards.callback(ray.shutdown)
        cpus = int(ray.cluster_resources().get("CPU", 0))
        if not cpus:
            raise InputError(f"the Ray cluster at {address} has no CPUs")
        # Left to itself, Ray retries in silence, and without end where memory ran out.
        task = ray.remote(num_cpus=1, max_retries=0)(_call_on_node)
        # Inside a list, the order is fetched only by a worker that asks for it.
        order = [ray.put((surroundings, timeout, code_digest()))]
        run = uuid.uuid4().hex
        yield [_Slot(task, run, order) for _ in range(cpus)]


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
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except OSError as error:
        raise ConnectionError(f"no Ray cluster answers at {address}: {error}") from None


def _pack(archive: Path, paths: Iterable[Path]) -> None:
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
    with ZipFile(archive, "w", strict_timestamps=False) as packed:
        packed.writestr("README", "")  # Ray would drop a folder that is alone at the top
        for path in Path.cwd(), *sorted(files):
            packed.write(path, f"{_ROOT}{path}")


def _files_in(path: Path) -> Iterator[Path]:
    """Hidden files, caches and virtual environments stay at home."""
    if path.is_file():
        yield path
    elif path.is_dir() and path.name != "__pycache__" and not (path / "pyvenv.cfg").exists():
        for entry in path.iterdir():
            if not entry.name.startswith(".") and not path.resolve().is_relative_to(
                entry.resolve()
            ):
                yield from _files_in(entry)


class _Slot:
    def __init__(self, task: Any, run: str, order: list[Any]) -> None:
        self._task, self._run, self._order = task, run, order
        self.cancelled = threading.Event()

    def call(self, method: str, arguments: tuple[Any, ...]) -> Reply:
        news: list[str] = []
        while True:
            pending = self._task.remote(self._run, self._order, method, arguments)
            while not ray.wait([pending], timeout=TICK)[0]:
                if self.cancelled.is_set():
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
        return Reply(reply.value, [*news, *reply.warnings])

    def stop(self) -> None:
        """Ray ends its workers with the run."""


_workers_of_this_process: dict[str, Worker] = {}


def _call_on_node(run: str, order: list[Any], method: str, arguments: tuple[Any, ...]) -> Any:
    """A Ray worker keeps its own watched worker from one task of a run to the next."""
    try:
        if run not in _workers_of_this_process:
            surroundings, timeout, code = ray.get(order[0])
            if code != code_digest():
                raise InputError(f"the node {socket.gethostname()} has another Easthaven")
            _workers_of_this_process[run] = Worker(surroundings, timeout, root=Path.cwd() / _ROOT)
        return _workers_of_this_process[run].call(method, arguments)
    except (InputError, OSError) as error:
        return error
    except Exception as error:  # a fault of ours, whose traceback would not pickle
        return RuntimeError(f"a worker failed: {describe_error(error)}\n{error.__cause__}")
