"""What trainers other than Stable-Baselines3 ask of an environment."""

import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from playouts import EASY_DEAL

from easthaven_env import Game, mask_in_observation


@pytest.mark.filterwarnings("ignore:.*unwrapped")
@pytest.mark.parametrize("name", ["Easthaven-v0", "EasthavenRetry-v0"])
def test_the_mask_goes_into_the_observation(name):
    env = mask_in_observation(gymnasium.make(name), ("observations", "action_mask"))
    check_env(env, skip_render_check=True)
    env.reset(seed=0)
    observation, *_, info = env.step(416)
    assert observation["action_mask"].tolist() == info["action_mask"].tolist()
    assert observation["observations"][:239].tolist() == env.unwrapped.view().observation().tolist()
    with pytest.raises(ValueError, match="two different names"):
        mask_in_observation(env, ("obs", "obs"))


def test_a_vector_environments_final_observations_have_their_masks():
    options = {"autoreset_mode": "SameStep", "max_episode_steps": 5}
    envs = mask_in_observation(gymnasium.make_vec("Easthaven-v0", 3, **options))
    assert envs.autoreset_mode == envs.unwrapped.autoreset_mode == AutoresetMode.SAME_STEP
    assert envs.reset(seed=0)[0] in envs.observation_space
    for _ in range(5):
        observations, *_, info = envs.step([416] * 3)
    assert observations in envs.observation_space and observations["mask"][:, 416].all()
    for final in info["final_obs"]:
        assert final in envs.single_observation_space and not final["mask"][416]


def test_call_and_attributes_answer_as_in_gymnasiums_own_vector_environment():
    native, plain = (gymnasium.make_vec("Easthaven-v0", 3, mode) for mode in (None, "sync"))
    for envs in native, plain:
        envs.reset(seed=1)
    assert np.array_equal(native.call("action_masks"), plain.call("action_masks"))
    assert native.call("view") == plain.call("view")
    for name in "render_mode", "action_space", "observation_space":
        assert native.get_attr(name) == plain.get_attr(name)
    native.set_attr("deals", [EASY_DEAL])
    native.reset()
    assert set(native.views()) == {Game(EASY_DEAL).view()}
    with pytest.raises(ValueError, match="unknown attribute to set 'rules'"):
        native.set_attr("rules", "kings")


@pytest.mark.parametrize(("masked", "count"), [(False, 1), (True, 0)])
def test_a_policy_that_ignores_the_mask_is_warned_of_once(masked, count):
    envs, rng = gymnasium.make_vec("Easthaven-v0", 50), np.random.default_rng(0)
    _, info = envs.reset(seed=0)
    with warnings.catch_warnings(record=True, action="always") as caught:
        for _ in range(100):
            scores = rng.random((50, 417)) + masked * info["action_mask"]
            *_, info = envs.step(scores.argmax(axis=1))
    assert ["mask_in_observation" in str(each.message) for each in caught] == [True] * count
