"""A model is scored as it plays in its own environment, or the user is told why not."""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnvWrapper, VecFrameStack, VecNormalize

from easthaven_agents import PolicyAgent, play_out
from easthaven_agents.policies.options import PolicyOptions
from easthaven_env import Games

DEALS = range(10_000, 10_004)
OPTIONS = {"avoid_repeats": True, "auto_foundation": True}

pytestmark = pytest.mark.filterwarnings("error::UserWarning:easthaven_agents")


def env_with(wrap=lambda env: env):
    return DummyVecEnv([lambda: wrap(gymnasium.make("Easthaven-v0", **OPTIONS))])


def model_on(env):
    small = {"n_steps": 8, "batch_size": 8, "n_epochs": 1, "policy_kwargs": {"net_arch": [8]}}
    return MaskablePPO("MlpPolicy", env, seed=0, device="cpu", **small).learn(8)


def ends_in_its_environment(env, choose):
    """The position in which each game ends."""
    ends, bare = [], env.unwrapped.envs[0].unwrapped
    step = bare.step
    bare.step = lambda action: (step(action), ends.__setitem__(-1, bare.view()))[0]
    for number in DEALS:
        env.unwrapped.set_options({"deal": number})
        observations, ended, state = env.reset(), [False], None
        ends.append(None)
        while not ended[0]:
            action, state = choose(observations, np.array(env.env_method("action_masks")), state)
            observations, _, ended, _ = env.step(action)
    return ends


def own_ends(model):
    def choose(observations, masks, _):
        return model.predict(observations, action_masks=masks, deterministic=True)

    return ends_in_its_environment(model.get_env(), choose)


def ends_of(agent):
    games = Games(DEALS)
    play_out(agent, games)
    return list(games.views())


class Shaped(gymnasium.Wrapper):
    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return observation, reward - 0.01, *rest


def mirrored(env):
    return wrappers.TransformObservation(env, lambda seen: seen[::-1], env.observation_space)


