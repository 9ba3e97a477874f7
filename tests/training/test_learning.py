"""PPO learns, by a count of rounds and not by the clock, so that these tests repeat."""

import copy
from pathlib import Path

import numpy as np
import pytest
import torch

from easthaven_env import Deal
from easthaven_training.ppo.muon import MuonWithAdam
from easthaven_training.ppo.shaping import (
    FREE_IDLE_MOVES,
    PlannerRewardVecEnv,
    ShapedVecEnv,
    Teacher,
)
from easthaven_training.ppo.trainer import PPOSettings, PPOTrainer

DEALS = range(10_000, 10_300)


def wins_before_and_after(trainer, rounds):
    before = trainer.wins(DEALS)
    for done in range(rounds):
        trainer.learn(done / rounds)
    return before, trainer.wins(DEALS)


@pytest.mark.parametrize(
    ("method", "rounds"),
    [
        ({}, 30),
        ({"critic": "open"}, 30),
        ({"reward": "planner"}, 25),
        ({"imitate": 0.99}, 10),
        ({"imitate": 0.99, "policy": "foresight"}, 10),
    ],
    ids=str,
)
@pytest.mark.slow
def test_ppo_learns_to_win(method, rounds):
    settings = PPOSettings(games=128, batch=256, threads=1, **method)
    before, after = wins_before_and_after(PPOTrainer(settings), rounds)
    assert after > before + 8


def test_training_on_the_planners_rewards_repeats_exactly():
    weights = []
    for _ in range(2):
        trainer = PPOTrainer(PPOSettings(games=16, batch=256, threads=1, reward="planner"))
        trainer.learn(0)
        weights.append(torch.cat([each.flatten() for each in trainer.model.policy.parameters()]))
    assert torch.equal(*weights)


def test_the_planners_rewards_do_not_depend_on_the_cards_that_come():
    cards = list(Deal.numbered(10_000).cards)
    env = PlannerRewardVecEnv(2, 0.001, Teacher("standard", 50), auto_foundation=True)
    env.set_options([{"deal": Deal(cards)}, {"deal": Deal(cards[:21] + cards[:20:-1])}])
    env.reset()
    observations, rewards, line_ended, infos = env.step(np.array([416, 416]))
    assert (observations[0] != observations[1]).any()
    assert rewards[0] == rewards[1] < 0
    assert line_ended.all() and infos == [{}, {}]


def test_the_teachers_grades_do_not_depend_on_its_threads():
    env = PlannerRewardVecEnv(9, 0.001, Teacher("standard", 50), auto_foundation=True)
    env.seed(0)
    env.reset()
    views, actions = env.games.views(), env.action_masks().argmax(1)
    grades = [
        [
            teacher.chances(views),
            teacher.chances_before_new_cards(views.afterstates(actions)),
        ]
        for teacher in (Teacher("standard", 50, 8, threads) for threads in (1, 2))
    ]
    assert np.array_equal(*grades, equal_nan=True) and np.isfinite(grades[0][0]).all()


def small_trainer(**settings):
    return PPOTrainer(PPOSettings(games=16, rollout=8, batch=64, width=16, threads=1, **settings))


@pytest.mark.slow
@pytest.mark.parametrize("as_first_released", [False, True])
def test_an_extended_run_does_not_imitate_again(as_first_released):
    def resumed(trainer):
        state, again = copy.deepcopy(trainer.state()), small_trainer(**settings)
        if as_first_released:
            del state["imitating"], state["steps"]
        again.restore(state)
        assert again.steps == trainer.steps
        return again

    settings = {"imitate": 0.5, "imitation_reuse": 1, "optimizer": "adam"}
    trainer = small_trainer(**settings)
    assert "imitation/loss" in trainer.learn(0)
    trainer = resumed(trainer)
    assert "imitation/loss" in trainer.learn(0.4)
    assert "train/loss" in trainer.learn(0.9)
    assert "train/loss" in resumed(trainer).learn(0.1)


@pytest.mark.parametrize("entropy", [PPOSettings.entropy, 0])
def test_skipping_unlikely_moves_leaves_the_gradient_as_it_was(entropy):
    gradients, moves = [], []
    for least_chance in (0.0, PPOSettings.least_chance):
        trainer = small_trainer(least_chance=least_chance, precision="float32", entropy=entropy)
        network = trainer.model.policy.scorer
        network.score[-1].weight.data *= 300  # as sure of itself as a trained policy
        trainer.model.batch_size = 128
        trainer.learn(0)
        gradients.append(network.move.weight.grad.flatten())
        moves.append(trainer.model.rollout_buffer.action_masks.sum())
    assert moves[1] < 0.8 * moves[0]
    assert torch.cosine_similarity(*gradients, dim=0) > 0.999


def test_muon_takes_the_steps_of_torchs_own_and_shares_its_state():
    torch.manual_seed(0)
    ours = [torch.nn.Parameter(torch.zeros(shape)) for shape in [(8, 20), (20, 8), (8,)]]
    theirs = copy.deepcopy(ours[:2])
    mine = MuonWithAdam(ours, 0.1)
    torchs = torch.optim.Muon(theirs, 0.1, 0.01, 0.9, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=False):
            one.grad = other.grad = torch.randn_like(one)
        mine.step()
        torchs.step()
    torch.testing.assert_close(ours[:2], theirs, atol=0.005, rtol=0)  # torch's is in bfloat16
    assert theirs[0].abs().mean() > 0.03
    torch.testing.assert_close(mine.state_dict()["muon"]["state"], torchs.state_dict()["state"])


def test_a_run_can_start_from_anothers_actor(tmp_path):
    folder = Path(__file__).parents[1] / "fixtures/training-v1"
    theirs = torch.load(folder / "checkpoint.pt")["trainer"]["parameters"]["policy"]
    ours = PPOTrainer(PPOSettings(games=2, start_from=folder, seed=1)).model.policy.state_dict()
    assert all(torch.equal(ours[name], theirs[name]) != ("value" in name) for name in theirs)
    with pytest.raises(ValueError, match="no policy of this kind and width"):
        small_trainer(start_from=folder)
    with pytest.raises(ValueError, match="holds no checkpoint"):
        small_trainer(start_from=tmp_path)


def test_only_dawdling_is_charged_for():
    env = ShapedVecEnv(1, idle_cost=0.5)
    idle = [0] * (FREE_IDLE_MOVES + 2)  # a masked action, which changes nothing
    env.set_options({"deal": 10_000})
    env.reset()
    rewards = [env.step(np.array([action]))[1][0] for action in [*idle, 416, 0]]
    assert rewards == [0] * FREE_IDLE_MOVES + [-0.5, -0.5, 0, 0]
