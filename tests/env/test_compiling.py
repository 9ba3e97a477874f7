"""The cache of machine code, tried on a small package of the test's own."""

import os
import subprocess
import sys

import pytest

HEADER = "from easthaven_env.core.jit import compiled\n"
CALLER = (
    f"{HEADER}from rules.callee import value\n@compiled\ndef twice():\n    return 2 * value()\n"
)


@pytest.fixture
def run(tmp_path):
    for folder in ("easthaven_trial", "rules"):
        (tmp_path / folder).mkdir()
    (tmp_path / "easthaven_trial/caller.py").write_text(CALLER)

    def run(value, cache):
        (tmp_path / "rules/callee.py").write_text(f"{HEADER}@compiled\ndef value(): return {value}")
        done = subprocess.run(
            [sys.executable, "-Bc", "from easthaven_trial.caller import twice; print(twice())"],
            env=os.environ | {"NUMBA_CACHE_DIR": str(cache)},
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


def test_it_runs_where_no_cache_can_be_written(run, tmp_path):
    (tmp_path / "file").touch()
    result, said = run(1, tmp_path / "file/cache")
    assert result == 2
    assert "NUMBA_CACHE_DIR" in said
