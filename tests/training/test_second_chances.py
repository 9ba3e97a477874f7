"""Training on EasthavenRetry-v0."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

from easthaven_agents import PolicyAgent, make_agent, play_out
from easthaven_app.cli import _parser
from easthaven_env import DEAL, RESTART, Deal, Games
from easthaven_training import LearningCurve, train_ppo, training_run
from easthaven_training.ppo import EasthavenVecEnv, MoveNetwork, MoveScoringPolicy
from easthaven_training.ppo.network import LANDS, TOP, KnownCards
from easthaven_training.ppo.recurrent import RecurrentNetwork
from easthaven_training.ppo.shaping import RetryVecEnv
from easthaven_training.ppo.trainer import PPOSettings, PPOTrainer

SMALL = {"games": 8, "rollout": 32, "batch": 64, "width": 16, "threads": 1, "restarts": 2}
RETRY = {"env_id": "EasthavenRetry-v0", "observation": "rich", "avoid_repeats": True}
DEALS = range(10_000, 10_004)


def twins_after(actions, memory):
    """Each step's observations, and the last masks, of two deals that differ in the stock alone."""
    cards, env = list(Deal.numbered(10_000).cards), EasthavenVecEnv(2, memory=memory, **RETRY)
    env.set_options([{"deal": Deal(cards)}, {"deal": Deal(cards[:21] + cards[:20:-1])}])
    shown = [env.reset(), *(env.step(np.array([action] * 2))[0] for action in actions)]
    return torch.tensor(np.array(shown)), torch.tensor(env.action_masks())


def test_a_known_card_is_noted_in_its_own_row():
    observations, _ = twins_after([DEAL, DEAL, RESTART], memory=1)
    known, stock = KnownCards(16).read(observations[-1]), Deal.numbered(10_000).cards[21:]
    assert (known.piles[0, :, LANDS] - 1).tolist() == list(stock[:7])
    assert known.places[0, list(stock), 0].tolist() == [*range(1, 8)] * 2 + [0] * 17
    rounds = known.notes[0, list(stock), 3].square().round()
    assert rounds.tolist() == [1] * 7 + [2] * 7 + [0] * 17
    tops = (known.piles[0, :, TOP] - 1).tolist()
    higher = [card % 13 > top % 13 for card, top in zip(stock, tops, strict=False)]
    assert (known.notes[0, list(stock[:7]), 5] > 0).tolist() == higher


@pytest.mark.parametrize("memory", [0, 1])
def test_the_network_tells_twin_deals_apart_only_by_the_cards_that_it_is_told(memory):
    observations, masks = twins_after([DEAL, RESTART], memory)
    logits, _ = MoveNetwork(retries=True)(observations[-1], masks)
    assert torch.equal(logits > -1e7, masks > 0) and masks[:, RESTART].all()
    assert (logits.softmax(1)[:, RESTART] < 0.01).all()
    assert torch.allclose(*logits, rtol=0, atol=1e-6) != memory


def test_a_recurrent_network_remembers_through_a_restart_and_learns_through_time():
    torch.manual_seed(0)
    (observations, masks), network = twins_after([DEAL, RESTART], 0), RecurrentNetwork(96)
    states, after_each = network.initial_state().repeat(2, 1, 1), []
    for shown in observations:
        logits, states = network(shown, masks, states)
        after_each.append(states)
    assert torch.equal(*observations[-1]) and not torch.allclose(*logits, rtol=0, atol=1e-5)
    assert torch.autograd.grad(logits[0, DEAL], after_each[1])[0].any()


def test_an_update_meets_the_states_that_the_games_were_played_with():
    settings = PPOSettings(**SMALL, recurrent=True, least_chance=0, precision="float32")
    trainer = PPOTrainer(settings)
    for _ in range(2):
        trainer.learn(1)  # at a learning rate of 0
    buffer = trainer.model.rollout_buffer
    assert buffer.first_states.any() and buffer.episode_starts[1:].any()
    for samples in buffer.get(96):
        values, log_probs, _ = trainer.model.policy.evaluate_actions(
            samples.observations, samples.actions.flatten(), samples.action_masks
        )
        torch.testing.assert_close(values.flatten(), samples.old_values)
        torch.testing.assert_close(log_probs, samples.old_log_prob)


