"""An environment's arguments mean the same to Gymnasium's own tools."""

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode

from easthaven_env import Deal, Rules


@pytest.mark.parametrize(
    "options",
    [
        {"rules": Rules(spaces="kings", take_back=True)},
        {"deals": range(10_000, 10_005), "avoid_repeats": np.True_},
        {"deals": [Deal.pysol(1), np.int64(10_000)]},
    ],
    ids=["rules", "range", "deals"],
)
@pytest.mark.parametrize("vector", [False, True])
def test_a_spec_survives_json(options, vector):
    make = gymnasium.make_vec if vector else gymnasium.make
    more = {"num_envs": 3, "autoreset_mode": AutoresetMode.SAME_STEP} if vector else {}
    env = make("Easthaven-v0", **options, **more)
    again = make(EnvSpec.from_json(env.spec.to_json()))
    assert again.unwrapped.easthaven_options == env.unwrapped.easthaven_options
    assert np.array_equal(again.reset(seed=1)[0], env.reset(seed=1)[0])


@pytest.mark.parametrize(("steps", "is_cut"), [(None, True), (-1, False)])
@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_no_step_limit_is_asked_for_alike_in_both_vector_environments(mode, steps, is_cut):
    envs = gymnasium.make_vec("Easthaven-v0", 1, mode, max_episode_steps=steps)
    _, info = envs.reset(seed=0)
    idle = info["action_mask"].argmin(axis=1)
    assert [envs.step(idle)[3][0] for _ in range(1000)] == [False] * 999 + [is_cut]
