"""Running `compare` and `study` in tests, and comparing what they give."""

import subprocess
import sys
import time

import psutil

COMMAND = [sys.executable, "-P", "-m", "easthaven_app"]


def start(*words, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, words)], **pipes, **options)


def wait_until(condition, process=None, seconds=200):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def untimed(summary):
    """Times are all that may differ between two runs."""
    return summary | {"agents": [row | {"ms_per_game": None} for row in summary["agents"]]}


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
