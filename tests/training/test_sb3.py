"""What Stable-Baselines3 and sb3-contrib demand of the environments and of a policy."""

import random
import warnings

import gymnasium
import numpy as np
import pytest
import torch
from playouts import from_mask
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import SubprocVecEnv

from easthaven_agents import PolicyAgent
from easthaven_agents.policies.onnx_policy import OnnxPolicy
from easthaven_env import Deal, Game
from easthaven_evaluation import evaluate
from easthaven_training.ppo import EasthavenVecEnv, MoveScoringPolicy, export_policy
from easthaven_training.ppo.export import Exporter
from easthaven_training.ppo.open_critic import OpenCriticPolicy

HELPED = {"observation": "rich", "avoid_repeats": True, "auto_foundation": True}
BRIEFLY = {"n_steps": 32, "batch_size": 32, "n_epochs": 1, "seed": 0}
torch.set_num_threads(1)


def positions(count, **options):
    env, rng = EasthavenVecEnv(count, **options), random.Random(0)
    env.seed(0)
    env.reset()
    for _ in range(25):
        observations, *_ = env.step(np.array([from_mask(m, rng) for m in get_action_masks(env)]))
    return observations, get_action_masks(env)


@pytest.mark.parametrize("options", [{}, HELPED])
def test_its_checker_passes_with_no_warning(options):
    env = gymnasium.make("Easthaven-v0", **options)
    assert not is_image_space(env.observation_space)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env)


@pytest.mark.parametrize("name", ["Easthaven-v0", "EasthavenOpen-v0"])
def test_the_adapter_agrees_with_a_dummy_vec_env(name):
    options = HELPED | {"reward": "progress", "max_episode_steps": 40}
    ours = EasthavenVecEnv(4, env_id=name, **options)
    theirs = make_vec_env(name, 4, env_kwargs=options)
    for env in ours, theirs:
        env.seed(3)
    assert np.array_equal(ours.reset(), theirs.reset())
    rng, kept, cut_short = random.Random(0), [], set()
    for _ in range(150):
        masks = get_action_masks(ours)
        assert masks.any(axis=1).all(), "an empty mask would sample every action"
        assert np.array_equal(masks, get_action_masks(theirs))
        for mine, other in zip(ours.reset_infos, theirs.reset_infos, strict=True):
            assert all(np.array_equal(mine[key], value) for key, value in other.items())
        actions = np.array([from_mask(mask, rng) for mask in masks])
        kept.append((ours.step(actions), theirs.step(actions)))
    for (*arrays, infos), (*expected, their_infos) in kept:  # only now: SB3 keeps the arrays
        assert all(map(np.array_equal, arrays, expected))
        for game in np.flatnonzero(arrays[2]):
            info, other = infos[game], their_infos[game]
            for key in "terminal_observation", "TimeLimit.truncated", "is_success":
                assert np.array_equal(info[key], other[key])
            assert info["episode"]["r"] == pytest.approx(other["episode"]["r"], abs=1e-5)
            assert info["episode"]["l"] == other["episode"]["l"]
            assert 0 <= info["episode"]["t"] < 600
            cut_short.add(info["TimeLimit.truncated"])
    assert cut_short == {False, True}


def test_the_adapter_answers_what_a_vec_env_is_asked():
    env = EasthavenVecEnv(2, render_mode="rgb_array")
    env.set_options([{"deal": 10_000}, {}])
    start = Game(Deal.numbered(10_000)).view().observation()
    assert [np.array_equal(row, start) for row in env.reset()] == [True, False]
    assert not np.array_equal(env.reset()[0], start)
    assert is_masking_supported(env) and not env.has_attr("nothing")
    assert env.get_attr("render_mode") == ["rgb_array"] * 2
    assert env.env_is_wrapped(Monitor) == [False, False]
    assert len(env.env_method("action_masks", indices=[1])) == 1
    assert env.render().ndim == 3
    env.env_method("set_deals", [10_000])
    assert (env.reset() == start).all()


def test_an_attribute_that_is_set_takes_effect_or_is_refused():
    env = EasthavenVecEnv(2)
    env.set_attr("deals", [10_000])
    assert (env.reset() == Game(Deal.numbered(10_000)).view().observation()).all()
    assert env.get_attr("deals") == [[10_000]] * 2
    for name in "avoid_repeats", "rules", "max_episode_steps":
        with pytest.raises(ValueError, match="choose from deals"):
            env.set_attr(name, 1)
    with pytest.raises(ValueError, match="for all games or none"):
        env.set_attr("deals", None, indices=0)


def test_stock_maskable_ppo_learns_is_evaluated_and_exports(tmp_path):
    model = MaskablePPO("MlpPolicy", gymnasium.make("Easthaven-v0", avoid_repeats=True), **BRIEFLY)
    held_out = Monitor(gymnasium.make("Easthaven-v0", max_episode_steps=30))
    callback = MaskableEvalCallback(held_out, n_eval_episodes=1, eval_freq=32, verbose=0)
    model.learn(64, callback=callback)
    assert callback.last_mean_reward == 0

    export_policy(model, tmp_path / "stock.onnx")
    assert OnnxPolicy(tmp_path / "stock.onnx").metadata["avoid_repeats"] == "true"
    agents = [model, str(tmp_path / "stock.onnx"), PolicyAgent(model, avoid_repeats=False)]
    results = evaluate(agents, range(10_000, 10_020), budget=None)
    assert list(results[0].steps) == list(results[1].steps) != list(results[2].steps)


