"""Imports point one way, and the base install needs no extra."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = {  # from the bottom
    "easthaven_env": "easthaven_env",
    "agents": "easthaven_agents",
    "evaluation": "easthaven_evaluation",
    "training": "easthaven_training",
    "app": "easthaven_app",
}


def imports_in(folder):
    files = list((ROOT / folder).rglob("*.py"))
    assert files
    for file in files:
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file} has a relative import"
                yield node.module


@pytest.mark.parametrize("height", range(4))
def test_no_package_imports_one_above_it(height):
    above = tuple(LAYERS.values())[height + 1 :]
    assert [name for name in imports_in(list(LAYERS)[height]) if name.startswith(above)] == []


def test_the_core_knows_only_itself():
    ours = {name for name in imports_in("easthaven_env/core") if name.startswith(("easth", "gym"))}
    assert all(name.startswith("easthaven_env.core") for name in ours)


def test_the_environments_never_call_the_solver():
    assert not [name for name in imports_in("easthaven_env/envs") if "solver" in name]


@pytest.mark.parametrize(
    ("package", "promised"),
    [
        (
            "easthaven_env",
            "DEAL RESTART UNDO Afterstates Deal Game Games Hindsight InputError Loss Move Moves "
            "Rules Solution SuitPermutation Verdict View Views card_name draw_deals is_red "
            "losing_move mask_in_observation rank solve split_observation suit",
        ),
        (
            "easthaven_agents",
            "Agent Engine Line PolicyAgent RetryingAgent SlippingAgent Trail make_agent play_out "
            "win_chances",
        ),
        (
            "easthaven_training",
            "AgentResults ImpossibleWinError LearningCurve PPOSettings PlannerSettings Results "
            "Study Tuning evaluate study train_planner train_ppo tune",
        ),
        (
            "easthaven_evaluation",
            "Advice AgentResults Analysis GroupResults Habits ImpossibleWinError Ratings "
            "Recording Replay Results Study advise analyse evaluate find_deals load_results "
            "measure_habits rate record replay report study",
        ),
        ("easthaven_app", "play"),
        ("easthaven_training.ppo", "EasthavenVecEnv MoveNetwork MoveScoringPolicy export_policy"),
    ],
)
def test_a_package_exports_what_it_has_promised_and_no_more(package, promised):
    module = import_module(package)
    assert module.__all__ == promised.split()
    assert all(hasattr(module, name) for name in module.__all__)


def test_importing_the_packages_loads_no_extra():
    code = f"import sys, {', '.join(LAYERS.values())}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-Pc", code], text=True).split()
    assert not {"torch", "ray", "minari", "starlette", "onnxruntime", "matplotlib"} & set(loaded)


# Besides a package's exports, our other packages may import these modules of it, and no others.
SHARED = {
    "easthaven_env": "checks deals drawing envs files kernels levels observations rules seen_cards "
    "solver sources text",
    "easthaven_agents": "engine heuristic loading people planner playing policies protocol "
    "wavering",
    "easthaven_evaluation": "analysis parallel ratings reports runs statistics tables",
    "easthaven_training": "precompile",
}


@pytest.mark.parametrize("folder", LAYERS)
def test_another_package_is_reached_only_through_its_exports_and_shared_modules(folder):
    for name in imports_in(folder):
        package, *path = name.split(".")
        if package in SHARED and package != LAYERS[folder] and path:
            assert path[0] in SHARED[package].split(), name
            # The engine's insides are for the trainers of its network alone.
            assert path[0] != "engine" or len(path) == 1 or folder == "training", name


def import_graph():
    """For each module, those that it imports anywhere, in functions and for types too."""
    files = {
        ".".join([package, *file.relative_to(ROOT / folder).with_suffix("").parts]): file
        for folder, package in LAYERS.items()
        for file in (ROOT / folder).rglob("*.py")
    }
    files = {name.removesuffix(".__init__"): file for name, file in files.items()}
    graph = {name: set() for name in files}
    for name, file in files.items():
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names} & files.keys()
            elif isinstance(node, ast.ImportFrom) and node.module in files:
                inner = (f"{node.module}.{alias.name}" for alias in node.names)
                graph[name] |= {each if each in files else node.module for each in inner}
    return graph


def test_no_files_import_each_other_in_a_circle():
    graph = import_graph()
    assert "easthaven_env.drawing" in graph["easthaven_env.game"]  # from inside a method
    TopologicalSorter(graph).prepare()


def test_the_heuristic_uses_public_names_alone():
    assert import_graph()["easthaven_agents.heuristic"] == {"easthaven_env"}
