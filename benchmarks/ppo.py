"""Where the time of `easthaven train ppo` goes, with its defaults, on one thread."""

import json
import time
from collections import defaultdict
from typing import Any

from easthaven_training.ppo.trainer import PPOSettings, PPOTrainer

WARM_UP = 10  # rollouts, after which the games are at all stages
ROLLOUTS = 20


def measure() -> dict[str, float]:
    """Shares of the time, and steps a second."""
    settings = PPOSettings(threads=1)
    trainer = PPOTrainer(settings)
    for _ in range(WARM_UP):
        trainer.learn(0)

    seconds: dict[str, float] = defaultdict(float)

    def clock(part: str, owner: Any, method: str) -> None:
        untimed = getattr(owner, method)

        def timed(*args: Any, **kwargs: Any) -> Any:
            began = time.perf_counter()
            result = untimed(*args, **kwargs)
            seconds[part] += time.perf_counter() - began
            return result

        setattr(owner, method, timed)

    clock("environment", trainer.model.env, "step")
    clock("environment", trainer.model.env, "env_method")  # the masks
    clock("choosing", trainer.model.policy, "forward")
    clock("learning", trainer.model, "train")
    clock("all", trainer, "learn")
    for _ in range(ROLLOUTS):
        trainer.learn(0)

    total = seconds.pop("all")
    shares = {part: spent / total for part, spent in seconds.items()}
    return shares | {
        "bookkeeping": 1 - sum(shares.values()),
        "steps_a_second": ROLLOUTS * settings.games * settings.rollout / total,
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
