"""The example that searches: it keeps to public names, plays fairly, and learns."""

import ast
import runpy
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch

from easthaven_agents import play_out
from easthaven_env import Games

EXAMPLE = Path(__file__).parents[2] / "examples/expert_iteration.py"


def run(monkeypatch, *flags):
    monkeypatch.setattr(sys, "argv", [EXAMPLE.name, *flags])
    return runpy.run_path(str(EXAMPLE), run_name="__main__")


def test_it_uses_public_names_alone_and_none_of_our_players():
    nodes = list(ast.walk(ast.parse(EXAMPLE.read_text(encoding="utf-8"))))
    whole = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert whole <= {"numpy", "torch", *sys.stdlib_module_names}
    ours = [n for n in nodes if isinstance(n, ast.ImportFrom) and n.module.startswith("easthaven")]
    assert {node.module for node in ours} == {"easthaven_env", "easthaven_evaluation"}
    for node in ours:
        assert {alias.name for alias in node.names} <= set(import_module(node.module).__all__)
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    assert {name for name in attributes if name.startswith("_")} == {"__init__"}
    assert "play" not in attributes  # only a game is played on, and a game knows its cards


@pytest.mark.parametrize("rules", ["standard", "kings"])
def test_it_trains_briefly_and_is_scored(rules, monkeypatch, capsys):
    small = "--iterations=1 --games=4 --updates=2 --depth=2 --patience=4 --held-out=3"
    run(monkeypatch, f"--rules={rules}", *small.split())
    printed = capsys.readouterr().out
    assert f"Rules {rules}, 3 deals" in printed and "expert" in printed


@pytest.mark.slow
def test_it_learns_to_win(monkeypatch):
    example = run(monkeypatch, "--iterations=20", "--games=32", "--memory=2", "--held-out=1")
    settings = example["settings"]
    torch.manual_seed(settings.seed)  # as the example began
    untrained = example["Expert"](example["ValueNetwork"](settings.width), settings)
    before, after = (
        np.mean(play_out(expert, Games(range(10_000, 10_200))))
        for expert in (untrained, example["expert"])
    )
    assert after > before + 0.15
