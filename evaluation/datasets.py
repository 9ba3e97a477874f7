"""An agent's games as a Minari dataset."""

import os
import re
import reprlib
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from easthaven_agents.loading.specs import AgentSpec
from easthaven_agents.playing import Ending
from easthaven_env import InputError, Rules, __version__
from easthaven_env.checks import require_extra, whole_number
from easthaven_env.envs.single import deal_in
from easthaven_env.files import draft_prefix
from easthaven_env.kernels import MAX_ACTIONS
from easthaven_evaluation.parallel.executors import TIMEOUT
from easthaven_evaluation.parallel.scheduler import progress_bar
from easthaven_evaluation.runs.experiment import Deals, Label, checked_deals
from easthaven_evaluation.runs.referee import Player, open_player

Reset = dict[str, Any]  # the arguments of an episode's `reset`, which Minari stores with it

FORMAT_VERSION = 1
MOST_GAMES = 1_000_000
MAX_ID_LENGTH = 200

_DATASET_ID = re.compile(r"([\w-]{2,}/)*[\w-]+-v(0|[1-9][0-9]*)", re.ASCII)
_EPISODES_A_WRITE = 16
_BYTES_A_STEP, _STEPS_OF_OVERHEAD = 4000, 30  # generous, for the rich observation


class Recording(NamedTuple):
    """What `record` wrote.

    Attributes:
        dataset_id, path: the name that Minari loads it by, and its folder.
        episodes, steps: how many it holds.
        endings: how many games ended in each way, with those that had no step to keep.
    """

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
    deals: Deals | None = None,
    seed: int = 0,
    observation: str = "compact",
    reward: str = "win",
    dataset_id: str | None = None,
    progress: bool = False,
    timeout: float | None = TIMEOUT,
) -> Recording:
    """Write a dataset into Minari's own folder. It appears there whole, or not at all.

    An agent with second chances plays in EasthavenRetry-v0. `timeout` is as in `replay`.

    Args:
        games: how many to play. Each is shuffled from its episode's seed, and is no numbered deal.
        deals: as in `evaluate`, to be played in place of shuffled games.
    """
    require_extra("datasets")
    rules, seed = Rules.parse(rules), whole_number(seed, "the seed")
    labels = None if deals is None else checked_deals(deals)
    games = whole_number(len(labels) if labels else games, "the number of games", 1, MOST_GAMES)
    if dataset_id is not None:
        _check_id(dataset_id)
    options: dict[str, Any] = {"rules": str(rules), "observation": observation, "reward": reward}
    env = gymnasium.make("Easthaven-v0", **options)
    endings = Counter[str](dict.fromkeys(Ending, 0))

    with (
        open_player(agent, rules, seed, timeout) as player,
        progress_bar(games, 0, progress, unit="game") as bar,
        # Minari lists no hidden folder.
        TemporaryDirectory(
            prefix=draft_prefix(_path_of(), ".recording-"), dir=_path_of()
        ) as folder,
    ):
        if chances := player.second_chances:  # each attempt may take as long as a whole game
            options["max_episode_steps"] = (MAX_ACTIONS + 1) * (
                chances.undos + chances.restarts + 1
            )
            env = gymnasium.make("EasthavenRetry-v0", **options, **vars(chances))
        draft = _Draft(Path(folder, "dataset"), env)
        for first in range(0, games, player.batch_size):
            indices = range(first, min(first + player.batch_size, games))
            resets = [_reset_for(index, seed, labels) for index in indices]
            for reset, (ending, actions) in zip(
                resets, _play(player, env, indices, resets), strict=True
            ):
                endings[ending] += 1
                if actions:  # Minari cannot hold an episode without a step
                    draft.add(_episode(env, reset, actions))
                bar.update()
        if not draft.episodes:
            raise InputError(f"agent {player.name!r} made no move in any game: nothing to record")
        name = (_slug(_short_name(agent, player)) or "agent") + "-retry" * bool(chances)
        usual_id = f"easthaven/{_slug(str(rules))}/{name}-v0"
        taken = draft.publish(dataset_id or usual_id, _metadata(player, rules, seed, endings))
    if dataset_id not in (None, taken):
        warnings.warn(f"{dataset_id} was taken meanwhile, so this dataset is {taken}", stacklevel=2)
    return Recording(taken, _path_of(taken), draft.episodes, draft.steps, endings)


