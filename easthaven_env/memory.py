"""How much more memory may be taken."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_CGROUP, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# By a line's controller, which cgroup v2 leaves empty: the limit's file, and what counts as used.
_LIMITS = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def available_memory(processes: int) -> int:
    """Bytes, for so many processes together. psutil alone ignores cgroups and `ulimit -v`."""
    rooms = [psutil.virtual_memory().available, *_rooms_in_cgroups()]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            rooms.append(processes * (limit - process.memory_info().vms))
    return max(min(rooms), 0)


def _rooms_in_cgroups() -> Iterator[int]:
    """A container has its limit at the root. Slurm has a job's somewhere above the process."""
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    groups = dict(line.split(":", 2)[1:] for line in lines)
    for controller, (limit, used) in _LIMITS.items():
        group = Path(groups.get(controller, "").lstrip("/"))
        for folder in (_CGROUP / controller / each for each in [group, *group.parents]):
            with suppress(OSError, ValueError, KeyError):  # no such file, or a limit of "max"
                stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield int((folder / limit).read_text()) - int(stat[used])
