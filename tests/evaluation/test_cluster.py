import json
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from long_runs import has_ended, start, untimed, wait_until
from loopback_cluster import loopback_cluster

from easthaven_app.cli import main
from easthaven_env.deals import Deal, deal_label
from easthaven_evaluation import evaluate

pytest.importorskip("ray")

AGENT = """
import os, random, time
from pathlib import Path
from cluster_habit import chosen

class Mine:
    def __init__(self, gate, weights):
        self.gate = Path(gate.removeprefix("at "))
        self.files = __file__, weights
        self.patience = int(Path("patience.txt").read_text())

    def reset(self, seed):
        self.steps = 0
        if node := os.environ.get("RAY_RAYLET_PID"):
            (self.gate / f"pid-{os.getpid()}").touch()
            (self.gate / f"node-{node}").write_text("\\n".join(self.files))
            while not (self.gate / "open").exists():
                time.sleep(0.05)

    def act(self, view):
        self.steps += 1
        return chosen(view, random) if self.steps <= self.patience else None
"""


@pytest.fixture(scope="module")
def cluster():
    with loopback_cluster() as started:
        yield started


@pytest.mark.slow
def test_the_planner_trains_on_a_cluster(cluster, tmp_path):
    flags = ["--minutes=1e-6", "--effort=5", "--luck-samples=1", "--games-per-round=8"]
    flags += ["--out", tmp_path / "run", "--ray", cluster.address]
    with start("train", "planner", *flags, env=cluster.env, cwd=tmp_path) as run:
        try:
            _, err = run.communicate(timeout=300)
        finally:
            run.kill()
    assert run.returncode == 0, err
    card = json.loads((tmp_path / "run/run.json").read_text())
    assert card["curve"][-1]["games"] == 8 and "ray" not in card["settings"]
    logs = Path(cluster.env["RAY_TMPDIR"]).glob("ray/session_latest/logs/worker-*")
    assert any("_call_on_node" in log.read_text() for log in logs), "the nodes played"


DRIVER = """
import ray, sys
from easthaven_evaluation import evaluate
import tunable

address, is_connected = sys.argv[1], sys.argv[2] == "connected"
if is_connected:
    ray.init(address)
tunable.ROUNDS = 2
for _ in range(1 + is_connected):
    assert evaluate([tunable.Mine()], [10_000], budget=None, ray=address)[0].steps.tolist() == [2]
assert ray.is_initialized() == is_connected
"""
TUNABLE = """
import os
from pathlib import Path

ROUNDS, HERE = 0, Path(__file__).parent

class Mine:
    def act(self, view):
        assert "RAY_RAYLET_PID" in os.environ and HERE == Path(__file__).parent
        return 416 if 5 - view.rounds_left < ROUNDS else None
"""


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["connected", "job", "uv"])
def test_a_driver_may_be_connected_already_or_run_as_a_job_or_under_uv(cluster, setting, tmp_path):
    (tmp_path / "driver.py").write_text(DRIVER)
    (tmp_path / "tunable.py").write_text(TUNABLE)
    command, env = [sys.executable, "driver.py", cluster.address, setting], dict(cluster.env)
    if setting == "job":  # as `ray job submit --working-dir` tells its driver
        job = {"runtime_env": {"working_dir": str(tmp_path)}, "metadata": {}}
        env["RAY_JOB_CONFIG_JSON_ENV_VAR"] = json.dumps(job)
    if setting == "uv":  # Ray looks for a parent whose command line starts with `uv run`
        (tmp_path / "run").write_text('"$@"; exit $?')
        command = ["uv", "run", *command]
    shell = "/bin/sh" if setting == "uv" else None
    subprocess.run(command, executable=shell, env=env, cwd=tmp_path, check=True, timeout=200)
    assert not [*Path(env["TMPDIR"]).glob("easthaven-*/")], "the nodes' copies are removed"


@pytest.mark.slow
def test_a_cluster_that_loses_a_node_gives_the_same_results(cluster, tmp_path, monkeypatch):
    project, gate = tmp_path / "project", tmp_path / "gate"
    project.mkdir()
    gate.mkdir()
    (project / "mine.py").write_text(AGENT)
    (project / "cluster_habit.py").write_text(
        "def chosen(view, rng): return rng.choice(view.legal_actions())"
    )
    (project / "patience.txt").write_text("25")
    monkeypatch.chdir(project)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "weights.npy").touch()
    options = f"gate=at {gate},weights={tmp_path / 'weights.npy'}"
    agents = ["greedy", f"mine.py:Mine:{options}", f"mine:Mine:{options}"]
    expected = evaluate(agents, range(10_000, 10_040), budget=2000).to_dict()

    for name in "mine.py", "cluster_habit.py":  # in the nodes' own working folder
        (Path(cluster.env["RAY_TMPDIR"]) / name).write_text("raise SystemExit('a shadow')")
    flags = ["--deals=10000:10040", "--budget=2000", "--timeout=200", "--json"]
    with start("compare", *agents, *flags, "--ray", cluster.address, env=cluster.env) as run:
        try:
            wait_until(lambda: len(list(gate.glob("node-*"))) == 2, run)
            agents_at_work = [psutil.Process(int(file.name[4:])) for file in gate.glob("pid-*")]
            cluster.kill_second_node()
            wait_until(lambda: any(map(has_ended, agents_at_work)), run)
            (gate / "open").touch()
            out, err = run.communicate(timeout=200)
        finally:
            run.kill()
    files = {Path(file) for node in gate.glob("node-*") for file in node.read_text().split("\n")}

    assert run.returncode == 0, err
    assert untimed(json.loads(out)) == untimed(expected)
    assert not any(file.is_relative_to(tmp_path) for file in files), "nodes use their own copies"
    assert "a node of the cluster died" in err


@pytest.mark.parametrize("address", ["", "local", "127.0.0.1", "127.0.0.1:port", ":6379"])
def test_a_malformed_address_is_bad_input(address, capsys):
    assert main(["study", "--deals", "2", "--ray", address]) == 2
    assert capsys.readouterr().err == (
        f"easthaven: error: --ray takes HOST:PORT or auto, not {address!r}\n"
    )


def test_an_address_where_nothing_answers_is_bad_input(capsys):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        assert main(["study", "--deals", "2", "--ray", address]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert f"no Ray cluster answers at {address}" in line


@pytest.mark.slow
def test_own_deals_second_chances_and_luck_are_the_same_on_a_cluster(cluster, tmp_path):
    deals = tmp_path / "deals.txt"
    deals.write_text(f"pysol:7\n10001\n{deal_label(Deal.numbered(10_002))}\n")
    agents = ["greedy", "greedy:undos=2,restarts=1,memory=0.5"]
    flags = ["--deals", deals, "--budget=500", "--without-luck", "--hindsight", "--json"]
    with start("compare", *agents, *flags, "--ray", cluster.address, env=cluster.env) as run:
        try:
            out, err = run.communicate(timeout=300)
        finally:
            run.kill()
    assert run.returncode == 0, err
    here = evaluate(agents, deals, budget=500, hindsight=True, without_luck=True)
    assert untimed(json.loads(out)) == untimed(here.to_dict())
