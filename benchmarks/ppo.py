"""The speed of `easthaven train ppo` with its defaults, against commit 3e31133.

For the steps a second, the two releases train from scratch in turn on one thread, and the best lap
of each counts, by CPU time. The other cases run the whole command, and want two quiet cores.
"""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from easthaven_training.ppo.trainer import PPOSettings, PPOTrainer

WARM_UP = 327_680  # steps, after which the games are at all stages
LAP = 65_536
LAPS = 5
TURNS = 2
SHORT, SHARED, LONG = "--steps=100000", "--steps=500000", "--steps=5000000"


def measure() -> dict[str, Any]:
    """The steps a second and the shares of today's time, and the times of whole commands."""
    from released import BASELINE, output_of

    turns = [
        [json.loads(output_of(__file__, "alone", commit=each)) for each in (None, BASELINE)]
        for _ in range(TURNS)
    ]
    today, released = (
        max(runs, key=lambda run: run["steps_a_second"]) for runs in zip(*turns, strict=True)
    )
    for commit in None, BASELINE:  # to compile
        run_commands("--steps=1", commit=commit)
    return today | {
        "released_steps_a_second": released["steps_a_second"],
        "short": run_commands(SHORT),
        "released_short": run_commands(SHORT, commit=BASELINE),
        "two_at_once": run_commands(SHARED, at_once=2),
        "two_on_one_thread": run_commands(SHARED, "--threads=1", at_once=2),
        "long": run_commands(LONG, "--threads=1"),
    }


def run_commands(*flags: str, at_once: int = 1, commit: str | None = None) -> dict[str, float]:
    """The seconds of a run from start to exit, and those of its training; by the clock and CPU."""
    from released import environment_of

    env = {name: value for name, value in environment_of(commit).items() if "OMP_" not in name}
    command = [sys.executable, "-P", "-m", "easthaven_app", "train", "ppo", *flags, "--out"]
    with TemporaryDirectory() as parent:
        folders, before = [Path(parent, str(run)) for run in range(at_once)], os.times()
        quiet: Any = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": env}
        runs = [subprocess.Popen([*command, folder], **quiet) for folder in folders]
        if {run.wait() for run in runs} != {0}:
            raise RuntimeError(f"{command} failed")
        _, _, user, system, seconds = (a - b for a, b in zip(os.times(), before, strict=True))
        ends = [json.loads((folder / "run.json").read_text())["curve"][-1] for folder in folders]
    return {
        "seconds": seconds,
        "cpu_seconds": (user + system) / at_once,
        "training_seconds": sum(end["seconds"] for end in ends) / at_once,
        "training_cpu_seconds": sum(end["cpu_seconds"] for end in ends) / at_once,
    }


def _measure_this_release() -> dict[str, Any]:
    trainer = PPOTrainer(PPOSettings())

    def steps_a_second(steps: int) -> float:
        first, began = trainer.model.num_timesteps, time.process_time()
        while trainer.model.num_timesteps < first + steps:
            trainer.learn(0)
        return (trainer.model.num_timesteps - first) / (time.process_time() - began)

    steps_a_second(WARM_UP)
    seconds: dict[str, float] = defaultdict(float)

    def clock(part: str, owner: Any, method: str) -> None:
        untimed = getattr(owner, method)

        def timed(*args: Any, **kwargs: Any) -> Any:
            began = time.process_time()
            result = untimed(*args, **kwargs)
            seconds[part] += time.process_time() - began
            return result

        setattr(owner, method, timed)

    clock("environment", trainer.model.env, "step")
    clock("environment", trainer.model.env, "env_method")  # the masks
    clock("choosing", trainer.model.policy, "forward")
    clock("learning", trainer.model, "train")
    clock("all", trainer, "learn")
    best = max(steps_a_second(LAP) for _ in range(LAPS))

    total = seconds.pop("all")
    shares = {part: spent / total for part, spent in seconds.items()}
    return {"steps_a_second": best, "shares": shares | {"bookkeeping": 1 - sum(shares.values())}}


if __name__ == "__main__":
    print(json.dumps(_measure_this_release() if sys.argv[1:] else measure(), indent=2))
