"""Easthaven-v0 never changes. If one of these fails, the change belongs in a new Easthaven-v1."""

import hashlib
import json
from pathlib import Path

import gymnasium
import pytest

import easthaven_env  # noqa: F401

GOLDEN = json.loads((Path(__file__).parents[1] / "fixtures/episodes-v0.json").read_text())


def digest_of(options, deal, actions):
    """Covers every observation, mask, reward and flag, and the episode that comes next."""
    env = gymnasium.make("Easthaven-v0", **options)
    digest = hashlib.sha256(env.observation_space.high.tobytes())
    steps = [env.reset(seed=1, options={"deal": deal}), *map(env.step, actions), env.reset()]
    for observation, *outcome, info in steps:
        digest.update(observation.tobytes() + info["action_mask"].tobytes())
        digest.update(repr([*outcome, info["is_success"], info["illegal_action"]]).encode())
    return digest.hexdigest()[:32]


@pytest.mark.parametrize("episode", GOLDEN, ids=lambda episode: str(episode["options"]))
def test_a_recorded_episode_plays_out_as_it_did(episode):
    assert digest_of(episode["options"], episode["deal"], episode["actions"]) == episode["digest"]
