"""The planner learns, by a count of rounds and not by the clock, so that these tests repeat."""

import numpy as np
import pytest
import torch

from easthaven_agents.planner.network import DEALING, NETWORK, PLAYING, QUESTIONS, aligned
from easthaven_agents.planner.search import new_tree, static_value
from easthaven_agents.planner.weights import load_weights
from easthaven_agents.shipped import shipped_model
from easthaven_env import Deal, Rules
from easthaven_evaluation import evaluate
from easthaven_training.planner.model import ValueModel
from easthaven_training.planner.self_play import SelfPlay
from easthaven_training.planner.trainer import PlannerSettings, PlannerTrainer

DEALS = range(10_000, 10_300)
SHIPPED = load_weights(shipped_model("planner", "standard", ".npz"))[0]


def self_play(budget):
    return SelfPlay(SHIPPED, Rules(), np.random.default_rng(0), budget, 0.6, 12)


def wins_before_and_after(trainer, rounds):
    before = trainer.wins(DEALS)
    for done in range(rounds):
        trainer.learn(done / rounds)
    return before, trainer.wins(DEALS)


def test_the_planner_learns_to_win():
    before, after = wins_before_and_after(PlannerTrainer(PlannerSettings(effort=30)), 40)
    assert after > before + 30


def test_self_play_wins_the_deals_that_the_agent_does_without_looking_ahead(monkeypatch):
    monkeypatch.setattr("easthaven_agents.planner.lookahead.FEWEST_OUTCOMES", 10**6)
    games = self_play(300)
    ours = [games.play(Deal.numbered(number))[1] for number in DEALS[:60]]
    assert ours == evaluate(["planner:effort=600"], DEALS[:60], budget=None)[0].won.tolist()


def test_torch_and_the_planner_compute_the_same_network():
    samples = np.concatenate([self_play(50).play(Deal.numbered(n))[0] for n in DEALS[:5]])
    model, network = ValueModel(), aligned(NETWORK)
    model.copy_from(SHIPPED)
    model.centre_on(samples["position"])
    model.copy_into(network)
    assert np.abs(network["rows"] - SHIPPED["rows"]).max() <= 1

    samples = samples[samples["head"] % QUESTIONS == PLAYING]
    expected = model(samples["position"], torch.tensor(samples["head"]).long()).sigmoid()
    tree, chances = new_tree(network, 1), []
    for position in samples["position"]:
        tree.nodes["position"][0] = position
        chances.append(static_value(tree))
    assert chances == pytest.approx(expected.tolist(), abs=2e-3)


def test_taking_out_the_luck_leaves_the_mean_and_cuts_the_noise():
    games = SelfPlay(SHIPPED, Rules(), np.random.default_rng(0), 50, 1.0, 12)
    first_deals = 5 * QUESTIONS + DEALING
    returns, wins = [], []
    for _ in range(600):
        samples, won = games.play()
        returns.append(samples["target"][samples["head"] == first_deals][0])
        wins.append(won)
    assert np.mean(returns) == pytest.approx(np.mean(wins), abs=0.05)
    assert np.var(returns) < 0.7 * np.var(wins)
