"""The planner's time a game against commit 3e31133's, and its training on two workers.

The second is timed by the clock, so use a quiet machine with two free cores.
"""

import json
import sys
import time
from contextlib import ExitStack

from easthaven_training import evaluate

DEALS = range(10_000, 11_000)
TRAINING_SECONDS = 20


def ms_a_game(rules: str) -> float:
    """CPU time. Either release can run this."""
    evaluate(["planner"], DEALS[:10], rules=rules, budget=None)  # compiles
    began = time.process_time()
    evaluate(["planner"], DEALS, rules=rules, budget=None)
    return 1000 * (time.process_time() - began) / len(DEALS)


def training_games_a_second(workers: int) -> float:
    """From the shipped weights, since a game's length depends on how well it is played."""
    from easthaven_agents.shipped import shipped_model
    from easthaven_training.planner.trainer import PlannerTrainer
    from easthaven_training.settings import PlannerSettings

    shipped = str(shipped_model("planner", "standard", ".npz"))
    with ExitStack() as stack:
        trainer = PlannerTrainer(PlannerSettings(start_from=shipped, workers=workers), stack)
        for _ in range(4):  # until the workers are in their stride
            trainer.learn(0.5)
        began, games = time.perf_counter(), trainer.games
        while (seconds := time.perf_counter() - began) < TRAINING_SECONDS:
            trainer.learn(0.5)
        return (trainer.games - games) / seconds


def measure() -> dict[str, dict[str, float]]:
    from released import TURNS, output_of

    figures = {
        rules: {
            name: float(output_of(__file__, rules, commit=commit)) for name, commit in TURNS.items()
        }
        for rules in ("standard", "kings")
    }
    training = {"one": training_games_a_second(1), "two": training_games_a_second(2)}
    return figures | {"training": training}


if __name__ == "__main__":
    print(ms_a_game(sys.argv[1]) if sys.argv[1:] else json.dumps(measure(), indent=2))