@pytest.mark.parametrize(
    "make_env",
    [
        lambda: env_with(lambda env: Shaped(Monitor(env, "log"))),
        lambda: env_with(lambda env: ActionMasker(env, lambda env: env.unwrapped.action_masks())),
        lambda: VecNormalize(env_with(), norm_obs=False),
        lambda: VecFrameStack(env_with(), 3),
        lambda: env_with(lambda env: wrappers.FrameStackObservation(env, 3)),
        lambda: env_with(
            lambda env: wrappers.FlattenObservation(wrappers.FrameStackObservation(env, 2))
        ),
    ],
)
def test_a_model_plays_as_in_its_environment(make_env, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = model_on(make_env())
    assert ends_of(PolicyAgent(model)) == own_ends(model)


def test_a_saved_model_keeps_its_options_and_says_what_it_cannot_know(tmp_path):
    model = model_on(env_with())
    model.save(tmp_path / "model")
    loaded = MaskablePPO.load(tmp_path / "model")
    with pytest.warns(
        UserWarning, match="avoid_repeats=True, auto_foundation=True and no wrappers"
    ):
        assert ends_of(PolicyAgent(loaded)) == own_ends(model)
    plain = MaskablePPO.load(tmp_path / "model", env=gymnasium.make("Easthaven-v0"))
    with pytest.warns(UserWarning, match="other options than its first.*avoid_repeats=True"):
        assert ends_of(PolicyAgent(plain)) == own_ends(model)

    del loaded.observation_space.easthaven_options  # as the first release saved it
    with pytest.warns(UserWarning, match="may not be how it was trained"):
        PolicyAgent(loaded)
    assert ends_of(PolicyAgent(loaded, **OPTIONS)) == own_ends(model)


@pytest.mark.parametrize("counts_on", [False, True])
@pytest.mark.parametrize(("first", "last"), [({}, OPTIONS), (OPTIONS, {"rules": "kings"})], ids=str)
def test_a_model_that_changed_its_environment_has_the_last_ones_options(
    first, last, counts_on, tmp_path
):
    model = model_on(gymnasium.make("Easthaven-v0", **first))
    model.set_env(env := gymnasium.make("Easthaven-v0", **last))
    model.learn(8, reset_num_timesteps=not counts_on).save(tmp_path / "model")
    expected = PolicyOptions(**{"rules": "standard"} | last)
    assert PolicyAgent(model).options == expected
    with pytest.warns(UserWarning, match="other options than its first"):
        assert PolicyAgent(MaskablePPO.load(tmp_path / "model", env=env)).options == expected
    with pytest.warns(UserWarning, match="no environment.*may not be how it was trained"):
        PolicyAgent(MaskablePPO.load(tmp_path / "model"))


def test_normalised_observations_are_refused_saved_or_not_and_there_is_a_way_forward(tmp_path):
    model = model_on(env := VecNormalize(env_with()))
    model.save(tmp_path / "model")
    for each in model, MaskablePPO.load(tmp_path / "model"):
        with pytest.raises(ValueError, match=r"preprocess=env\.normalize_obs"):
            PolicyAgent(each)
    env.training = False
    assert ends_of(PolicyAgent(model, preprocess=env.normalize_obs)) == own_ends(model)


def test_a_saved_frame_stack_is_refused_with_a_way_forward(tmp_path):
    model_on(env := VecFrameStack(env_with(), 2)).save(tmp_path / "model")
    with pytest.raises(ValueError, match="frame stack: load it with its stacked environment"):
        PolicyAgent(MaskablePPO.load(tmp_path / "model"))
    model = MaskablePPO.load(tmp_path / "model", env=env)
    assert ends_of(PolicyAgent(model)) == own_ends(model)


class Blurred(VecEnvWrapper):
    def reset(self):
        return self.venv.reset() // 2

    def step_wait(self):
        observations, *rest = self.venv.step_wait()
        return observations // 2, *rest


class AlwaysDeals(gymnasium.ActionWrapper):
    def action(self, action):
        return 416


def without_deals(env):
    return env.unwrapped.action_masks() * (np.arange(417) < 416)


@pytest.mark.parametrize(
    ("make_env", "cause"),
    [
        (lambda: env_with(mirrored), r"\(TransformObservation\) changed the model's observations"),
        (lambda: Blurred(env_with()), r"\(Blurred\) changed the model's observations"),
        (lambda: env_with(AlwaysDeals), "changed the model's actions"),
        (lambda: env_with(lambda env: ActionMasker(env, without_deals)), "model's action masks"),
        (lambda: gymnasium.make("EasthavenOpen-v0"), "No agent may see the hidden cards"),
    ],
)
def test_a_model_that_met_another_game_is_refused(make_env, cause):
    with pytest.raises(ValueError, match=cause):
        PolicyAgent(model_on(make_env()))


def test_preprocess_stands_in_for_an_observation_wrapper():
    model = model_on(env_with(mirrored))
    agent = PolicyAgent(model, preprocess=lambda observations: observations[:, ::-1].copy())
    assert ends_of(agent) == own_ends(model)


def test_a_recurrent_model_plays_in_batches_with_a_fresh_memory_for_each_game():
    small = {"net_arch": [8], "lstm_hidden_size": 8, "n_lstm_layers": 2}
    model = RecurrentPPO("MlpLstmPolicy", env_with(), policy_kwargs=small, seed=0, device="cpu")

    @torch.no_grad()
    def choose(observations, masks, state):
        state = state or (torch.zeros(2, 1, 8),) * 2
        found, state = model.policy.get_distribution(
            torch.tensor(observations), state, torch.zeros(1)
        )
        return np.where(masks, found.distribution.logits, -np.inf).argmax(axis=1), state

    agent = PolicyAgent(model, batch_size=3)
    assert ends_of(agent) == ends_in_its_environment(model.get_env(), choose)


@pytest.mark.parametrize("convert", [torch.Tensor.float, lambda a: torch.from_numpy(a).float()])
def test_a_torch_module_plays_without_its_dropout_and_is_left_as_it_was(convert):
    class Network(torch.nn.Sequential):
        def forward(self, observations, masks):
            return super().forward(convert(observations))

    torch.manual_seed(0)
    network = Network(torch.nn.Dropout(), torch.nn.Linear(239, 417))
    plain = PolicyAgent(lambda seen, _: network[1](torch.tensor(seen).float()), **OPTIONS)
    assert ends_of(PolicyAgent(network, **OPTIONS)) == ends_of(plain)
    assert network.training and network[0].training
