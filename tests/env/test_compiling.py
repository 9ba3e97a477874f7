"""The cache of machine code, tried on a small package of the test's own."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from easthaven_env.files import write_atomically

pytestmark = pytest.mark.slow

HEADER = "from easthaven_env.core.jit import compiled\n"
CALLEE = f"{HEADER}@compiled\ndef value(): return"
CALLER = (
    f"{HEADER}from rules.callee import value\n@compiled\ndef twice():\n    return 2 * value()\n"
)


@pytest.fixture
def run(tmp_path):
    for folder in ("easthaven_trial", "rules"):
        (tmp_path / folder).mkdir()
    (tmp_path / "easthaven_trial/caller.py").write_text(CALLER)

    def run(value, cache, before="", **settings):
        write_atomically(tmp_path / "rules/callee.py", f"{CALLEE} {value}")
        done = subprocess.run(
            [
                sys.executable,
                "-Bc",
                f"{before}\nfrom easthaven_trial.caller import twice; print(twice())",
            ],
            env=os.environ | {"NUMBA_CACHE_DIR": str(cache)} | settings,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=True,
        )
        return int(done.stdout), done.stderr

    return run


def test_it_compiles_once_says_so_and_notices_an_edited_callee(run, tmp_path):
    result, said = run(1, tmp_path / "cache")
    assert (result, said.count("compiling")) == (2, 1)
    assert run(1, tmp_path / "cache") == (2, "")
    assert run(5, tmp_path / "cache")[0] == 10


@pytest.mark.parametrize(
    "middle", ["from far.deep import value as deep", "from far import deep as module"]
)
def test_it_notices_an_edit_at_any_depth(tmp_path, middle):
    call = "deep()" if middle.endswith("deep") else "module.value()"
    sources = {
        "top/caller.py": CALLER,
        "rules/callee.py": f"{HEADER}from near.middle import relay\n"
        "@compiled\ndef value(): return relay()",
        "near/middle.py": f"{HEADER}{middle}\n@compiled\ndef relay(): return {call}",
    }
    results = []
    for value in 1, 5:
        sources["far/deep.py"] = f"{HEADER}@compiled\ndef value(): return {value}"
        for name, source in sources.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(source)
        command = [sys.executable, "-Bc", "from top.caller import twice; print(twice())"]
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        results.append(int(subprocess.check_output(command, env=settings, cwd=tmp_path)))
    assert results == [2, 10]


def test_it_runs_where_no_cache_can_be_written(run, tmp_path):
    (tmp_path / "file").touch()
    result, said = run(1, tmp_path / "file/cache")
    assert result == 2
    assert "NUMBA_CACHE_DIR" in said


@pytest.mark.parametrize("length", [0, 50])
def test_a_cut_cache_is_written_again(run, tmp_path, length):
    run(1, tmp_path / "cache")
    for file in (tmp_path / "cache").rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:length])
    result, said = run(1, tmp_path / "cache")
    assert (result, said.count("compiling")) == (2, 1)
    assert run(1, tmp_path / "cache") == (2, "")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
def test_a_cache_that_cannot_be_written_in_full_stops_nothing(run, tmp_path):
    full_disk = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (2000, 2000))"
    assert run(1, tmp_path / "cache", full_disk)[0] == 2
    assert {file.suffix for file in (tmp_path / "cache").rglob("*.*")} <= {".lock"}


def test_of_two_processes_that_need_the_same_code_one_compiles_it(run, tmp_path):
    slowly = """
import time, easthaven_env.core.cache as cache
cache.on_compile = lambda: (cache.announce(), time.sleep(3))
"""
    with ThreadPoolExecutor(2) as threads:
        runs = [*threads.map(lambda _: run(1, tmp_path / "cache", slowly), range(2))]
    assert sorted((result, said.count("compiling")) for result, said in runs) == [(2, 0), (2, 1)]


def test_a_cache_that_is_read_only_is_used(run, tmp_path):
    run(1, tmp_path / "cache")
    read_only = f"""
