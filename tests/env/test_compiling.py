"""The cache of machine code, tried on a small package of the test's own."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

HEADER = "from easthaven_env.core.jit import compiled\n"
CALLER = (
    f"{HEADER}from rules.callee import value\n@compiled\ndef twice():\n    return 2 * value()\n"
)


@pytest.fixture
def run(tmp_path):
    for folder in ("easthaven_trial", "rules"):
        (tmp_path / folder).mkdir()
    (tmp_path / "easthaven_trial/caller.py").write_text(CALLER)

    def run(value, cache, before="", **settings):
        (tmp_path / "rules/callee.py").write_text(f"{HEADER}@compiled\ndef value(): return {value}")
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


def test_a_cut_cache_is_written_again(run, tmp_path):
    run(1, tmp_path / "cache")
    for file in (tmp_path / "cache").rglob("*.nb?"):
        is_caller = file.name.startswith("caller")
        file.write_bytes(file.read_bytes()[: 0 if is_caller else 50])
    assert run(1, tmp_path / "cache")[0] == 2
    assert run(1, tmp_path / "cache") == (2, "")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
def test_a_cache_that_cannot_be_written_in_full_stops_nothing(run, tmp_path):
    full_disk = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (2000, 2000))"
    assert run(1, tmp_path / "cache", full_disk)[0] == 2
    assert not [*(tmp_path / "cache").rglob("*.nb*")]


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
