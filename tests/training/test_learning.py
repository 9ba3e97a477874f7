"""PPO learns, by a count of rounds and not by the clock, so that these tests repeat."""

import numpy as np
import pytest

from easthaven_agents.planner.weights import load_weights
from easthaven_agents.shipped import shipped_model
from easthaven_env import Deal
from easthaven_training.ppo.coaching import CoachedVecEnv
from easthaven_training.ppo.trainer import PPOSettings, PPOTrainer

DEALS = range(10_000, 10_300)
SHIPPED = load_weights(shipped_model("planner", "standard", ".npz"))[0]


def wins_before_and_after(trainer, rounds):
    before = trainer.wins(DEALS)
    for done in range(rounds):
        trainer.learn(done / rounds)
    return before, trainer.wins(DEALS)


@pytest.mark.parametrize(
    ("method", "rounds"), [({}, 50), ({"reward": "planner"}, 30), ({"imitate": 0.99}, 10)], ids=str
)
def test_ppo_learns_to_win(method, rounds):
    settings = PPOSettings(games=128, batch=256, threads=1, **method)
    before, after = wins_before_and_after(PPOTrainer(settings), rounds)
    assert after > before + 20


def test_the_planners_rewards_do_not_depend_on_the_cards_that_come():
    cards = list(Deal.numbered(10_000).cards)
    env = CoachedVecEnv(SHIPPED, 2, auto_foundation=True)
    env.set_options([{"deal": Deal(cards)}, {"deal": Deal(cards[:21] + cards[:20:-1])}])
    env.reset()
    observations, rewards, line_ended, infos = env.step(np.array([416, 416]))
    assert (observations[0] != observations[1]).any()
    assert rewards[0] == rewards[1] < 0
    assert line_ended.all() and infos == [{}, {}]
