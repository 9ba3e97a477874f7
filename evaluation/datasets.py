"""An agent's games as a Minari dataset."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import gymnasium
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import create_namespace, list_local_namespaces
from minari.storage import get_dataset_path
from tqdm import tqdm

from easthaven_agents import Agent, make_agent
from easthaven_agents.internal import AgentError, AgentSpec, Ending, play_game
from easthaven_env import Rules, View
from easthaven_env.internal import InputError, whole_number
from easthaven_evaluation.referee import game_seed, seed_global_generators

FORMAT_VERSION = 1
MAX_ID_LENGTH = 200

_DATASET_ID = re.compile(r"([\w-]{2,}/)*[\w-]+-v(0|[1-9][0-9]*)", re.ASCII)


class Recording(NamedTuple):
    dataset_id: str
    path: Path
    episodes: int
    steps: int
    endings: Counter[Ending]


def record(
    agent: str,
    games: int,
    rules: Rules | str = "standard",
    *,
    seed: int = 0,
    observation: str = "compact",
    reward: str = "win",
    dataset_id: str | None = None,
    progress: bool = False,
) -> Recording:
    """Write a dataset into Minari's own folder. It appears there whole, or not at all.

    The environment shuffles each game from the episode's seed, so no numbered deal is used.
    """
    spec, rules = AgentSpec.parse(agent), Rules.parse(rules)
    games, seed = whole_number(games, "the number of games", 1), whole_number(seed, "the seed")
    dataset_id = _free_id(spec, rules) if dataset_id is None else _checked_id(dataset_id)
    env = gymnasium.make("Easthaven-v0", rules=str(rules), observation=observation, reward=reward)
    player = make_agent(spec, rules)
    endings = Counter(dict.fromkeys(Ending, 0))

    def episodes() -> Iterator[EpisodeBuffer]:
        for index in tqdm(range(games), unit="game", leave=False, disable=not progress):
            episode = _Episode(env, _episode_seed(seed, index))
            try:
                endings[episode.played_by(player, seed)] += 1
            except AgentError as error:
                where = f"agent {spec.text!r} in game {index + 1} (reset seed {episode.seed})"
                raise AgentError(f"{where} {error}") from error.__cause__
            if episode.actions:  # Minari cannot hold an episode without a step
                yield episode.buffer()

    # Minari lists no hidden folder, so it never meets half a dataset. It cannot write to a
    # relative path.
    with TemporaryDirectory(prefix=".recording-", dir=get_dataset_path().absolute()) as folder:
        draft = Path(folder, "dataset")
        draft.mkdir()
        storage = MinariStorage.new(
            draft / "data", env.observation_space, env.action_space, env.spec
        )
        storage.update_episodes(episodes())
        if not storage.total_episodes:
            raise InputError(f"agent {spec.text!r} made no move in any game: nothing to record")
        storage.update_metadata(_metadata(dataset_id, spec, rules, seed, endings))
        counts = storage.total_episodes, storage.total_steps
        return Recording(dataset_id, _publish(draft, dataset_id), *counts, endings)


class _Episode:
    """One episode of the environment, which `play_game` plays as it would a `Game`."""

    def __init__(self, env: gymnasium.Env[Any, Any], seed: int) -> None:
        self._env, self.seed = env, seed
        observation, info = env.reset(seed=seed)
        self._observations, self._infos = [observation], [info]
        self._rewards: list[float] = []
        self.actions: list[int] = []
        self.over = self.won = False

    def played_by(self, agent: Agent, seed: int) -> Ending:
        # Not the episode's seed, from which an agent could work out the hidden cards.
        seed = game_seed(self.view(), seed)
        seed_global_generators(seed)
        return play_game(agent, self, seed)

    def view(self) -> View:
        return self._env.get_wrapper_attr("view")()

    def play(self, action: int) -> None:
        observation, reward, self.over, _, info = self._env.step(action)
        if info["illegal_action"]:
            raise InputError(f"action {action} is not legal here")
        self.won = info["is_success"]
        self.actions.append(int(action))
        self._observations.append(observation)
        self._infos.append(info)
        self._rewards.append(float(reward))

    def buffer(self) -> EpisodeBuffer:
        """Built here, since Minari's own collector needs jax. A resignation is a truncation."""
        before_last = [False] * (len(self.actions) - 1)
        infos = {key: np.array([info[key] for info in self._infos]) for key in self._infos[0]}
        return EpisodeBuffer(
            seed=self.seed,
            observations=self._observations,
            actions=self.actions,
            rewards=self._rewards,
            terminations=[*before_last, self.over],
            truncations=[*before_last, not self.over],
            infos=infos,
        )


def _episode_seed(seed: int, index: int) -> int:
    """63 bits, so that datasets of different seeds share no game."""
    return int(np.random.SeedSequence(seed, spawn_key=[index]).generate_state(1, np.uint64)[0]) >> 1


def _metadata(
    dataset_id: str, spec: AgentSpec, rules: Rules, seed: int, endings: Counter[Ending]
) -> dict[str, Any]:
    return {
        "dataset_id": dataset_id,
        "minari_version": minari.__version__,
        "algorithm_name": spec.text,
        "description": f"Easthaven solitaire under the rules {rules}, played by a program. "
        "infos['action_mask'][t] marks the legal actions for observations[t].",
        "easthaven": {
            "format": FORMAT_VERSION,
            "rules": str(rules),
            "seed": seed,
            "endings": dict(endings),
        },
    }


def _free_id(spec: AgentSpec, rules: Rules) -> str:
    """Such as easthaven/standard/heuristic-v0, with the first version that is not taken."""
    agent = spec.name or (spec.path.stem if spec.path else "")
    stem = f"easthaven/{_slug(str(rules))}/{_slug(agent) or 'agent'}"
    names = (f"{stem}-v{version}" for version in count())
    return next(name for name in names if not get_dataset_path(name).exists())


def _slug(text: str) -> str:
    return "-".join(re.findall(r"\w+", text.lower(), re.ASCII))[:80]


def _checked_id(dataset_id: str) -> str:
    if len(dataset_id) > MAX_ID_LENGTH or not _DATASET_ID.fullmatch(dataset_id):
        raise InputError(
            f"{reprlib.repr(dataset_id)} is not a dataset id: write name-v0 or folder/name-v0, "
            f"in at most {MAX_ID_LENGTH} letters, digits, - and _"
        )
    if (path := get_dataset_path(dataset_id)).exists():
        raise InputError(f"the dataset {dataset_id} exists already, at {path}; choose another id")
    return dataset_id


def _publish(draft: Path, dataset_id: str) -> Path:
    namespace = dataset_id.rpartition("/")[0]
    if namespace and namespace not in list_local_namespaces():
        create_namespace(namespace)
    return draft.rename(get_dataset_path(_checked_id(dataset_id)))