class _Draft:
    """A dataset as it is written. Minari is an extra, so it is imported only when needed."""

    def __init__(self, folder: Path, env: gymnasium.Env[Any, Any]) -> None:
        from minari.dataset.minari_storage import MinariStorage

        self._folder, self._waiting = folder, list[dict[str, Any]]()
        self.episodes = self.steps = 0
        folder.mkdir()
        self._check_room()
        spaces = env.observation_space, env.action_space
        self._storage = MinariStorage.new(folder / "data", *spaces, env.spec)

    def add(self, episode: dict[str, Any]) -> None:
        self._waiting.append(episode)
        self.episodes, self.steps = self.episodes + 1, self.steps + len(episode["actions"])
        if len(self._waiting) == _EPISODES_A_WRITE:
            self._write()

    def publish(self, first_id: str, metadata: dict[str, Any]) -> str:
        """Under this id, or its next free version. Renaming claims one, since it replaces none."""
        import minari
        from minari.namespace import create_namespace

        self._write()
        if namespace := first_id.rpartition("/")[0]:
            with suppress(ValueError):  # it exists
                create_namespace(namespace)
        stem, _, first = first_id.rpartition("-v")
        ids = (f"{stem}-v{version}" for version in count(int(first)))
        file = self._folder / "data" / "metadata.json"
        unnamed = file.read_bytes()
        while True:
            dataset_id = next(each for each in ids if not _path_of(each).exists())
            own = {"dataset_id": dataset_id, "minari_version": minari.__version__}
            self._storage.update_metadata(own | metadata)
            try:
                self._folder.rename(_path_of(dataset_id))
                return dataset_id
            except OSError:
                if not _path_of(dataset_id).exists():
                    raise
                file.write_bytes(unnamed)  # Minari lets an id be set only once

    def _write(self) -> None:
        from minari.data_collector import EpisodeBuffer

        self._check_room()
        self._storage.update_episodes([EpisodeBuffer(**episode) for episode in self._waiting])
        self._waiting = []

    def _check_room(self) -> None:
        """A write that fails crashes h5py, so try first whether the dataset's file could grow."""
        steps = sum(len(episode["actions"]) + _STEPS_OF_OVERHEAD for episode in self._waiting)
        try:
            with TemporaryFile(dir=self._folder) as trial:
                trial.seek(sum(file.stat().st_size for file in self._folder.rglob("*.hdf5")))
                trial.write(bytes(_BYTES_A_STEP * (steps + _STEPS_OF_OVERHEAD)))
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(_path_of())) from None


def _path_of(dataset_id: str = "") -> Path:
    """Minari cannot write to a relative path."""
    from minari.storage import get_dataset_path

    return get_dataset_path(dataset_id).absolute()


def _check_id(dataset_id: str) -> None:
    if len(dataset_id) > MAX_ID_LENGTH or not _DATASET_ID.fullmatch(dataset_id):
        raise InputError(
            f"{reprlib.repr(dataset_id)} is not a dataset id: write name-v0 or folder/name-v0, "
            f"in at most {MAX_ID_LENGTH} letters, digits, - and _"
        )
    for folder in dataset_id.lower().split("/")[:-1]:
        if folder == "data" or _DATASET_ID.fullmatch(folder):
            raise InputError(f"Minari would take a folder {folder!r} for a dataset; rename it")
    if (path := _path_of(dataset_id)).exists():
        raise InputError(f"the dataset {dataset_id} exists already, at {path}; choose another id")


def _play(
    player: Player, env: gymnasium.Env[Any, Any], indices: range, resets: list[Reset]
) -> list[tuple[Ending, list[int]]]:
    """The agent never gets an episode's seed, from which it could work out the hidden cards."""
    deals, names = [], []
    for index, reset in zip(indices, resets, strict=True):
        env.reset(**reset)
        deals.append(deal_in(env))
        given = reset.get("options")
        origin = f"deal {given['deal']}" if given else f"reset seed {reset['seed']}"
        names.append(f"{index + 1} ({origin})")
    return player.play(deals, "in game", names)


def _episode(env: gymnasium.Env[Any, Any], reset: Reset, actions: list[int]) -> dict[str, Any]:
    """Built here, since Minari's own collector needs jax. A resignation is a truncation."""
    observation, info = env.reset(**reset)
    observations, rewards, ends, _, later_infos = zip(*map(env.step, actions), strict=True)
    return {
        **reset,
        "observations": [observation, *observations],
        "actions": actions,
        "rewards": list(rewards),
        "terminations": list(ends),
        "truncations": [*ends[:-1], not ends[-1]],
        "infos": {key: np.array([each[key] for each in (info, *later_infos)]) for key in info},
    }


def _reset_for(index: int, seed: int, deals: Sequence[Label] | None) -> Reset:
    """Its seed has 63 bits, so that datasets of different seeds share no game."""
    bits = np.random.SeedSequence(seed, spawn_key=[index]).generate_state(1, np.uint64)
    return {"seed": int(bits[0]) >> 1} | ({"options": {"deal": str(deals[index])}} if deals else {})


def _metadata(player: Player, rules: Rules, seed: int, endings: Counter[str]) -> dict[str, Any]:
    return {
        "algorithm_name": player.name,
        "description": f"Easthaven solitaire under the rules {rules}, played by a program. "
        "infos['action_mask'][t] marks the legal actions for observations[t].",
        "easthaven_version": __version__,
        "easthaven": {
            "format": FORMAT_VERSION,
            "rules": str(rules),
            "seed": seed,
            "endings": dict(endings),
            **({"second_chances": vars(player.second_chances)} if player.second_chances else {}),
        },
    }


def _short_name(agent: Any, player: Player) -> str:
    if not isinstance(agent, str | os.PathLike):
        return player.name
    spec = AgentSpec.parse(agent)
    return spec.name or (spec.path.stem if spec.path else "")


def _slug(text: str) -> str:
    return "-".join(re.findall(r"\w+", text.lower(), re.ASCII))[:80]
