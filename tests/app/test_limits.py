"""A full disk, short memory and Ctrl-C each get one line, and lose nothing."""

import os
import signal
import subprocess
import sys
from functools import partial

import psutil
import pytest
from long_runs import start, wait_until

from easthaven_app.cli import main
from easthaven_env import memory
from easthaven_env.files import write_atomically

pytestmark = pytest.mark.slow
resource = pytest.importorskip("resource", reason="Windows has no rlimits or process groups")


def under(limit, size, *words, **options):
    with start(
        *words, preexec_fn=partial(resource.setrlimit, limit, (size, size)), **options
    ) as run:
        _, err = run.communicate(timeout=200)
    lines = [line for line in err.splitlines() if "easthaven: compiling" not in line]
    return run.returncode, [line for line in lines if "%|" not in line and line.strip()]


@pytest.mark.parametrize("size", [50_000, 5_000_000])
def test_a_recording_on_a_full_disk(size, tmp_path):
    env = os.environ | {"MINARI_DATASETS_PATH": str(tmp_path)}
    status, (line,) = under(resource.RLIMIT_FSIZE, size, "record", "greedy", env=env)
    assert status == 2 and "File too large" in line and not [*tmp_path.iterdir()]


def test_drafts_of_a_killed_process_are_removed_and_those_of_a_live_one_stay(tmp_path, monkeypatch):
    with subprocess.Popen([sys.executable, "-c", ""]) as gone:
        pass
    dead = [tmp_path / f".recording-{gone.pid}.abc", tmp_path / f".a[1].txt.{gone.pid}.tmp"]
    live = tmp_path / f".recording-{os.getppid()}.abc"
    dead[0].mkdir(), dead[1].touch(), live.mkdir()
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    assert main(["record", "greedy", "--games=1"]) == 0
    write_atomically(tmp_path / "a[1].txt", "")
    assert [path.exists() for path in (*dead, live)] == [False, False, True]


def test_a_budget_past_the_address_space():
    words = "solve", "1", "--budget=100000000"
    status, (line,) = under(resource.RLIMIT_AS, 4 * 10**9, *words)
    assert status == 2 and "past the memory available" in line


def test_a_containers_memory_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_CGROUP", tmp_path)
    (tmp_path / "memory.stat").write_text("anon 400\nfile 500\n")
    (tmp_path / "memory.max").write_text("1000\n")
    assert memory.available_memory(1) == 600
    (tmp_path / "memory.max").write_text("max\n")
    assert memory.available_memory(1) > 10**6


@pytest.mark.parametrize(
    ("line", "controller", "limit", "used"),
    [
        ("0::/slurm/job_7/step_0", "", "memory.max", "anon"),
        ("4:memory:/slurm/job_7/step_0", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_slurm_jobs_memory_limit_counts(line, controller, limit, used, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_CGROUP", tmp_path)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    (tmp_path / "own").write_text(f"2:cpu,cpuacct:/other\n{line}\n")
    for group, size in ("slurm/job_7/step_0", 9000), ("slurm/job_7", 1000):
        (folder := tmp_path / controller / group).mkdir(parents=True, exist_ok=True)
        (folder / limit).write_text(f"{size}\n")
        (folder / "memory.stat").write_text(f"{used} 400\nfile 500\n")
    assert memory.available_memory(1) == 600


def has_loaded(library, process):
    return any(library in each.path for each in process.memory_maps())


@pytest.mark.parametrize(
    "moment",
    [
        partial(has_loaded, "numpy"),
        partial(has_loaded, "llvmlite"),
        lambda process: any(has_loaded("numpy", child) for child in process.children()),
    ],
    ids=["numpy", "numba", "workers"],
)
def test_ctrl_c_during_start_up(moment):
    # A shell's background job, which the tests may be, hands down an ignored SIGINT.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.default_int_handler)
    words = "compare", "greedy", "--deals=1000000", "--workers=2"
    with start(*words, start_new_session=True, preexec_fn=heed_ctrl_c) as run:
        try:
            wait_until(partial(moment, psutil.Process(run.pid)), run)
            os.killpg(run.pid, signal.SIGINT)
            _, err = run.communicate(timeout=60)
        finally:
            run.kill()
    # A shell shows both as 130. Python ends by the signal if it was interrupted inside an `exec`.
    assert run.returncode in (130, -signal.SIGINT)
    assert [line for line in err.splitlines() if "compiling" not in line] == [
        "easthaven: interrupted"
    ]
