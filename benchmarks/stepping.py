"""Steps a second of each environment, and of its baselines, on random legal actions.

Each case records its actions first, and then replays them on the clock, so that choosing them
costs nothing. The cases take turns and the best lap counts, so that all meet the same machine.
Times are the CPU time of the process, except with two threads. Pgx is measured if it is installed.
"""

import importlib.util
import json
import sys
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import psutil
import pyspiel

from easthaven_env import DEAL
from easthaven_env.core.position import Array
from easthaven_env.envs.vector import EasthavenVectorEnv

Lap = Callable[[], float]  # steps a second

LAPS = 5
WARM_UP = 150  # steps before the clock starts, so that the games are at all stages


def measure() -> dict[str, float]:
    from released import BASELINE, output_of  # not on the path of the baseline's process

    cases = {
        "open_spiel": _open_spiel(),
        "single": single(),
        "sync_vector": vector(1024, steps=20, vectorization_mode="sync"),
        "compact_64": vector(64, steps=2000),
        "compact_1024": vector(1024, steps=300),
        "compact_16384": vector(16384, steps=40, num_threads=1),
        "compact_16384_two_threads": vector(16384, steps=40, num_threads=2),
        "rich_1024": vector(1024, steps=200, observation="rich"),
        "open_single": single("EasthavenOpen-v0"),
        "open_compact_1024": vector(1024, steps=300, name="EasthavenOpen-v0"),
        "open_rich_1024": vector(1024, steps=200, name="EasthavenOpen-v0", observation="rich"),
        "filling_1024": _filling(1024),
        "released_compact_1024": lambda: float(output_of(__file__, "compact", commit=BASELINE)),
    }
    if importlib.util.find_spec("pgx"):
        # JAX's threads inherit one core. On several they would spin, and be charged for that.
        cores = psutil.Process().cpu_affinity()
        psutil.Process().cpu_affinity(cores[:1])
        cases |= {f"pgx_{game}": _pgx(game, 1024) for game in ("2048", "connect_four")}
        psutil.Process().cpu_affinity(cores)
    return best_laps(cases)


def best_laps(cases: dict[str, Lap]) -> dict[str, float]:
    laps = [{name: lap() for name, lap in cases.items()} for _ in range(LAPS)]
    return {name: max(lap[name] for lap in laps) for name in cases}


def bytes_a_game(games: int) -> float:
    """The peak of all that an environment allocates, a step's results included."""
    tracemalloc.start()
    try:
        envs = EasthavenVectorEnv(games)
        envs.reset()
        envs.step(np.full(games, DEAL))
        return tracemalloc.get_traced_memory()[1] / games
    finally:
        tracemalloc.stop()


def _any_allowed(masks: Array, rng: np.random.Generator) -> Array:
    return (masks * rng.integers(1, 128, masks.shape, np.int8)).argmax(-1)


def vector(games: int, steps: int, name: str = "Easthaven-v0", **options: Any) -> Lap:
    recorder, rng = gymnasium.make_vec(name, games), np.random.default_rng(0)
    _, info = recorder.reset(seed=0)
    script = []
    for _ in range(WARM_UP + LAPS * steps):
        script.append(_any_allowed(info["action_mask"], rng))
        info = recorder.step(script[-1])[-1]

    envs, actions = gymnasium.make_vec(name, games, **options), iter(script)
    envs.reset(seed=0)
    for _ in range(WARM_UP):
        envs.step(next(actions))

    clock = time.perf_counter if options.get("num_threads", 1) > 1 else time.process_time

    def lap() -> float:
        began = clock()
        for _ in range(steps):
            info = envs.step(next(actions))[-1]
        seconds = clock() - began
        assert not info["illegal_action"].any()
        return games * steps / seconds

    return lap


def single(name: str = "Easthaven-v0", steps: int = 20_000) -> Lap:
    env, rng = gymnasium.make(name), np.random.default_rng(0)
    _, info = env.reset(seed=0)
    script = []
    for _ in range(steps):
        script.append(int(_any_allowed(info["action_mask"], rng)))
        _, _, terminated, truncated, info = env.step(script[-1])
        if terminated or truncated:
            _, info = env.reset()

    def lap() -> float:
        env.reset(seed=0)
        began = time.process_time()
        for action in script:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return steps / (time.process_time() - began)

    return lap


def _open_spiel(games: int = 50) -> Lap:
    """Its `solitaire` is Klondike. Turning a card is a step of chance, which we do not count."""
    game, rng = pyspiel.load_game("solitaire"), np.random.default_rng(0)
    scripts = []
    for _ in range(games):
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(rng.choice(state.legal_actions()))
        scripts.append(state.history())

    def lap() -> float:
        steps, began = 0, time.process_time()
        for script in scripts:
            state = game.new_initial_state()
            for action in script:
                if not state.is_chance_node():
                    state.observation_tensor()
                    state.legal_actions_mask()
                    steps += 1
                state.apply_action(action)
        return steps / (time.process_time() - began)

    return lap


def _pgx(game: str, games: int, steps: int = 100) -> Lap:
    """One compiled call a step, which starts ended games anew, as ours does."""
    jax, pgx = importlib.import_module("jax"), importlib.import_module("pgx")
    jax.config.update("jax_platforms", "cpu")
    env, rng = pgx.make(game), np.random.default_rng(0)
    auto_reset = importlib.import_module("pgx.experimental").auto_reset
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    keys = list(jax.random.split(jax.random.PRNGKey(0), (1 + WARM_UP + steps, games)))
    state = start = jax.jit(jax.vmap(env.init))(keys.pop())
    script: list[tuple[Any, Any]] = []
    for index, key in enumerate(keys):
        if index == WARM_UP:
            start, script = state, []
        action = jax.numpy.asarray(_any_allowed(np.asarray(state.legal_action_mask), rng))
        script.append((action, key))
        state = step(state, action, key)

    def lap() -> float:
        state, began = start, time.process_time()
        for action, key in script:
            state = step(state, action, key)
        jax.block_until_ready(state)
        return games * steps / (time.process_time() - began)

    return lap


def _filling(games: int, steps: int = 2000) -> Lap:
    """What no step can beat: fresh arrays of its size, with every byte written."""
    observations, info = EasthavenVectorEnv(games).reset()

    def lap() -> float:
        began = time.process_time()
        for _ in range(steps):
            np.empty_like(observations).fill(1)
            np.empty_like(info["action_mask"]).fill(1)
        return games * steps / (time.process_time() - began)

    return lap


if __name__ == "__main__":
    if sys.argv[1:] == ["compact"]:  # how `measure` runs the baseline
        compact = vector(1024, steps=300)
        print(max(compact() for _ in range(LAPS)))
    else:
        print(json.dumps(measure(), indent=2))
