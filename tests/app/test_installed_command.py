"""The installed `easthaven` program, with its output piped, as on any system."""

import json
import os
import shutil
import subprocess
import sysconfig
from importlib.resources import files
from pathlib import Path

import psutil
import pytest
from long_runs import has_ended, untimed, wait_until
from PIL import Image
from served_table import Tab

from easthaven_app.cli import COMMANDS
from easthaven_evaluation import evaluate, load_results

pytestmark = pytest.mark.slow

PROGRAM = shutil.which("easthaven", path=sysconfig.get_path("scripts"))
NAMES = [name for names in COMMANDS.values() for name in names]
FEW = "--deals=10000:10002"

# Where a file named "hold" exists, it dawdles until a deal is stored, and then sticks in C.
AGENT = """
import os, time

open(f"{os.getpid()}.pid", "w").close()

class Mine:
    def reset(self, seed):
        if os.path.exists("hold"):
            time.sleep(2)
            if os.path.exists("out/journal.jsonl"):
                open("held", "w").close()
                sum(range(10**15))

    def act(self, view):
        return view.legal_actions()[-1] if view.stock else None  # ♠
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (folder := tmp_path / "Zoë's work").mkdir()
    (folder / "mine.py").write_text(AGENT, encoding="utf-8")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("EASTHAVEN_DATA", str(tmp_path / "data"))
    return folder


def easthaven(*words):
    done = subprocess.run([PROGRAM, *words], capture_output=True, text=True)
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
    return done.stdout


def kill(started):
    """Kills the command's Python alone, and waits for the agent's workers to end by themselves."""
    workers = [psutil.Process(int(mark.stem)) for mark in Path().glob("*.pid")]
    python = psutil.Process(started.pid)
    while len(python.children()) == 1:  # on Windows it runs under launchers
        (python,) = python.children()
    python.kill()
    try:
        wait_until(lambda: all(map(has_ended, workers)), seconds=30)
    finally:
        [has_ended(each) or each.kill() for each in workers]
    assert {each.pid for each in workers} - {python.pid}


@pytest.mark.parametrize("command", ["", *NAMES, "train ppo", "train planner"])
def test_help(command):
    assert easthaven(*command.split(), "--help").startswith("usage: easthaven")


def test_a_killed_comparison_leaves_no_worker_and_goes_on(project):
    agents = ["heuristic", "ppo", f"{project / 'mine.py'}:Mine"]
    words = ["compare", *agents, "--deals=10000:10020", "--budget=1000", "--workers=2"]
    words += ["--no-hindsight", "--json", f"--out={project / 'out'}"]
    unbroken = evaluate(agents, range(10_000, 10_020), budget=1000, hindsight=False)
    Path(f"{os.getpid()}.pid").unlink()
    Path("hold").touch()
    with subprocess.Popen([PROGRAM, *words]) as run:
        wait_until(Path("held").exists, run, seconds=600)
        kill(run)
    assert not load_results("out").finished

    Path("hold").unlink()
    assert untimed(json.loads(easthaven(*words))) == untimed(unbroken.to_dict())
    assert "Zoë" in Path("out/report.html").read_text("utf-8")
    assert "Zoë" in easthaven("report", "out")


def test_study_and_solve():
    assert "impossible" in easthaven("study", FEW, "--workers=2", "--out=out")
    assert json.loads(easthaven("solve", "10000", "--json"))["verdict"] == "solved"


def test_replay_with_a_whole_path_in_an_option(project):
    weights = shutil.copy(files("easthaven_agents") / "weights/planner-standard.npz", project)
    easthaven("replay", f"planner:weights={weights}", "10000", "--out=game.gif")
    with Image.open("game.gif") as gif:
        assert gif.n_frames > 20


def test_advise():
    assert "1. Wins" in easthaven("advise", "10003", "--effort=low")


def test_analyse():
    assert "Mine" in easthaven("analyse", "mine.py:Mine", FEW, "--worst=1", "--out=out")
    assert "data:image/png" in Path("out/report.html").read_text("utf-8")


def test_rate():
    assert "pysol:7" in easthaven("rate", "10000", "pysol:7", "--workers=1")


def test_play():
    words = [PROGRAM, "play", "mine.py:Mine", "--no-browser", "--port=0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            tab = Tab(server.stdout.readline().split()[-1])
            assert "Easthaven" in tab.http.get("").text
            assert tab.http.get("main.js").headers["content-type"].startswith("text/javascript")
            tab.start(10_000)
            assert tab.play([416])["revision"] == tab.load()["revision"] > 0
        finally:
            kill(server)