@pytest.mark.slow
def test_it_trains_in_subprocesses():
    env = make_vec_env("easthaven_env:Easthaven-v0", 2, vec_env_cls=SubprocVecEnv)
    model = MaskablePPO("MlpPolicy", env, **BRIEFLY).learn(64)
    env.close()
    assert model.num_timesteps == 64
    with pytest.warns(UserWarning, match="no environment"):
        assert evaluate([model], [10_000], budget=None)[0].steps[0] > 0


@pytest.fixture(scope="module", params=[{}, {"foresight": True}], ids=str)
def model(request):
    env, options = EasthavenVecEnv(8, reward="progress", **HELPED), {"width": 32} | request.param
    return MaskablePPO(MoveScoringPolicy, env, policy_kwargs=options, **BRIEFLY).learn(512)


def test_our_policy_samples_from_the_distribution_that_it_learns_from(model):
    observations, masks = positions(6, **HELPED)
    many = torch.tensor(observations).repeat(500, 1), np.tile(masks, (500, 1))
    with torch.no_grad():
        actions, values, log_probs = model.policy(many[0], action_masks=many[1])
        again = model.policy.evaluate_actions(many[0], actions, many[1])
        full = model.policy.get_distribution(*many)
    expected = values, log_probs, full.entropy()
    torch.testing.assert_close(again, expected)
    torch.testing.assert_close(log_probs, full.log_prob(actions))
    shares = torch.nn.functional.one_hot(actions, 417).view(500, 6, 417).float().mean(0)
    torch.testing.assert_close(shares, full.distribution.probs[:6], atol=0.08, rtol=0)
    assert not shares[masks == 0].any()


@pytest.mark.slow
def test_the_exported_and_the_reloaded_policy_pick_what_the_torch_one_does(model, tmp_path):
    export_policy(model, tmp_path / "policy.onnx")
    model.save(tmp_path / "model")
    observations, masks = positions(300, **HELPED)
    expected, _ = model.predict(observations, action_masks=masks, deterministic=True)
    logits = OnnxPolicy(tmp_path / "policy.onnx")(observations, masks.astype(bool))
    picked = logits[np.arange(300), expected]
    assert picked == pytest.approx(logits.max(axis=1), abs=1e-5)  # alike spaces tie
    reloaded = MaskablePPO.load(tmp_path / "model")
    assert np.array_equal(reloaded.predict(observations, None, None, True, masks)[0], expected)
    assert b"site-packages" not in (tmp_path / "policy.onnx").read_bytes()


def test_a_model_that_was_traced_once_is_written_with_its_later_weights(tmp_path):
    model = MaskablePPO("MlpPolicy", EasthavenVecEnv(2), learning_rate=0.1, **BRIEFLY)
    exporter, (observations, masks) = Exporter(model), positions(5)
    exporter.write(tmp_path / "policy.onnx", {"first": True})
    model.learn(64)
    exporter.write(tmp_path / "policy.onnx", {})
    file = OnnxPolicy(tmp_path / "policy.onnx")
    chances = torch.tensor(file(observations, masks.astype(bool))).softmax(1)
    expected = model.policy.get_distribution(torch.tensor(observations), masks).distribution.probs
    torch.testing.assert_close(chances, expected)
    assert file.metadata["card"] == "{}"


def test_our_policy_needs_the_rich_observation():
    with pytest.raises(ValueError, match='observation="rich"'):
        MaskablePPO(MoveScoringPolicy, EasthavenVecEnv(2))


@pytest.mark.slow
def test_only_the_open_critics_values_depend_on_hidden_cards(tmp_path):
    options = HELPED | {"env_id": "EasthavenOpen-v0"}
    model = MaskablePPO(OpenCriticPolicy, EasthavenVecEnv(2, **options), **BRIEFLY).learn(64)
    observations, masks = map(torch.tensor, positions(50, **options))
    others = torch.cat([observations[:, :-45], observations[:, -45:].roll(1, 0)], 1)
    actions = masks.argmax(1)
    values, *actor = model.policy.evaluate_actions(observations, actions, masks)
    other_values, *other_actor = model.policy.evaluate_actions(others, actions, masks)
    assert all(map(torch.equal, actor, other_actor)) and (values != other_values).all()
    torch.testing.assert_close(values, model.policy.predict_values(observations))

    export_policy(model, tmp_path / "actor.onnx")
    logits = OnnxPolicy(tmp_path / "actor.onnx")(others[:, :-45].numpy(), masks.bool().numpy())
    torch.testing.assert_close(torch.tensor(logits), model.policy.logits(observations, masks))
