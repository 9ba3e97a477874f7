"""The speed of `easthaven train ppo` with its defaults, on one thread, against commit 3e31133.

The two releases train from scratch in turn, and the best lap of each counts, by CPU time.
"""

import json
import sys
import time
from collections import defaultdict
from typing import Any

from easthaven_training.ppo.trainer import PPOSettings, PPOTrainer

WARM_UP = 327_680  # steps, after which the games are at all stages
LAP = 65_536
LAPS = 5
TURNS = 2


def measure() -> dict[str, Any]:
    """The steps a second of both releases, and the shares of today's time."""
    from released import BASELINE, output_of

    turns = [
        [json.loads(output_of(__file__, "alone", commit=each)) for each in (None, BASELINE)]
        for _ in range(TURNS)
    ]
    today, released = (
        max(runs, key=lambda run: run["steps_a_second"]) for runs in zip(*turns, strict=True)
    )
    return today | {"released_steps_a_second": released["steps_a_second"]}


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
