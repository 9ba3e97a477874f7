import sys
from pathlib import Path

import minari
import numpy as np
import pytest

from easthaven_app.cli import main
from easthaven_env import __version__
from easthaven_env.deals import Deal, deal_label
from easthaven_evaluation import replay
from easthaven_evaluation.datasets import FORMAT_VERSION, record

FIXTURE = Path(__file__).parents[1] / "fixtures" / "dataset-v1"

AGENTS = """
import random

from easthaven_agents import make_agent

class Quits:
    def __init__(self, chance=1):
        self.chance = chance

    def act(self, view):
        return None if random.random() < self.chance else random.choice(view.legal_actions())

class Dithers:
    def act(self, view):
        aimless = [m for m in view.moves() if not (m.deals or m.to_foundation or m.turns_card)]
        return (aimless or view.moves())[-1].action

class Fails:
    def __init__(self, how):
        self.how, self.games, self.agent = how, 0, make_agent("greedy")

    def reset(self, seed):
        self.games += 1

    def act(self, view):
        if self.games < 3:
            return self.agent.act(view)
        while self.how == "hangs":
            pass
        if self.how == "interrupted":
            raise KeyboardInterrupt
        return next(action for action in range(417) if action not in view.legal_actions())
"""


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(sys.modules, "jax", None)  # importing it fails
    monkeypatch.setenv("MINARI_DATASETS_PATH", "datasets")  # relative, as people type it
    Path("mine.py").write_text(AGENTS)
    return tmp_path / "datasets"


def check_replay(dataset):
    env = dataset.recover_environment()
    for episode, facts in zip(
        dataset, dataset.storage.get_episode_metadata(dataset.episode_indices), strict=True
    ):
        observation, info = env.reset(seed=facts["seed"], options=facts.get("options"))
        observations, infos = [observation], [info]
        for step, action in enumerate(episode.actions):
            assert episode.infos["action_mask"][step, action]
            observation, reward, terminated, _, info = env.step(action)
            assert (reward, terminated) == (episode.rewards[step], episode.terminations[step])
            observations.append(observation)
            infos.append(info)
        np.testing.assert_array_equal(episode.observations, observations, strict=True)
        for key in info:
            np.testing.assert_array_equal(episode.infos[key], [i[key] for i in infos], strict=True)
        assert not episode.truncations[:-1].any()
        assert episode.truncations[-1] != episode.terminations[-1]


def recorded(*args, **kwargs):
    return minari.load_dataset(record(*args, **kwargs, timeout=None).dataset_id)


def test_the_command_writes_what_minari_lists_loads_and_replays(capsys):
    assert main(["record", "heuristic", "--games", "8"]) == 0
    assert list(minari.list_local_datasets()) == ["easthaven/standard/heuristic-v0"]
    dataset = minari.load_dataset("easthaven/standard/heuristic-v0")
    check_replay(dataset)
    won = sum(int(episode.rewards.sum()) for episode in dataset)
    assert 0 < won == dataset.storage.metadata["easthaven"]["endings"]["won"]
    assert f"Episodes: 8, won: {won}, steps: {dataset.total_steps:,}" in capsys.readouterr().out


def test_the_environment_comes_back_with_its_options():
    flags = ["--rules", "kings,take_back=true", "--observation", "rich", "--reward", "progress"]
    assert main(["record", "random", "--games", "2", "--id", "mine-v3", *flags]) == 0
    dataset = minari.load_dataset("mine-v3")
    assert dataset.env_spec.kwargs == {
        "rules": "kings,take_back=true",
        "observation": "rich",
        "reward": "progress",
    }
    check_replay(dataset)


def test_the_first_format_still_loads_and_replays():
    dataset = minari.MinariDataset(FIXTURE / "data")
    assert dataset.total_episodes == 1
    check_replay(dataset)


def test_the_same_command_still_writes_the_fixture():
    old, new = minari.MinariDataset(FIXTURE / "data"), recorded("greedy", 1)
    assert new.storage.metadata["easthaven"] == old.storage.metadata["easthaven"]
    assert new.storage.metadata["easthaven"]["format"] == FORMAT_VERSION
    assert new.storage.metadata["easthaven_version"] == __version__
    np.testing.assert_array_equal(new[0].observations, old[0].observations, strict=True)


def test_a_seed_repeats_its_games_and_another_shares_none():
    datasets = [recorded("mine.py:Quits:chance=0.05", 4, seed=seed) for seed in (0, 0, 1)]
    assert [dataset.id for dataset in datasets] == [
        f"easthaven/standard/quits-v{version}" for version in range(3)
    ]
    first, again, other = ([e.observations for e in dataset] for dataset in datasets)
    assert [each.tobytes() for each in first] == [each.tobytes() for each in again]
    assert {each[0].tobytes() for each in first}.isdisjoint(each[0].tobytes() for each in other)


