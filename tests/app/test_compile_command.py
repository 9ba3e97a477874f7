"""After `easthaven compile`, nothing compiles."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PACKAGES = {"easthaven_env": "easthaven_env"} | {
    folder: f"easthaven_{folder}" for folder in ("agents", "evaluation", "training", "app")
}
COMMANDS = [
    "compare heuristic ppo planner:restarts=1,undos=2 --deals 2 --without-luck --hindsight",
    "advise 7",
    "analyse greedy --deals 2",
    "rate 7",
    "train planner --minutes 1 --out planner",
    "train ppo --steps 1 --out ppo",
]


def run(cache, *words, check=True):
    settings = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-P", *map(str, words)]
    done = subprocess.run(command, env=settings, cwd=cache.parent, capture_output=True, text=True)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def compiled_in(cache):
    return sorted(file.name for file in cache.rglob("*.nbc"))


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    cache = tmp_path_factory.mktemp("compile") / "cache"
    done = run(cache, "-m", "easthaven_app", "compile", "--workers=2")
    assert str(cache) in done.stdout
    assert done.stderr.count("compiling") == 1
    return cache


def compiled_functions_that_python_names():
    trees = {
        ".".join([package, *file.relative_to(ROOT / folder).with_suffix("").parts]): ast.parse(text)
        for folder, package in PACKAGES.items()
        for file in (ROOT / folder).rglob("*.py")
        if (text := file.read_text(encoding="utf-8"))
    }
    compiled, named = set(), set()
    for module, tree in trees.items():
        homes = {
            alias.asname or alias.name: f"{node.module}.{alias.name}"
            for node in ast.walk(tree)
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        }
        for statement in tree.body:
            if any("compiled" in ast.unparse(d) for d in getattr(statement, "decorator_list", [])):
                compiled.add(f"{module}.{statement.name}")
                continue
            for call in (node for node in ast.walk(statement) if isinstance(node, ast.Call)):
                first, dot, rest = ast.unparse(call.func).partition(".")
                named.add(homes.get(first, f"{module}.{first}") + dot + rest)
    through_kernels = {name.rpartition(".")[2] for name in named if ".kernels." in name}
    of_the_game = {name for name in compiled if name.startswith("easthaven_env.")}
    return compiled & named | {n for n in of_the_game if n.rpartition(".")[2] in through_kernels}


def test_it_compiles_every_function_that_python_calls(cache):
    needed = compiled_functions_that_python_names()
    assert "easthaven_env.core.episodes.step_games" in needed
    assert needed - {name.rsplit(".", 2)[0] for name in compiled_in(cache)} == set()


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.partition(" -")[0])
def test_no_command_compiles_after_it(cache, command):
    before = compiled_in(cache)
    run(cache, ROOT / "tests/support/small_run.py", *command.split())
    assert compiled_in(cache) == before


def test_no_example_of_the_manual_compiles_after_it(cache):
    before = compiled_in(cache)
    run(cache, "-m", "pytest", ROOT / "tests/test_docs.py", "-k", "python and .md")
    assert compiled_in(cache) == before


def test_it_refuses_a_cache_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    done = run(tmp_path / "file", "-m", "easthaven_app", "compile", check=False)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "set NUMBA_CACHE_DIR" in done.stderr
