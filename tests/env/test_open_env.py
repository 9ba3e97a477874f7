"""EasthavenOpen-v0, pools of deals that change, and two threads in one environment."""

import pickle
import threading
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from easthaven_env import Deal, Game, split_observation


def any_allowed(masks, rng):
    return (masks * rng.random(masks.shape)).argmax(-1)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(10_000, 99_999), st.sampled_from(["compact", "rich"]), st.booleans())
def test_it_is_the_hidden_game_with_the_hidden_cards_appended(number, kind, helped):
    options = {"observation": kind, "auto_foundation": helped, "reward": "progress"}
    envs = [gymnasium.make(name, **options) for name in ("Easthaven-v0", "EasthavenOpen-v0")]
    cards, rng = np.array(Deal.numbered(number).cards) + 1, np.random.default_rng(number)
    hidden, opened = (env.reset(options={"deal": number}) for env in envs)
    for _ in range(60):
        assert np.array_equal(opened[0][:-45], hidden[0]) and opened[1:-1] == hidden[1:-1]
        assert opened[0] in envs[1].observation_space
        _, columns, table = split_observation(opened[0])
        view = envs[0].unwrapped.view()
        for column, count in enumerate(view.face_down):
            shown = [columns[name][column] for name in ("next_to_turn", "second_to_turn")]
            assert shown == [*cards[3 * column :][:count][::-1], 0, 0][:2]
        assert list(table["stock"]) == [*cards[52 - view.stock :], *[0] * (31 - view.stock)]
        if not hidden[-1]["action_mask"].any():
            break
        action = any_allowed(hidden[-1]["action_mask"], rng)
        hidden, opened = (env.step(action) for env in envs)


def test_it_passes_the_checker_and_its_vector_form_plays_as_a_sync_one():
    check_env(gymnasium.make("EasthavenOpen-v0").unwrapped, skip_render_check=True)
    same_step = {"autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP}
    ours = gymnasium.make_vec("EasthavenOpen-v0", 3, max_episode_steps=9, **same_step)
    sync = gymnasium.make_vec("EasthavenOpen-v0", 3, "sync", same_step, max_episode_steps=9)
    results, rng = [env.reset(seed=1) for env in (ours, sync)], np.random.default_rng(0)
    for _ in range(27):
        assert np.array_equal(results[0][0], results[1][0])
        ours = pickle.loads(pickle.dumps(ours))
        actions = any_allowed(results[0][-1]["action_mask"], rng)
        results = [env.step(actions) for env in (ours, sync)]
    finals = [result[-1]["final_obs"] for result in results]
    assert results[0][3].any() and all(map(np.array_equal, *finals))


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_a_live_environments_pool_can_be_replaced(make):
    def starts_on(observation, number):
        return np.array_equal(observation.ravel(), Game(Deal.numbered(number)).view().observation())

    env = make("Easthaven-v0", deals=[10_000])
    _, info = env.reset(seed=0)
    env.unwrapped.set_deals([10_001])
    assert np.array_equal(env.unwrapped.action_masks(), info["action_mask"])
    with pytest.raises(ValueError, match="deal's number"):
        env.unwrapped.set_deals([10_002, -1])
    assert starts_on(env.reset()[0], 10_001)
    env.unwrapped.set_deals(None)
    assert not starts_on(env.reset()[0], 10_001)


@pytest.mark.parametrize("published", [0, np.int64(9999), Deal.numbered(17)])
def test_a_pool_with_a_published_deal_warns(published):
    with warnings.catch_warnings(action="error"):
        envs = gymnasium.make_vec("Easthaven-v0", deals=[10_000, Deal.numbered(10_001)])
        envs.reset(options={"deal": published})  # scoring on one is what they are for
    with pytest.warns(UserWarning, match=r"0\.\.9999"):
        envs.set_deals(iter([10_000, published]))
    with pytest.warns(UserWarning, match=r"0\.\.9999"):
        gymnasium.make("Easthaven-v0", deals=[published])


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_a_second_thread_is_refused(make):
    env, inside, leave = make("Easthaven-v0").unwrapped, threading.Event(), threading.Event()
    env.reset(seed=0)

    def slow_pool():
        inside.set()
        leave.wait(10)
        yield 10_000

    first = threading.Thread(target=env.set_deals, args=[slow_pool()])
    first.start()
    inside.wait(10)
    for call in (env.reset, env.action_masks, lambda: env.step(env.action_space.sample())):
        with pytest.raises(RuntimeError, match="two threads"):
            call()
    leave.set()
    first.join()
    env.step(env.action_space.sample())
