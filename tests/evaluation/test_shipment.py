"""A worker's agents are the caller's, wherever the caller runs."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from easthaven_agents import make_agent
from easthaven_evaluation import evaluate

SOURCE = """
import dataclasses, enum, functools, logging, threading, typing
import numba

ROUNDS = 0
LOCK = threading.Lock()
UNSET = object()

@numba.njit
def compiled():
    return 0

@numba.experimental.jitclass
class Compiled:
    def __init__(self):
        pass

class Mood(enum.Enum):
    BOLD = 1

@dataclasses.dataclass(frozen=True, slots=True)
class Weights:
    turn: float = 1

class Pair(typing.NamedTuple):
    card: int = 0

LOG, USUAL = logging.getLogger("mine"), (Weights(), Pair(), Mood.BOLD, {"a", "b", "c"})

@functools.cache
def bonus():
    return 0

class Mine:
    extra = 0

    def __init__(self, given=UNSET):
        assert given is UNSET

    def act(self, view):
        from shipped_settings import MORE
        return 416 if 5 - view.rounds_left < ROUNDS + self.extra + MORE + bonus() else None

class Loads(Mine):
    def __init__(self):
        global ROUNDS
        ROUNDS = 2
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("shipped_agent.py").write_text(SOURCE)
    Path("shipped_settings.py").write_text("MORE = 0")
    yield import_module("shipped_agent")
    for name in "shipped_agent", "shipped_settings":
        sys.modules.pop(name, None)


def rounds_dealt(agents, **options):
    return [each.steps[0] for each in evaluate(agents, [10_000], budget=None, **options).agents]


def test_what_the_caller_has_set_in_an_agents_modules_reaches_the_worker(mine):
    mine.ROUNDS, mine.Mine.extra, mine.bonus = 1, 1, lambda: 1
    import_module("shipped_settings").MORE = 1
    agents = [mine.Mine(), "shipped_agent:Mine", make_agent("shipped_agent.py:Loads")]
    assert rounds_dealt(agents, workers=2) == rounds_dealt(agents) == [4, 4, 3]


def test_an_agent_named_by_its_file_shares_the_callers_settings(mine):
    import_module("shipped_settings").MORE = 3
    assert rounds_dealt(["shipped_agent.py:Mine"], workers=2) == [3]


def test_a_variable_that_was_set_and_cannot_be_sent_is_named(mine):
    mine.ROUNDS = mine.LOCK
    with pytest.raises(ValueError, match=r"shipped_agent\.ROUNDS holds a lock"):
        rounds_dealt([mine.Mine()], workers=2)


CELL = """
import multiprocessing, random, sys
from easthaven_evaluation import evaluate, replay

sys.path.insert(0, "")
ROUNDS = 2

class Mine:
    def act(self, view):
        return 416 if 5 - view.rounds_left < ROUNDS else None

def play():
    results = evaluate([Mine(), "__main__:Mine"], [10_000], budget=None, workers=2)
    return [int(each.steps[0]) for each in results.agents], len(replay(Mine(), 1).game.actions)

with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(play))
"""


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="a cell's function reaches a pool by forking")
def test_a_cells_class_plays_from_inside_a_pool_in_a_folder_with_a_random_py(tmp_path):
    (tmp_path / "random.py").write_text("raise SystemExit('a shadow')")
    output = subprocess.check_output([sys.executable, "-Pc", CELL], cwd=tmp_path, text=True)
    assert output == "([2, 2], 2)\n"
