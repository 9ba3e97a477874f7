"""Running a script on a released commit, so that a speed-up is a ratio measured in one run."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

FIRST = "a8275e7"
BASELINE = "3e31133"
TURNS = {"today": None, "released": BASELINE}  # the commits that most benchmarks compare
_ROOT = Path(__file__).parents[1]


def output_of(script: str, *words: str, commit: str | None) -> str:
    """What the script prints, on one thread, with that commit's packages, or None for today's."""
    env = environment_of(commit) | {"OMP_NUM_THREADS": "1"}
    return subprocess.check_output([sys.executable, "-P", script, *words], env=env, text=True)


def environment_of(commit: str | None) -> dict[str, str]:
    """The variables under which `python -P` imports that commit's packages."""
    env = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    return env if commit is None else env | {"PYTHONPATH": str(_unpacked(commit))}


def _unpacked(commit: str) -> Path:
    """From git, under the names that the packages are imported by."""
    folder = _ROOT / "build" / commit
    project = tomllib.loads(_git("show", f"{commit}:pyproject.toml").decode())
    for name, source in project["tool"]["setuptools"]["package-dir"].items():
        if not (package := folder / name).exists():
            archive = _git("archive", f"{commit}:{source}")
            package.mkdir(parents=True)
            subprocess.run(["tar", "-x", "-C", package], input=archive, check=True)
    return folder


def _git(*words: str) -> bytes:
    return subprocess.check_output(["git", *words], cwd=_ROOT)
