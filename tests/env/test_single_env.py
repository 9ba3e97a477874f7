import copy
import pickle
import random
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from naive import ALL_RULES
from playouts import EASY_DEAL, from_mask, hurried

from easthaven_env import Deal, Game
from easthaven_env.envs.single import EasthavenEnv

HELPED = {"observation": "rich", "avoid_repeats": True, "auto_foundation": True}


def make(**options):
    return gymnasium.make("Easthaven-v0", **options)


@pytest.mark.parametrize("options", [{}, HELPED | {"rules": "kings", "reward": "progress"}])
def test_gymnasiums_checker_passes_with_no_warning(options, monkeypatch):
    monkeypatch.setattr("easthaven_env.envs.rendering.Window", NoWindow)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(**options).unwrapped)


class NoWindow:
    def __init__(self):
        self.show = self.close = lambda *_: None


@pytest.mark.parametrize("rules", ALL_RULES[::5], ids=str)
def test_it_shows_what_a_game_does(rules):
    env, game, rng = make(rules=rules), Game(Deal.numbered(10_007), rules), random.Random(0)
    observation, info = env.reset(options={"deal": 10_007})
    for _ in range(80):
        assert np.array_equal(observation, game.view().observation())
        assert np.array_equal(info["action_mask"], game.view().action_mask())
        assert np.array_equal(env.get_wrapper_attr("action_masks")(), info["action_mask"])
        if game.over:
            break
        game.play(from_mask(info["action_mask"], rng))
        observation, _, terminated, _, info = env.step(game.actions[-1])
        assert terminated is game.over


@pytest.mark.parametrize("options", [{}, HELPED])
def test_hidden_cards_change_nothing_that_an_agent_receives(options):
    cards = list(Deal.numbered(10_001).cards)
    twin = [*cards[:45], *cards[45:][::-1]]  # the last cards of the stock
    envs, rng = [make(**options), make(**options)], random.Random(0)
    steps = [
        env.reset(options={"deal": Deal(c)}) for env, c in zip(envs, (cards, twin), strict=True)
    ]
    while envs[0].unwrapped.view().stock > 3:
        assert data_equivalence(*steps, exact=True)
        action = from_mask(steps[0][-1]["action_mask"], rng)
        steps = [env.step(action) for env in envs]
    assert not np.array_equal(steps[0][0], steps[1][0])


@pytest.mark.parametrize(("reward", "total"), [("win", 1), ("progress", 1 + 0.52 + 0.28)])
def test_a_win_terminates_and_pays(reward, total):
    env = make(reward=reward)
    _, info = env.reset(options={"deal": EASY_DEAL})
    rewards, terminated = [], False
    while not terminated:
        assert info["is_success"] is False
        _, paid, terminated, truncated, info = env.step(hurried(info["action_mask"]))
        assert (type(paid), type(terminated), truncated) == (float, bool, False)
        rewards.append(paid)
    assert info["is_success"] is True
    assert sum(rewards) == pytest.approx(total)
    assert env.action_space.sample(mask=info["action_mask"]) == 0  # all zero, and int8


def test_a_take_back_costs_what_the_card_earned():
    env = make(rules="takeback", reward="progress")
    env.reset(options={"deal": EASY_DEAL})
    assert env.step(7)[1] == pytest.approx(0.03)  # AC goes home, and a card turns
    assert env.step(5)[1] == pytest.approx(-0.01)  # back onto 2D


def test_an_illegal_action_changes_nothing_but_costs_a_step():
    env = make()
    start, _ = env.reset(options={"deal": EASY_DEAL})
    for step in range(1, 1001):
        observation, reward, terminated, truncated, info = env.step(51 * 8)
        assert (reward, terminated, truncated) == (0, False, step == 1000)
    assert info["illegal_action"] is True
    assert np.array_equal(observation, start)


