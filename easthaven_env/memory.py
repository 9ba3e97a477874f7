"""How much more memory may be taken."""

from contextlib import suppress
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")


def available_memory(processes: int) -> int:
    """Bytes, for so many processes together. psutil alone ignores containers and `ulimit -v`."""
    rooms = [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):  # no such file, or a limit of "max"
        used = dict(line.split() for line in (_CGROUP / "memory.stat").read_text().splitlines())
        rooms.append(int((_CGROUP / "memory.max").read_text()) - int(used["anon"]))
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            rooms.append(processes * (limit - process.memory_info().vms))
    return max(min(rooms), 0)
