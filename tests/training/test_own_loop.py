"""What a training loop of one's own can use: the network, the export and the learning curve."""

import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch

from easthaven_agents import PolicyAgent
from easthaven_agents.policies.onnx_policy import OnnxPolicy
from easthaven_evaluation import evaluate
from easthaven_training import LearningCurve
from easthaven_training.ppo import MoveNetwork, export_policy

ROOT = Path(__file__).parents[2]
HELPED = {"observation": "rich", "avoid_repeats": True, "auto_foundation": True}
torch.set_num_threads(1)


def positions(count, **options):
    envs, rng = gymnasium.make_vec("Easthaven-v0", count, **options), np.random.default_rng(0)
    _, info = envs.reset(seed=0)
    for _ in range(30):
        masks = info["action_mask"]
        observations, *_, info = envs.step((masks * rng.random(masks.shape)).argmax(1))
    return observations, info["action_mask"].astype(bool)


@pytest.mark.parametrize("rules", ["standard", "takeback"])
def test_the_first_releases_weights_give_the_logits_that_they_gave(rules):
    folder, network = ROOT / "tests/fixtures/training-v1", MoveNetwork()
    weights = torch.load(folder / "checkpoint.pt")["trainer"]["parameters"]["policy"]
    network.load_state_dict({name.removeprefix("scorer."): each for name, each in weights.items()})
    observations, masks = positions(200, rules=rules, **HELPED)
    expected = torch.tensor(OnnxPolicy(folder / "policy.onnx")(observations, masks))
    torch.testing.assert_close(network(observations, masks)[0], expected)


def test_the_network_takes_what_a_loop_would_hand_it():
    network, (observations, masks) = MoveNetwork(), map(torch.tensor, positions(5, **HELPED))
    logits, values = network(observations, masks)
    assert (logits.shape, values.shape) == ((5, 417), (5,))
    assert torch.equal(logits > -1e8, masks)
    for dtype in (torch.int8, torch.float32):
        assert torch.equal(network(observations.float(), masks.to(dtype))[0], logits)
    assert (network(observations, masks & False)[0] == -1e8).all()
    with pytest.raises(ValueError, match='observation="rich"'):
        network(observations[:, :239], masks)
    with pytest.raises(ValueError, match="masks must be shaped"):
        network(observations, masks[:4])


def test_the_network_takes_any_leading_axes_and_vmap():
    network, (observations, masks) = MoveNetwork(8), map(torch.tensor, positions(6, **HELPED))
    flat = network(observations, masks)
    slope = torch.autograd.grad(flat[0][masks].sum(), network.move.weight)
    timed = observations.view(2, 3, -1), masks.view(2, 3, -1)
    for call in network, torch.vmap(network), torch.vmap(torch.vmap(network)):
        logits, values = call(*timed)
        torch.testing.assert_close((logits, values), (flat[0].view(2, 3, 417), flat[1].view(2, 3)))
        again = torch.autograd.grad(logits[timed[1]].sum(), network.move.weight)
        torch.testing.assert_close(again, slope)
    torch.testing.assert_close(network(observations[0], masks[0]), (flat[0][0], flat[1][0]))


class Keeping(torch.nn.Sequential):
    """It keeps tensors of its last pass, and freezes its weights outside of training."""

    def forward(self, observations, masks=None):
        self.last = super().forward(observations.float())
        self.history = [self.last.mean()]
        return self.last

    def train(self, mode=True):
        return super().train(mode).requires_grad_(mode)


def test_a_module_learns_on_after_it_was_measured():
    module = Keeping(torch.nn.Dropout(), torch.nn.Linear(239, 417))
    module[0].eval()
    LearningCurve(deals=[10_000], avoid_repeats=True).measure(module, 0)
    assert module[1].weight.requires_grad
    assert [part.training for part in module.modules()] == [True, False, True]


def test_a_module_is_exported_as_it_plays_and_is_left_as_it_was(tmp_path):
    module = Keeping(torch.nn.Dropout(), torch.nn.Linear(239, 417))
    last = module(torch.zeros(1, 239))
    export_policy(module, tmp_path / "mine.onnx", avoid_repeats=True, reward="progress")
    assert module.training and module.last is last
    file, (observations, masks) = OnnxPolicy(tmp_path / "mine.onnx"), positions(3)
    expected = module[1](torch.tensor(observations).float()).where(torch.tensor(masks), -1e8)
    torch.testing.assert_close(torch.tensor(file(observations, masks)), expected)
    assert file.metadata["avoid_repeats"] == "true"


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (torch.nn.Linear(1253, 417), "say which `observation`"),
        (torch.nn.Linear(239, 5), r"shaped \(2, 5\)"),
        (print, "takes a torch module"),
    ],
)
def test_what_is_no_policy_is_not_exported(model, cause, tmp_path):
    with pytest.raises((TypeError, ValueError), match=cause):
        export_policy(model, tmp_path / "mine.onnx")
    assert not list(tmp_path.iterdir())


def test_a_learning_curve_scores_as_evaluate_does():
    agent, deals = ROOT / "agents/weights/ppo-kings.onnx", range(10_000, 10_050)
    curve = LearningCurve(rules="kings", deals=deals)
    results = evaluate([PolicyAgent(agent)], deals, rules="kings", budget=None)
    assert curve.measure(agent, 7) == results[0].won.mean() > 0
    (point,) = curve.to_frame().itertuples()
    assert point.steps == 7 and point.low < point.win_rate == results[0].won.mean() < point.high
    assert (
        curve._repr_png_().startswith(b"\x89PNG")
        and LearningCurve(deals=deals)._repr_png_() is None
    )
    with pytest.raises(TypeError, match="avoid_repeat"):
        LearningCurve(avoid_repeat=True)


@pytest.mark.slow
def test_the_example_learns_without_stable_baselines_and_its_folder_plays(tmp_path):
    code = (
        "import runpy, sys; sys.modules['stable_baselines3'] = sys.modules['sb3_contrib'] = None; "
        f"runpy.run_path({str(ROOT / 'examples/masked_ppo.py')!r}, run_name='__main__')"
    )
    flags = ["--steps=100000", "--games=128", "--batch=256", "--points=1", "--held-out=200"]
    subprocess.run([sys.executable, "-Pc", code, "--out", tmp_path, *flags], check=True)
    (point,) = json.loads((tmp_path / "run.json").read_text())["curve"]
    played = evaluate([str(tmp_path)], range(10_000, 10_200), budget=None)[0].won.mean()
    assert point["win_rate"] > 0.08 and played == pytest.approx(point["win_rate"], abs=0.011)