import os, sys
def refuse(name, arguments):  # as permissions would, for any user but root
    writes = name in ("os.mkdir", "os.utime") or name == "open" and arguments[2] & os.O_CREAT
    if writes and str(arguments[0]).startswith({str(tmp_path / "cache")!r}):
        raise PermissionError
sys.addaudithook(refuse)
"""
    assert run(1, tmp_path / "cache", read_only) == (2, "")
    assert run(5, tmp_path / "cache", read_only)[0] == 10


def test_compiling_removes_our_folders_that_are_long_unused_and_nothing_else(run, tmp_path):
    cache = tmp_path / "cache"

    def age(days, *folders):
        for folder in folders:
            folder.mkdir(exist_ok=True)
            os.utime(folder, (time.time() - days * 24 * 3600,) * 2)

    run(1, cache)
    (first,) = {file.parent for file in cache.rglob("easthaven_trial*.nbc")}
    kept = [cache / ("0" * 16), cache / "easthaven/notes", cache / "easthaven" / ("1" * 16)]
    age(31, *kept, *(cache / "easthaven").iterdir())
    age(29, kept[-1])
    age(31, old := cache / "easthaven" / ("2" * 16))
    assert run(1, cache) == (2, "")
    assert old.exists()

    run(5, cache)
    assert not old.exists()
    assert all(folder.exists() for folder in [*kept, first])


def test_a_callee_is_compiled_once_for_all_integers_and_may_call_itself(run, tmp_path):
    """In a cache of its own: with `total` in the user's, its callee would not be compiled."""
    before = f"""{HEADER}
import numpy as np

@compiled
def factorial(number):
    return 1 if number < 2 else number * factorial(number - 1)

@compiled
def total(numbers):
    return factorial(numbers[0]) + factorial(3) + factorial(len(numbers))

assert total(np.array([10], np.uint8)) == 3628800 + 6 + 1
assert (len(factorial._callee.signatures), factorial.signatures) == (1, [])
"""
    (tmp_path / "rules/recursive.py").write_text(before)
    assert run(1, tmp_path / "cache", "import rules.recursive")[0] == 2


def test_with_numba_switched_off_the_users_code_is_plain_and_ours_still_plays(run, tmp_path):
    program = """
import numba
from easthaven_env import Deal, Game
assert len(Game(Deal.pysol(1)).view().moves()) == 4
assert type(numba.njit(lambda: 0)) is type(lambda: 0)
"""
    assert run(1, tmp_path / "cache", program, NUMBA_DISABLE_JIT="1")[0] == 2


def test_importing_us_changes_nothing_for_other_code():
    program = """
import os, signal, sys, warnings, gymnasium, numba, numpy
from numba.core import event

def settings():
    config = {name: value for name, value in vars(numba.config).items() if name.isupper()}
    listeners = {kind: list(each) for kind, each in event._registered.items() if each}
    hooks = sys.excepthook, sys.unraisablehook, warnings.showwarning, signal.getsignal(2)
    return config, listeners, hooks, dict(os.environ), numpy.geterr(), list(sys.path)

before = settings()
import easthaven_env, easthaven_agents, easthaven_evaluation, easthaven_training, easthaven_app
assert settings() == before

@numba.experimental.jitclass
class Counter:
    count: int
    def __init__(self):
        self.count = 3

assert Counter().count == 3
"""
    subprocess.run([sys.executable, "-Pc", program], check=True)


def test_plain_numba_code_may_call_a_function_that_one_of_ours_has_called(run, tmp_path):
    before = """
import numba, numpy as np
from easthaven_env import Deal, Game
from easthaven_env.kernels import ACTIONS, compiled, list_actions, position_of

def doubled(position, actions):
    return list_actions(position, actions) + list_actions(position, actions)

view, room = Game(Deal.numbered(10_000)).view(), np.empty(ACTIONS, np.int16)
for decorator in compiled, numba.njit:
    assert decorator(doubled)(position_of(view), room) == 2 * len(view.legal_actions())
"""
    (tmp_path / "rules/mixed.py").write_text(before)
    assert run(1, tmp_path / "cache", "import rules.mixed")[0] == 2
