"""The planner learns, by a count of rounds and not by the clock, so that these tests repeat."""

import json
import tarfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import torch

from easthaven_agents.engine.network import NETWORK, PLAYING, QUESTIONS, aligned, load_weights
from easthaven_agents.engine.search import new_tree, static_value
from easthaven_agents.shipped import shipped_model
from easthaven_evaluation import evaluate
from easthaven_training import train_planner, training_run
from easthaven_training.planner.model import CHUNK, ValueModel, _as_product, _sum_of_rows, facts_of
from easthaven_training.planner.self_play import SelfPlay
from easthaven_training.planner.trainer import CONTRAST, PlannerTrainer, ReplayMemory, weigh_errors
from easthaven_training.settings import PlannerSettings

pytestmark = pytest.mark.slow

DEALS = range(10_000, 10_300)
FIXTURES = Path(__file__).parents[1] / "fixtures"
SHIPPED = load_weights(shipped_model("planner", "standard", ".npz"))[0]


def played(games, network=SHIPPED, **settings):
    return SelfPlay(PlannerSettings(**settings)).play_shuffled(network, 0, games)


def static_values(network, positions):
    tree = new_tree(network, 1)
    return [static_value(tree, position) for position in positions.copy()]


def test_the_planner_learns_to_win():
    with ExitStack() as workers:
        settings = PlannerSettings(effort=30, games_per_round=32, luck_samples=4, smoothing=0.5)
        trainer = PlannerTrainer(settings, workers)
        before = trainer.wins(DEALS)
        for done in range(30):
            trainer.learn(done / 30)
        assert trainer.wins(DEALS) > before + 30


def test_workers_play_different_games_and_share_out_the_held_out_deals():
    start = str(FIXTURES / "planner-v1.npz")
    settings = PlannerSettings(effort=30, games_per_round=8, batch=64, start_from=start, workers=2)
    with ExitStack() as workers:
        trainer = PlannerTrainer(settings, workers)
        assert trainer.wins(DEALS[:101]) == SelfPlay(settings).wins(trainer._network, DEALS[:101])
        rounds = {trainer._next_round().samples.tobytes() for _ in range(6)}
        assert len(rounds) == 6
        assert np.isfinite(trainer.learn(0)["train/loss"]) and trainer.games == 8


