import copy
import pickle
import random

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from playouts import EASY_DEAL, from_mask, hurried

from easthaven_env import Deal, Game
from easthaven_env.envs.vector import EasthavenVectorEnv

HELPED = {"observation": "rich", "avoid_repeats": True, "auto_foundation": True}


def make(num_envs, **options):
    return gymnasium.make_vec("Easthaven-v0", num_envs=num_envs, **options)


def assert_same(ours, theirs):
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = list(ours.values()), [theirs[key] for key in ours]
    if isinstance(ours, list | tuple) or getattr(ours, "dtype", None) == np.object_:
        for one, other in zip(ours, theirs, strict=True):
            assert_same(one, other)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "options",
    [
        {},
        HELPED | {"rules": "takeback", "reward": "progress", "deals": [EASY_DEAL, 10_000, 10_001]},
    ],
    ids=["plain", "helped"],
)
def test_it_agrees_with_single_environments_step_for_step(mode, options):
    native = make(5, autoreset_mode=mode, max_episode_steps=45, num_threads=2, **options)
    looped = gymnasium.vector.SyncVectorEnv(
        [lambda: gymnasium.make("Easthaven-v0", max_episode_steps=45, **options)] * 5,
        autoreset_mode=mode,
    )
    assert native.metadata["autoreset_mode"] is mode
    assert (native.observation_space, native.action_space) == (
        looped.observation_space,
        looped.action_space,
    )
    assert_same(native.reset(seed=7), looped.reset(seed=7))
    rng, endings = random.Random(0), np.zeros(2, int)
    for _ in range(200):
        masks = native.action_masks()
        actions = [from_mask(m, rng) if rng.random() < 0.9 else rng.randrange(417) for m in masks]
        _, _, terminated, truncated, _ = step = native.step(np.array(actions))
        assert_same(step, looped.step(np.array(actions)))
        endings += terminated.sum(), truncated.sum()
        if mode is AutoresetMode.DISABLED and (ended := terminated | truncated).any():
            request = {"reset_mask": ended}
            observations, _ = native.reset(options=request)
            assert "reset_mask" in request
            assert_same(observations, looped.reset(options=request)[0])
    assert endings.all()


def test_each_instance_has_its_own_autoreset_mode():
    first, _ = make(2), make(2, autoreset_mode=AutoresetMode.SAME_STEP)
    assert isinstance(first, EasthavenVectorEnv)
    assert first.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP


def test_each_game_gets_its_deal_and_masks_sample_in_a_batch():
    envs = make(3)
    observations, info = envs.reset(options={"deal": range(10_000, 10_003)})
    views = [Game(Deal.numbered(number)).view() for number in range(10_000, 10_003)]
    assert_same(observations, np.stack([view.observation() for view in views]))
    actions = envs.action_space.sample(mask=tuple(info["action_mask"]))
    assert not envs.step(actions)[-1]["illegal_action"].any()


def test_episode_statistics_see_a_win_and_the_next_action_is_ignored():
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(make(2))
    _, info = envs.reset(options={"deal": EASY_DEAL})
    for _ in range(57):
        *_, info = envs.step([hurried(mask) for mask in info["action_mask"]])
    assert info["is_success"].all()
    assert (info["episode"]["r"].tolist(), info["episode"]["l"].tolist()) == ([1, 1], [57, 57])
    _, rewards, terminated, _, info = envs.step([-1, 9999])
    assert not (rewards.any() or terminated.any() or info["illegal_action"].any())


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_carries_on_identically(duplicate):
    envs, rng = make(4, max_episode_steps=9, num_threads=2, **HELPED), random.Random(0)
    envs.reset(seed=1)
    envs.step([416] * 4)
    twin = duplicate(envs)
    for _ in range(25):
        actions = [from_mask(mask, rng) for mask in envs.action_masks()]
        assert_same(envs.step(actions), twin.step(actions))


def test_what_it_returned_is_never_written_again():
    envs, rng = make(4, autoreset_mode="SameStep", max_episode_steps=3), random.Random(0)
    envs.reset(seed=0)
    kept = []
    for _ in range(12):
        step = envs.step([from_mask(mask, rng) for mask in envs.action_masks()])
        kept.append((step, copy.deepcopy(step)))
    for step, snapshot in kept:
        assert_same(step, snapshot)


@pytest.mark.parametrize(
    "actions",
    [[416, -1], [416, 417], [416, 2**40], [416.0, 1.0], [416], [[416], [416]], 416, [True, True]],
    ids=str,
)
def test_bad_actions_are_refused_before_any_game_moves(actions):
    envs = make(2)
    envs.reset(seed=0)
    before = envs.action_masks()
    with pytest.raises((ValueError, TypeError), match="actions must"):
        envs.step(actions)
    assert_same(envs.action_masks(), before)


@pytest.mark.parametrize(
    "request_",
    [
        {"options": {"deal": [1, 2, 3]}},
        {"options": {"reset_mask": [1, 0]}},
        {"options": {"reset_mask": np.ones(3, bool)}},
        {"seed": [1]},
        {"seed": -1},
    ],
    ids=str,
)
def test_a_bad_reset_is_refused(request_):
    with pytest.raises(ValueError, match=r"deal|reset_mask|seed"):
        make(2).reset(**request_)


def test_all_games_must_be_reset_first():
    with pytest.raises(ResetNeeded):
        make(2).step([416, 416])
    with pytest.raises(ResetNeeded):
        make(2).reset(options={"reset_mask": np.array([True, False])})