def test_the_discounted_return_is_the_last_attempts_paid_at_the_end():
    env, rewards = RetryVecEnv(1, 0, 0.99, avoid_repeats=True, max_episode_steps=30), []
    env.set_options({"deal": 10_000})
    env.reset()
    for step in range(30):
        action = RESTART if step in (12, 20) else env.action_masks().argmax()
        _, (reward,), (ended,), (info,) = env.step(np.array([action]))
        rewards.append(reward)
    assert ended and not info["TimeLimit.truncated"]
    table = info["terminal_observation"]
    last = 0.01 * table[1:208:4].sum() + 0.02 * (14 - table[208:229:3].sum())
    assert min(rewards) < -0.02 and last > 0  # going back undid some progress
    weights = 0.99 ** np.arange(len(rewards))
    assert weights @ rewards == pytest.approx(weights[-1] * last, abs=1e-6)


@pytest.mark.parametrize("policy", ["MlpPolicy", MoveScoringPolicy])
def test_a_model_plays_the_game_of_its_environment(policy):
    model = MaskablePPO(policy, EasthavenVecEnv(2, undos=1, memory=0.5, **RETRY), seed=0)
    agent = PolicyAgent(model)
    assert vars(agent.retry_game) == {"undos": 1, "restarts": 2, "memory": 0.5}
    env, games = model.get_env(), Games(DEALS[:2], undos=1, restarts=2)
    env.set_options([{"deal": deal} for deal in DEALS[:2]])
    actions, _ = model.predict(env.reset(), action_masks=env.action_masks(), deterministic=True)
    assert (agent.act_batch(games.views()) == actions).all()


def test_a_learning_curve_allows_the_second_chances():
    left = set()

    def restarts(observations, masks):
        left.update(observations[:, -1].tolist())
        return np.broadcast_to(np.arange(419.0), masks.shape)

    LearningCurve(deals=DEALS, restarts=2, avoid_repeats=True).measure(restarts, 0)
    assert left == {0, 1, 2}


@pytest.mark.slow
def test_a_run_goes_on_and_its_file_plays_as_its_network(tmp_path, monkeypatch):
    method = {"recurrent": True, "undos": 1, "memory": 0.5}
    monkeypatch.setattr(training_run, "HELD_OUT", DEALS)
    for steps in 256, 512:
        (card,) = train_ppo(tmp_path, steps=steps, seeds=1, **SMALL, **method)
    assert [point["steps"] for point in card["curve"]] == [256, 512]
    trainer = PPOTrainer(PPOSettings(**SMALL, **method))
    trainer.restore(training_run.read_checkpoint(tmp_path / "seed-0")["trainer"])
    ends = []
    for agent in PolicyAgent(trainer.model), make_agent(tmp_path / "seed-0"):
        play_out(agent, games := Games(DEALS, **vars(agent.retry_game)))
        ends.append((agent.options, list(games.views()), games.views().steps.tolist()))
    assert ends[0] == ends[1]


def test_the_flags_repeat_a_run():
    command = PPOSettings(restarts=2, recurrent=True, memory=0.5).command()
    args = _parser("train").parse_args(command.split()[1:])
    assert (args.undos, args.restarts, args.memory, args.recurrent) == (None, 2, 0.5, True)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"restarts": 1, "reward": "planner"}, "one attempt"),
        ({"undos": 1, "imitate": 0.5}, "one attempt"),
        ({"undos": 1, "critic": "open"}, "one attempt"),
        ({"recurrent": True}, "nothing to remember"),
        ({"memory": 1}, "nothing to remember"),
        ({"restarts": 1, "recurrent": True, "policy": "mlp"}, "cannot be recurrent"),
        ({"restarts": 1, "recurrent": True, "batch": 8}, "one game's rollout"),
    ],
)
def test_settings_that_cannot_work_are_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        PPOSettings(**given)