def test_a_stored_run_of_version_1_goes_on_with_the_network_that_it_had(tmp_path, monkeypatch):
    monkeypatch.setattr(training_run, "HELD_OUT", DEALS[:10])
    with tarfile.open(FIXTURES / "planner-run-v1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    before = json.loads((tmp_path / "run.json").read_text())
    stored = torch.load(tmp_path / "checkpoint.pt")["trainer"]["average"]["module.outputs"]
    minutes = before["curve"][-1]["seconds"] / 60 + 1e-6
    card = train_planner(
        tmp_path, minutes=minutes, effort=1, games_per_round=1, batch=2, reuse=0.01
    )

    assert card["settings"] == before["settings"] | {"stop_within": 0, "replays": 0}
    assert card["curve"][:-1] == before["curve"] and card["curve"][-1]["games"] == 2
    network, exported = load_weights(tmp_path / "planner.npz")
    assert exported["version"] == 2 and not network["rows"][..., 128:].any()
    assert network["outputs"][0] == pytest.approx(stored.numpy(), abs=1e-3)
    assert evaluate([f"{tmp_path}:effort=30"], DEALS[:1], budget=None)[0].steps[0] >= 5


@pytest.mark.parametrize(
    "path", [shipped_model("planner", "standard", ".npz"), FIXTURES / "planner-v1.npz"]
)
def test_torch_and_the_planner_compute_the_same_network(path):
    samples, start = played(5, effort=50).samples, load_weights(path)[0]
    samples = samples[samples["head"] % QUESTIONS == PLAYING]
    model, network, facts = ValueModel(), aligned(NETWORK), facts_of(samples["position"])
    model.copy_from(start)
    model.centre_on(facts)
    model.copy_into(network)
    expected = model(facts, torch.tensor(samples["head"].copy()).long()).sigmoid().tolist()
    for each in start, network:
        assert static_values(each, samples["position"]) == pytest.approx(expected, abs=2e-3)


def test_the_sums_for_a_gpu_are_those_for_a_cpu():
    facts, rows = facts_of(played(20, effort=50).samples["position"]), ValueModel().rows()
    assert len(facts) > CHUNK
    sums = [way(rows, facts) for way in (_sum_of_rows, _as_product)]
    torch.testing.assert_close(*sums, atol=1e-3, rtol=1e-4)
    slopes = [torch.autograd.grad(each.square().mean(), rows)[0] for each in sums]
    torch.testing.assert_close(*slopes, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("rules", ["standard", "kings"])
def test_labels_have_the_mean_of_the_results_and_less_noise(rules):
    network = load_weights(shipped_model("planner", rules, ".npz"))[0]
    player = SelfPlay(PlannerSettings(effort=50, trace_decay=1, stop_within=0, rules=rules))
    games = [player.play_shuffled(network, seed, 1) for seed in range(300)]
    first_labels = np.array([game.samples["target"][-1] for game in games])
    wins = np.array([game.wins for game in games])
    assert first_labels.mean() == pytest.approx(wins.mean(), abs=0.06)
    assert first_labels.var() < 0.7 * wins.var()


def test_games_that_are_cut_short_give_fewer_samples_and_the_same_share_of_wins():
    whole, cut = (played(300, effort=100, stop_within=margin) for margin in (0, 0.3))
    assert len(cut.samples) < 0.85 * len(whole.samples)
    assert cut.wins == pytest.approx(whole.wins, abs=25) and cut.wins % 1 != 0


def test_replays_add_samples_mostly_from_the_late_rounds_and_count_as_no_games():
    plain, replayed = (played(100, effort=50, replays=count) for count in (0, 3))
    before, after = (np.bincount(each.samples["head"] // QUESTIONS) for each in (plain, replayed))
    assert after[1] / before[1] > 2 > after[5] / before[5]
    assert replayed.wins == pytest.approx(plain.wins, abs=15)


def test_only_the_lines_of_one_decision_are_rivals():
    samples = played(10, effort=100).samples
    rivals = np.flatnonzero(samples["follows"])
    assert len(rivals) > 100 and rivals[0] > 0
    for pair in rivals - 1, rivals:
        assert (samples["head"][pair] % QUESTIONS != PLAYING).all()
    for unchanged in "dealt", "face_down":
        values = samples["position"][unchanged]
        assert (values[rivals] == values[rivals - 1]).all()


def test_noise_that_rivals_share_counts_once_and_their_differences_count_more():
    follows = torch.tensor([True, False, False, True, True, True])
    shared = weigh_errors(torch.tensor([0.5, -0.3, 0.4, 0.4, 0.4, 0.4]), follows)
    assert shared.tolist() == pytest.approx([0.5, -0.3, 0.1, 0.1, 0.1, 0.1])
    apart = weigh_errors(torch.tensor([0, 0, 1.0, -1, 0, 0]), follows)
    assert apart.tolist() == [0, 0, CONTRAST, -CONTRAST, 0, 0]


def test_the_memory_gives_each_new_sample_once_before_it_repeats_any():
    samples, memory = played(5, effort=50).samples[:60], ReplayMemory(100, torch.device("cpu"))
    for first in range(0, 300, 60):
        samples["target"] = np.arange(first, first + 60)
        memory.add(samples)
        drawn = [memory.draw(10).targets.tolist() for _ in range(9)]
        if first:
            assert np.ravel(drawn[:6]).tolist() == samples["target"].tolist()
            assert all(
                max(first - 40, first // 2) <= each[0] == each[-1] - 9 < first + 51
                for each in drawn
            )
