"""What the first step and the first comparison cost with nothing compiled, beside a release.

Each run has an empty cache of its own. CPU time includes that of the workers, and wall time needs
a quiet machine with two free cores.
"""

import json
import os
import subprocess
import sys
import tempfile
import time

from released import TURNS, environment_of

FIRST_STEP = "import gymnasium as g; e = g.make('easthaven_env:Easthaven-v0'); e.reset(); e.step(0)"
CASES = {
    "first_step": ["-c", FIRST_STEP],
    "first_compare": ["-m", "easthaven_app", "compare", "--deals=100", "--workers=2"],
}


def measure(*cases: str) -> dict[str, dict[str, dict[str, float]]]:
    return {
        case: {turn: _cold(CASES[case], commit) for turn, commit in TURNS.items()}
        for case in cases or CASES
    }


def _cold(words: list[str], commit: str | None) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        env = environment_of(commit) | {"NUMBA_CACHE_DIR": cache}
        cpu, wall = _cpu_seconds(), time.perf_counter()
        subprocess.run([sys.executable, "-P", *words], env=env, check=True, capture_output=True)
        return {"cpu_seconds": _cpu_seconds() - cpu, "wall_seconds": time.perf_counter() - wall}


def _cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:]), indent=2))
