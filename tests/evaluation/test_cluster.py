import json
import socket
from pathlib import Path

import pytest
from long_runs import start, untimed, wait_until
from loopback_cluster import loopback_cluster

from easthaven_app.cli import main
from easthaven_evaluation import evaluate
from easthaven_evaluation.evaluation import comparison_job
from easthaven_evaluation.running.bundle import Bundle

pytest.importorskip("ray")

AGENT = """
import os, random, time
from pathlib import Path
from cluster_habit import chosen

class Mine:
    def __init__(self, gate):
        self.gate = Path(gate)
        self.patience = int(Path("patience.txt").read_text())

    def reset(self, seed):
        self.steps = 0
        if node := os.environ.get("RAY_RAYLET_PID"):
            (self.gate / f"node-{node}").write_text(__file__)
            while not (self.gate / "open").exists():
                time.sleep(0.05)

    def act(self, view):
        self.steps += 1
        return chosen(view, random) if self.steps <= self.patience else None
"""


def test_a_cluster_that_loses_a_node_gives_the_same_results(tmp_path, monkeypatch):
    project, gate = tmp_path / "project", tmp_path / "gate"
    project.mkdir()
    gate.mkdir()
    (project / "mine.py").write_text(AGENT)
    (project / "cluster_habit.py").write_text(
        "def chosen(view, rng): return rng.choice(view.legal_actions())"
    )
    (project / "patience.txt").write_text("25")
    monkeypatch.chdir(project)
    agents = ["greedy", f"mine.py:Mine:gate={gate}"]
    expected = evaluate(agents, range(10_000, 10_040), budget=2000).to_dict()

    with loopback_cluster() as cluster:
        flags = ["--deals=10000:10040", "--budget=2000", "--timeout=200", "--json"]
        with start("compare", *agents, *flags, "--ray", cluster.address, env=cluster.env) as run:
            try:
                wait_until(lambda: len(list(gate.glob("node-*"))) == 2, run)
                cluster.kill_second_node()
                (gate / "open").touch()
                out, err = run.communicate(timeout=200)
            finally:
                run.kill()
        sources = {Path(node.read_text()) for node in gate.glob("node-*")}
        left_behind = [source for source in sources if source.exists()]

    assert run.returncode == 0, err
    assert untimed(json.loads(out)) == untimed(expected)
    assert project / "mine.py" not in sources, "nodes run their own copies"
    assert not left_behind


def test_a_bundle_moves_files_that_options_name(tmp_path):
    source, weights = tmp_path / "mine.py", tmp_path / "models" / "weights.npy"
    weights.parent.mkdir()
    source.write_text("# an agent")
    weights.write_bytes(b"123")
    job = comparison_job(f"{source}:Mine:weights={weights},depth=2", "standard", None, 0, False)

    moved, folder, _ = Bundle.pack(job, [source, weights]).unpack(tmp_path / "node")

    (spec,) = moved.specs
    assert moved.names == job.names and folder.is_dir() and spec.options["depth"] == 2
    for copy, content in [(spec.path, b"# an agent"), (Path(spec.options["weights"]), b"123")]:
        assert copy.is_relative_to(tmp_path / "node") and copy.read_bytes() == content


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
