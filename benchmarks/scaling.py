"""How `compare` and `study` scale: two workers against one, and ten times the deals.

Each run is the whole command, start-up included, so use a quiet machine with two free cores.
"""

import argparse
import json
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

_SECONDS_BETWEEN_SAMPLES = 0.1


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(deals: int = 3000, agents: tuple[str, ...] = ()) -> dict[str, dict[str, Any]]:
    """For each command, the costs of three runs and the ratios between them.

    Memory is the peak of the resident memory of all its processes together, which counts the
    libraries that they share once for each. No `agents` means the default ones.
    """
    figures = {}
    for command in (["compare", *agents], ["study"]):
        _cost(command, deals=2, workers=1)  # compiles
        one, two = _cost(command, deals, workers=1), _cost(command, deals, workers=2)
        tenfold = _cost(command, 10 * deals, workers=2)
        figures[command[0]] = {
            "deals": deals,
            "one_worker": one._asdict(),
            "two_workers": two._asdict(),
            "tenfold_deals": tenfold._asdict(),
            "two_workers_speedup": one.seconds / two.seconds,
            "tenfold_time_ratio": tenfold.seconds / two.seconds,
            "tenfold_memory_ratio": tenfold.megabytes / two.megabytes,
        }
    return figures


def _cost(command: list[str], deals: int, workers: int) -> Cost:
    words = [*command, f"--deals={deals}", f"--workers={workers}"]
    began, peak = time.perf_counter(), 0
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "easthaven_app", *words], stdout=subprocess.DEVNULL
    ) as run:
        while run.returncode is None:
            peak = max(peak, _resident_bytes(run.pid))
            with suppress(subprocess.TimeoutExpired):
                run.wait(_SECONDS_BETWEEN_SAMPLES)
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, run.args)
    return Cost(time.perf_counter() - began, peak / 1e6)


def _resident_bytes(pid: int) -> int:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        return sum(each.memory_info().rss for each in [parent, *parent.children(recursive=True)])
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", help="for compare (default: its own)")
    parser.add_argument("--deals", type=int, default=3000, help="of the smaller runs")
    args = parser.parse_args()
    print(json.dumps(measure(args.deals, tuple(args.agents)), indent=2))


if __name__ == "__main__":
    main()
