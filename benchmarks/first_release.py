"""Running a script on the first release, so that a speed-up is a ratio measured in one run."""

import os
import subprocess
import sys
from pathlib import Path

COMMIT = "a8275e7"
_ROOT = Path(__file__).parents[1]


def output_of(script: str, *words: str, released: bool) -> str:
    """What the script prints, on one thread, with today's packages or the first release's."""
    env = os.environ | {"OMP_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}
    if released:
        env["PYTHONPATH"] = str(_unpacked())
    return subprocess.check_output([sys.executable, "-P", script, *words], env=env, text=True)


def _unpacked() -> Path:
    """From git, under the names that the packages are imported by."""
    folder = _ROOT / "build" / COMMIT
    for source in "easthaven_env", "agents", "training", "app":
        package = folder / f"easthaven_{source.removeprefix('easthaven_')}"
        if not package.exists():
            archive = subprocess.check_output(["git", "archive", f"{COMMIT}:{source}"], cwd=_ROOT)
            package.mkdir(parents=True)
            subprocess.run(["tar", "-x", "-C", package], input=archive, check=True)
    return folder
