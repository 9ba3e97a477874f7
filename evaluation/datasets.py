"""An agent's games as a Minari dataset."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from easthaven_agents.internal import AgentSpec, Ending
from easthaven_env import Rules
from easthaven_env.internal import InputError, deal_in, require_extra, whole_number
from easthaven_evaluation.parallel.executors import TIMEOUT
from easthaven_evaluation.parallel.scheduler import progress_bar
from easthaven_evaluation.runs.player import Player, open_player

FORMAT_VERSION = 1


class Recording(NamedTuple):
    dataset_id: str
    path: Path
    episodes: int
    steps: int
    endings: Counter[str]


def record(
    agent: Any,
    games: int = 1000,
    rules: Rules | str = "standard",
    *,
    seed: int = 0,
    observation: str = "compact",
    reward: str = "win",
    dataset_id: str | None = None,
    progress: bool = False,
    timeout: float | None = TIMEOUT,
) -> Recording:
    """Write a dataset into Minari's own folder. It appears there whole, or not at all.

    The environment shuffles each game from the episode's seed, so no numbered deal is used.
    `timeout` is as in `replay`.
    """
    require_extra("datasets")
    from easthaven_evaluation import minari_files

    rules, seed = Rules.parse(rules), whole_number(seed, "the seed")
    games = whole_number(games, "the number of games", 1)
    if dataset_id is not None:
        minari_files.check_id(dataset_id)
    env = gymnasium.make("Easthaven-v0", rules=str(rules), observation=observation, reward=reward)
    endings = Counter[str](dict.fromkeys(Ending, 0))

    with (
        open_player(agent, rules, seed, timeout) as player,
        progress_bar(games, 0, progress, unit="game") as bar,
        minari_files.draft(env) as draft,
    ):
        for first in range(0, games, player.batch_size):
            indices = range(first, min(first + player.batch_size, games))
            for episode_seed, ending, actions in _play(player, env, seed, indices):
                endings[ending] += 1
                if actions:  # Minari cannot hold an episode without a step
                    draft.add(**_episode(env, episode_seed, actions))
                bar.update()
        if not draft.episodes:
            raise InputError(f"agent {player.name!r} made no move in any game: nothing to record")
        stem = f"easthaven/{_slug(str(rules))}/{_slug(_short_name(agent, player)) or 'agent'}"
        dataset_id = dataset_id or minari_files.free_id(stem)
        path = draft.publish(dataset_id, _metadata(player.name, rules, seed, endings))
    return Recording(dataset_id, path, draft.episodes, draft.steps, endings)


def _play(
    player: Player, env: gymnasium.Env[Any, Any], seed: int, indices: range
) -> Iterator[tuple[int, Ending, list[int]]]:
    """The agent never gets an episode's seed, from which it could work out the hidden cards."""
    seeds, deals = [_episode_seed(seed, index) for index in indices], []
    for episode_seed in seeds:
        env.reset(seed=episode_seed)
        deals.append(deal_in(env))
    names = [f"{index + 1} (reset seed {each})" for index, each in zip(indices, seeds, strict=True)]
    for episode_seed, game in zip(seeds, player.play(deals, "in game", names), strict=True):
        yield episode_seed, *game


def _episode(env: gymnasium.Env[Any, Any], seed: int, actions: list[int]) -> dict[str, Any]:
    """Built here, since Minari's own collector needs jax. A resignation is a truncation."""
    observation, info = env.reset(seed=seed)
    observations, rewards, ends, _, later_infos = zip(*map(env.step, actions), strict=True)
    return {
        "seed": seed,
        "observations": [observation, *observations],
        "actions": actions,
        "rewards": list(rewards),
        "terminations": list(ends),
        "truncations": [*ends[:-1], not ends[-1]],
        "infos": {key: np.array([each[key] for each in (info, *later_infos)]) for key in info},
    }


def _episode_seed(seed: int, index: int) -> int:
    """63 bits, so that datasets of different seeds share no game."""
    return int(np.random.SeedSequence(seed, spawn_key=[index]).generate_state(1, np.uint64)[0]) >> 1


def _metadata(agent: str, rules: Rules, seed: int, endings: Counter[str]) -> dict[str, Any]:
    return {
        "algorithm_name": agent,
        "description": f"Easthaven solitaire under the rules {rules}, played by a program. "
        "infos['action_mask'][t] marks the legal actions for observations[t].",
        "easthaven": {
            "format": FORMAT_VERSION,
            "rules": str(rules),
            "seed": seed,
            "endings": dict(endings),
        },
    }


def _short_name(agent: Any, player: Player) -> str:
    if not isinstance(agent, str | os.PathLike):
        return player.name
    spec = AgentSpec.parse(agent)
    return spec.name or (spec.path.stem if spec.path else "")


def _slug(text: str) -> str:
    return "-".join(re.findall(r"\w+", text.lower(), re.ASCII))[:80]
