"""The examples for TorchRL and Tianshou run, learn, and end in `evaluate`."""

import runpy
import sys
from pathlib import Path

import pytest
import torch

from easthaven_agents import PolicyAgent, play_out
from easthaven_env import Games
from easthaven_training.ppo import MoveNetwork

EXAMPLES = Path(__file__).parents[2] / "examples"


def cards_home(agent):
    play_out(agent, games := Games(range(10_000, 10_100)))
    return games.views().foundations.sum(axis=1).mean()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "steps"), [("torchrl_ppo", 16_384), ("tianshou_dqn", 16_384)])
def test_the_example_learns_and_is_scored(name, steps, monkeypatch, capsys):
    torch.set_num_threads(1)
    monkeypatch.setattr(sys, "argv", [name, f"--steps={steps}", "--deals=2"])
    example = runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert "greedy" in capsys.readouterr().out
    torch.manual_seed(0)  # as the example began
    before, after = (
        cards_home(PolicyAgent(MoveNetwork(), **example["OPTIONS"])),
        cards_home(example["agent"]),
    )
    assert after > before + 1
