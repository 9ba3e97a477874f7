"""Lanes on a Ray cluster. Each batch is a task, so Ray does it again elsewhere if a node dies."""

import logging
import shutil
import socket
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from easthaven_agents.internal import describe_error
from easthaven_env.internal import InputError
from easthaven_evaluation.referee import Job
from easthaven_evaluation.running.bundle import Bundle
from easthaven_evaluation.running.lanes import Batch, Lane
from easthaven_evaluation.running.provenance import code_digest
from easthaven_evaluation.running.worker_process import sendable
from easthaven_evaluation.running.workers import Worker

_RETRIES = 5  # of a batch whose worker or node died
_CONNECT_SECONDS = _TIDYING_SECONDS = 5
_TICK = 0.2  # seconds between two looks at whether a lane was closed


class _Order(NamedTuple):
    """What a node needs to know, stored once in the cluster."""

    bundle: Bundle
    code: str
    timeout: float | None


@contextmanager
def cluster_lanes(
    address: str, job: Job, files: list[Path], timeout: float | None
) -> Iterator[list[Lane]]:
    """One lane for each CPU that the cluster has now."""
    order = _Order(Bundle.pack(job, files), code_digest(job), timeout)
    _check_reachable(address)
    # Ray prints its news to standard output, which is for results.
    with redirect_stdout(sys.stderr), ExitStack() as afterwards:
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (RuntimeError, ray.exceptions.RayError) as error:
            raise ConnectionError(f"cannot join the Ray cluster at {address}: {error}") from error
        afterwards.callback(ray.shutdown)
        cpus = int(ray.cluster_resources().get("CPU", 0))
        if not cpus:
            raise InputError(f"the Ray cluster at {address} has no CPUs")
        task = ray.remote(num_cpus=1, max_retries=_RETRIES)(_run_on_node)
        run, stored = uuid.uuid4().hex, ray.put(order)
        if files:
            afterwards.callback(_remove_copies, run)
        yield [_ClusterLane(task, run, stored) for _ in range(cpus)]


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


class _ClusterLane:
    def __init__(self, task: Any, run: str, order: Any) -> None:
        self._task, self._run, self._order = task, run, order
        self._closed = False

    def run(self, numbers: list[int]) -> Batch:
        try:
            # Inside a list, the order is fetched only by a worker that asks for it.
            pending = self._task.remote(self._run, [self._order], numbers)
            while not ray.wait([pending], timeout=_TICK)[0]:
                if self._closed:
                    raise RuntimeError("the lane is closed")
            reply = ray.get(pending)
        except ray.exceptions.RayError as error:
            cause = describe_error(getattr(error, "cause", error))
            raise ChildProcessError(f"Ray failed on deal {numbers[0]}: {cause}") from error
        if isinstance(reply, Exception):
            raise reply
        return reply

    def close(self) -> None:
        self._closed = True


_lanes_of_this_process: dict[str, Lane] = {}


def _run_on_node(run: str, order: list[Any], numbers: list[int]) -> Batch | Exception:
    """A Ray worker keeps its agents from one task of a run to the next."""
    try:
        if run not in _lanes_of_this_process:
            _lanes_of_this_process[run] = _lane_on_node(run, ray.get(order[0]))
        return _lanes_of_this_process[run].run(numbers)
    except Exception as error:
        return sendable(error)


def _lane_on_node(run: str, order: _Order) -> Lane:
    job = order.bundle.job
    if code_digest(job) != order.code:
        raise InputError(f"the node {socket.gethostname()} has another version of Easthaven")
    if not order.bundle.files:
        return Worker(job, order.timeout)
    _folder_of_copies(run).mkdir(0o700, exist_ok=True)
    job, folder, search_path = order.bundle.unpack(_folder_of_copies(run))
    return Worker(job, order.timeout, folder, search_path)


def _folder_of_copies(run: str) -> Path:
    return Path(tempfile.gettempdir(), f"easthaven-{run}")


def _remove_copies(run: str) -> None:
    """From here, because Ray ends its workers without letting them tidy up."""
    remove = ray.remote(num_cpus=0)(
        lambda: shutil.rmtree(_folder_of_copies(run), ignore_errors=True)
    )
    nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"]]
    pending = [
        remove.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False)
        ).remote()
        for node in nodes
    ]
    ray.wait(pending, num_returns=len(pending), timeout=_TIDYING_SECONDS)