@pytest.mark.parametrize("rules", ["standard", "takeback"])
@pytest.mark.parametrize("auto_foundation", [False, True])
def test_avoid_repeats_never_meets_a_position_twice(rules, auto_foundation):
    env, rng = (
        make(rules=rules, avoid_repeats=True, auto_foundation=auto_foundation),
        random.Random(1),
    )
    masked = 0
    for seed in range(12):
        _, info = env.reset(seed=seed)
        met, ended = set(), False
        while not ended:
            view = env.unwrapped.view()
            assert view not in met
            met.add(view)
            assert not (auto_foundation and view.safe_action())
            if repeats := np.flatnonzero(view.action_mask() > info["action_mask"]).tolist():
                masked += 1
                assert env.unwrapped.step(repeats[0])[-1]["illegal_action"]
            _, _, terminated, truncated, info = env.step(from_mask(info["action_mask"], rng))
            assert terminated == (not info["action_mask"].any())
            ended = terminated or truncated or len(met) > 150
    assert masked > 10


def test_results_are_fresh_and_actions_may_be_numpy_values():
    env = make()
    results = [env.reset(seed=0, options={})]
    results += [env.step(action)[::4] for action in (np.int16(416), np.array(416), np.uint64(416))]
    arrays = [
        array for observation, info in results for array in (observation, info["action_mask"])
    ]
    assert not any(np.shares_memory(a, b) for i, a in enumerate(arrays) for b in arrays[:i])
    assert env.unwrapped.view().rounds_left == 2


def test_seeds_repeat_and_a_deal_option_is_for_one_episode():
    env = make(rules="kings", deals=[10_000, 10_001, EASY_DEAL])
    pool = {
        Game(deal, "kings").view() for deal in (*map(Deal.numbered, (10_000, 10_001)), EASY_DEAL)
    }

    def starts(seed):
        env.reset(seed=seed, options={"deal": 10_002})
        return [env.reset() and env.unwrapped.view() for _ in range(20)]

    assert starts(1) == starts(1) != starts(2)
    assert set(starts(1)) == pool


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_in_mid_episode_carries_on_identically(duplicate):
    env, rng = make(**HELPED), random.Random(0)
    _, info = env.reset(seed=3)
    for _ in range(10):
        info = env.step(from_mask(info["action_mask"], rng))[-1]
    twin = duplicate(env)
    for _ in range(30):
        action = from_mask(info["action_mask"], rng)
        *_, info = step = env.step(action)
        assert data_equivalence(step, twin.step(action), exact=True)
    assert data_equivalence(env.reset(), twin.reset(), exact=True)


def test_it_renders_text_and_records_a_video(tmp_path):
    env = make(render_mode="ansi")
    env.reset(options={"deal": EASY_DEAL})
    assert "AC" in env.render()
    env = gymnasium.wrappers.RecordVideo(make(render_mode="rgb_array"), str(tmp_path / "video"))
    env.reset(seed=0)
    env.step(416)
    env.close()
    assert next(tmp_path.glob("video/*.mp4")).stat().st_size > 1000


@pytest.mark.parametrize("action", [-1, 417, 1.5, 416.0, np.array([1, 2]), "1", None])
def test_an_action_outside_the_space_is_refused(action):
    env = EasthavenEnv()
    env.reset(seed=0)
    with pytest.raises((ValueError, TypeError), match="an action must be"):
        env.step(action)


@pytest.mark.parametrize(
    "options",
    [
        {"rules": "klondike"},
        {"observation": "big"},
        {"reward": "score"},
        {"avoid_repeats": "false"},
        {"deals": []},
        {"deals": [-1]},
        {"deals": 17},
        {"deals": range(10**12)},
        {"render_mode": "html"},
    ],
    ids=str,
)
def test_a_bad_option_is_refused(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options)).rstrip("s")):
        EasthavenEnv(**options)


def test_nothing_works_before_a_reset_and_reset_options_are_checked():
    env = EasthavenEnv()
    for call in (lambda: env.step(416), env.action_masks, env.view):
        with pytest.raises(ResetNeeded):
            call()
    with pytest.raises(ValueError, match="unknown reset option 'game'"):
        env.reset(options={"game": 1})
