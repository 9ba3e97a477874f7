"""Policies of EasthavenRetry-v0 are scored as they were trained."""

import zlib
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import pytest

from easthaven_agents import PolicyAgent, RetryingAgent, SlippingAgent, make_agent, play_out
from easthaven_agents.people import second_chances_of
from easthaven_agents.shipped import shipped_model
from easthaven_env import DEAL, RESTART, UNDO, Games, split_observation
from easthaven_evaluation import evaluate

FIXTURE = Path(__file__).parents[1] / "fixtures/policy-v2.onnx"
DEALS = range(10_000, 10_004)


class Fussy:
    """Depends on every byte that it has been shown in its game, and notes them."""

    def __init__(self):
        self.shown = []

    def initial_state(self):
        return np.zeros((), np.int64)

    def __call__(self, observations, masks, states):
        rows = np.hstack([observations, masks]).astype(np.uint8)
        self.shown += map(bytes, rows)
        states = np.array([*map(zlib.crc32, rows, states.tolist())])
        noise = np.array([np.random.default_rng(state).random(419) for state in states])
        return noise - 0.5 * (np.arange(419) >= DEAL) - 0.3 * (np.arange(419) > DEAL), states

    def parts(self):
        return split_observation(np.array([[*row[:-419]] for row in self.shown]))


@pytest.mark.parametrize(
    "options",
    [
        {"restarts": 2, "observation": "rich", "auto_foundation": True},
        {"restarts": 1, "memory": 1, "auto_foundation": True},
        {"undos": 3, "memory": 1},
        {"restarts": 0},
    ],
    ids=str,
)
def test_it_is_shown_all_that_its_environment_would_show_and_gets_the_same_score(options):
    options = options | {"avoid_repeats": True}
    env, own, scored, homes = gymnasium.make("EasthavenRetry-v0", **options), Fussy(), Fussy(), []
    for deal in DEALS:
        (observation, info), states = env.reset(options={"deal": deal}), own.initial_state()[None]
        while (mask := info["action_mask"]).any():
            logits, states = own(observation[None], mask[None], states)
            observation, *_, info = env.step(np.where(mask, logits[0], -9).argmax())
        homes.append(sum(env.unwrapped.view().foundations))
    agent = PolicyAgent(scored, **options)
    (results,) = evaluate([agent], DEALS, budget=None).agents
    assert list(results.cards_home) == homes
    scored.shown.clear()
    play_out(agent, Games(DEALS, **vars(second_chances_of(agent))))
    assert sorted(scored.shown) == sorted(own.shown)
    assert own.parts().table["stock"].any() == ("memory" in options)


def test_a_policy_without_memory_is_told_nothing_even_by_games_that_know():
    policy, games = Fussy(), Games(DEALS, undos=2, restarts=3, memory=1)
    play_out(PolicyAgent(policy, avoid_repeats=True, restarts=2, memory=0), games)
    views, (_, columns, table) = games.views(), policy.parts()
    assert not (table["stock"].any() or columns["next_to_turn"].any() or table["undos"].any())
    assert set(table["restarts"]) == {0, 1, 2}
    assert (views.undos_left == 2).all() and not views.restarts_left.any()


def never_back(observations, masks):
    return np.broadcast_to(-np.arange(419.0), masks.shape)


def test_it_has_the_retry_games_limit_and_is_taken_back_only_on_request():
    agent = PolicyAgent(never_back, restarts=1)  # it goes round in circles
    play_out(SlippingAgent(agent, 0), games := Games([10_000], restarts=1))
    assert (games.views().steps, games.views().restarts_left) == (3000, 1)
    play_out(RetryingAgent(agent), games := Games([10_000], restarts=1))
    assert games.views().restarts_left == 0


def test_going_back_is_drawn_like_any_other_action():
    def back(observations, masks):
        return np.broadcast_to(np.where(np.arange(419) >= UNDO, 50.0, 0), masks.shape)

    games = Games(range(10_000, 10_200), undos=1, restarts=1)
    games.play(np.full(200, DEAL))
    actions = PolicyAgent(back, undos=1, restarts=1, sample=True).act_batch(games.views())
    assert set(actions) == {UNDO, RESTART} and 70 < np.sum(actions == UNDO) < 130


def test_a_stored_recurrent_policy_plays_with_its_own_second_chances():
    agent = make_agent(FIXTURE)
    assert agent.is_recurrent
    assert vars(second_chances_of(agent)) == {"undos": 0, "restarts": 2, "memory": 0}
    assert second_chances_of(make_agent(f"{FIXTURE}:restarts=5")).restarts == 5
    (results,) = evaluate([FIXTURE], DEALS, budget=None).agents
    assert list(results.cards_home) == [10, 1, 16, 4]
    metadata = {each.key: each.value for each in onnx.load(FIXTURE).metadata_props}
    assert metadata["observation_version"] != "0"  # the only one that earlier releases take


@pytest.mark.parametrize(
    ("name", "text"), [("restarts", "two"), ("memory", "2"), ("initial_state", "[1, 2]")]
)
def test_wrong_metadata_is_refused(name, text, tmp_path):
    model = onnx.load(FIXTURE)
    onnx.helper.set_model_props(model, {"observation_version": "0, format 2", name: text})
    onnx.save(model, tmp_path / "wrong.onnx")
    with pytest.raises(ValueError, match=name):
        PolicyAgent(tmp_path / "wrong.onnx")


@pytest.mark.parametrize(
    ("policy", "options", "cause"),
    [
        (shipped_model("ppo", "standard", ".onnx"), {"restarts": 1}, "wrap it in a RetryingAgent"),
        (never_back, {"undos": 1, "auto_foundation": True}, "both undos and auto_foundation"),
        (never_back, {"restarts": 256}, "restarts must be"),
    ],
)
def test_options_that_cannot_be_played_are_refused(policy, options, cause):
    with pytest.raises(ValueError, match=cause):
        PolicyAgent(policy, **options)
