"""Two agents whose folders hold modules of the same name each get their own."""

import importlib
import pickle
import sys
from pathlib import Path

import pytest

from easthaven_agents import make_agent
from easthaven_evaluation import evaluate

AGENT = """
{top}

class Mine:
    def act(self, view):
        {inside}
        return 416 if 5 - view.rounds_left < ROUNDS else None
"""
WAYS = {
    "at the top": ("helpers.py", "from helpers import ROUNDS", "pass"),
    "in a function": ("helpers.py", "", "from helpers import ROUNDS"),
    "through a helper": ("deeper.py", "from via import ROUNDS", "pass"),
    "from a package": ("lib/util.py", "import lib.util", "ROUNDS = lib.util.ROUNDS"),
    "named like a library": ("tqdm.py", "import tqdm", "ROUNDS = tqdm.ROUNDS"),
    "by importlib": (
        "helpers.py",
        "import importlib; ROUNDS = importlib.import_module('helpers').ROUNDS",
        "pass",
    ),
    "from a path of its own": (
        "src/helpers.py",
        "import os, sys; sys.path.insert(0, os.path.dirname(__file__) + '/src')",
        "from helpers import ROUNDS",
    ),
}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def two_versions(helper, top, inside):
    for rounds in 1, 2:
        path = Path(f"v{rounds}", helper)
        path.parent.mkdir(parents=True)
        path.write_text(f"ROUNDS = {rounds}")
        Path(f"v{rounds}/via.py").write_text("from deeper import *")
        Path(f"v{rounds}/mine.py").write_text(AGENT.format(top=top, inside=inside))
    return ["v1/mine.py:Mine", "v2/mine.py:Mine"]


def rounds_dealt(agents, **options):
    return [each.steps[0] for each in evaluate(agents, [10_000], budget=None, **options).agents]


@pytest.mark.parametrize("way", WAYS)
def test_each_agent_plays_with_its_own_helpers(way):
    assert rounds_dealt(two_versions(*WAYS[way])) == [1, 2]


def test_so_do_built_agents_that_are_sent_to_a_worker():
    agents = [*map(make_agent, two_versions(*WAYS["in a function"]))]
    assert rounds_dealt(agents, isolate=True) == [1, 2]
    assert rounds_dealt(pickle.loads(pickle.dumps(agents))) == [1, 2]


def test_an_edited_helper_is_run_again():
    first, _ = two_versions(*WAYS["at the top"])
    assert rounds_dealt([first]) == [1]
    Path("v1/helpers.py").write_text("ROUNDS = 3")
    assert rounds_dealt([first]) == [3]


def test_a_late_import_that_could_mean_either_is_refused():
    late = "import importlib; ROUNDS = importlib.import_module('helpers').ROUNDS"
    with pytest.raises(ValueError, match="several agents' folders have a helpers"):
        rounds_dealt(two_versions("helpers.py", "", late))


def test_a_module_that_the_program_itself_imported_stays_shared(monkeypatch):
    agents = two_versions("settings_of_mine.py", "", "from settings_of_mine import ROUNDS")
    monkeypatch.syspath_prepend("v1")
    importlib.import_module("settings_of_mine").ROUNDS = 4
    assert rounds_dealt(agents) == [4, 2]
    del sys.modules["settings_of_mine"]