def test_games_resigned_at_once_are_left_out_and_counted(capsys):
    assert main(["record", "mine.py:Quits:chance=0.5", "--games", "10", "--id", "quits-v0"]) == 0
    dataset = minari.load_dataset("quits-v0")
    assert f"before any move: {10 - dataset.total_episodes}" in capsys.readouterr().out
    assert all(episode.truncations[-1] for episode in dataset)
    check_replay(dataset)


def test_an_endless_game_is_truncated():
    (episode,) = recorded("mine.py:Dithers", 1, "loose")
    assert len(episode) == 1000
    assert episode.truncations[-1]


def test_a_dataset_is_never_overwritten(root):
    path = record("greedy", 1, dataset_id="kept-v0").path / "data" / "main_data.hdf5"
    before = path.read_bytes()
    with pytest.raises(ValueError, match="exists already"):
        record("random", 2, dataset_id="kept-v0")
    assert path.read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["mine.py:Fails:how=illegal"], 2, "in game 3 (reset seed"),
        (["mine.py:Fails:how=interrupted"], 130, "interrupted"),
        (["mine.py:Fails:how=hangs", "--timeout=1"], 2, "hung for 1 s at step 1"),
        (["mine.py:Quits"], 2, "made no move"),
        (["greedy", "--id", "data/mine-v0"], 2, "a folder 'data' for a dataset"),
        (["greedy", "--id", "mine-v0/more-v0"], 2, "a folder 'mine-v0' for a dataset"),
        (["nobody"], 2, "unknown agent"),
        (["greedy", "--games", "0"], 2, "at least 1"),
        (["greedy", "--games", "2,000,000"], 2, "from 1 to 1000000"),
        *(
            (["greedy", "--id", name], 2, "not a dataset id")
            for name in ("", "plain", "../up-v0", "/top-v0", "two words-v0", "x" * 300 + "-v0")
        ),
    ],
)
def test_a_failed_recording_says_why_and_leaves_nothing(root, capsys, words, status, cause):
    assert main(["record", "--games", "5", *words]) == status
    assert cause in capsys.readouterr().err
    assert not list(root.glob("*"))


def test_without_minari_one_line_names_the_extra(monkeypatch, capsys):
    monkeypatch.setattr("easthaven_env.checks.find_spec", lambda module: None)
    assert main(["record", "greedy"]) == 2
    assert "'datasets' extra" in capsys.readouterr().err


@pytest.mark.parametrize("dataset_id", [None, "easthaven/standard/greedy-v0"])
def test_a_recording_that_is_beaten_to_its_id_takes_the_next(dataset_id, monkeypatch, recwarn):
    rename = Path.rename

    def let_another_end_first(draft, path):
        monkeypatch.setattr(Path, "rename", rename)
        record("greedy", 2, seed=1)
        return rename(draft, path)

    monkeypatch.setattr(Path, "rename", let_another_end_first)
    ids = [f"easthaven/standard/greedy-v{version}" for version in (0, 1)]
    assert record("greedy", 3, dataset_id=dataset_id).dataset_id == ids[1]
    datasets = [*map(minari.load_dataset, ids)]
    assert [(each.id, each.total_episodes) for each in datasets] == [(ids[0], 2), (ids[1], 3)]
    assert any("taken meanwhile" in str(each.message) for each in recwarn) == bool(dataset_id)


def test_python_has_the_commands_limit():
    with pytest.raises(ValueError, match="from 1 to 1000000"):
        record("greedy", 1_000_001)


@pytest.mark.parametrize("memory", [0, 0.5, 1])
def test_an_agent_with_second_chances_records_the_retry_game(memory):
    done = record(f"greedy:undos=2,restarts=1,memory={memory}", 3, reward="progress")
    dataset, allowed = minari.load_dataset(done.dataset_id), {"undos": 2, "restarts": 1}
    assert done.dataset_id == "easthaven/standard/greedy-retry-v0"
    assert dataset.env_spec.id == "EasthavenRetry-v0" and dataset.env_spec.max_episode_steps > 4000
    assert dataset.storage.metadata["easthaven"]["second_chances"] == allowed | {"memory": memory}
    assert {417, 418} < {action for episode in dataset for action in episode.actions}
    check_replay(dataset)


def test_own_deals_are_recorded_with_their_labels():
    Path("deals.txt").write_text(f"pysol:7\n10001\n{deal_label(Deal.numbered(10_002))}\n")
    assert main(["record", "greedy", "--deals=deals.txt", "--id=own-v0"]) == 0
    dataset = minari.load_dataset("own-v0")
    check_replay(dataset)
    played = [replay("greedy", deal).game.actions for deal in ("pysol:7", 10_001, 10_002)]
    assert [tuple(episode.actions) for episode in dataset] == played
