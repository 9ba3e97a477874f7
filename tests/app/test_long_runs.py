import errno
import json
import os
import signal
from functools import partial

import psutil
import pytest
from long_runs import start, untimed, wait_until

from easthaven_app.cli import main
from easthaven_evaluation import evaluate, load_results

FLAGS = ["--deals=10000:10030", "--budget=1000", "--no-hindsight", "--workers=1", "--json"]

# Where a file named "hold" gives a game's number, it gets stuck there, in C and for good.
AGENT = """
import ctypes, os, random

class Mine:
    games = 0

    def __init__(self):
        with open("patience.txt") as file:
            self.patience = int(file.read())

    def reset(self, seed):
        self.games, self.steps = self.games + 1, 0
        if os.path.exists("hold") and self.games == int(open("hold").read()):
            open("held", "w").close()
            ctypes.PyDLL(None).sleep(9999)

    def act(self, view):
        from long_run_habit import chosen

        self.steps += 1
        return chosen(view, random) if self.steps <= self.patience else None
"""


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def stored_deals(folder):
    return (folder / "journal.jsonl").read_text().count("]\n[") + 1


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(AGENT)
    (tmp_path / "patience.txt").write_text("20")
    (tmp_path / "long_run_habit.py").write_text(
        "def chosen(view, rng): return rng.choice(view.legal_actions())"
    )
    monkeypatch.chdir(tmp_path)
    return tmp_path


def stopped_by(stop, words, project):
    """Runs until the agent waits, then sends the signal. No worker may outlive the run."""
    (project / "held").unlink(missing_ok=True)
    # A shell's background job, which the tests may be, hands down an ignored SIGINT.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.default_int_handler)
    with start(*words, start_new_session=True, preexec_fn=heed_ctrl_c) as run:
        try:
            wait_until((project / "held").exists, run)
            workers = psutil.Process(run.pid).children()
            (os.killpg if stop == signal.SIGINT else os.kill)(run.pid, stop)
            out, err = run.communicate(timeout=60)  # workers hold these pipes too
        finally:
            run.kill()
    assert workers and not out
    return run.returncode, err


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "killpg"), reason="Windows has no process groups to signal")
def test_after_ctrl_c_and_a_kill_the_same_command_ends_as_an_unbroken_run(project, capsys):
    words, out = ["compare", "random", "mine.py:Mine", *FLAGS, "--out=out"], project / "out"
    unbroken = evaluate(["random", "mine.py:Mine"], range(10_000, 10_030), budget=1000)
    (project / "hold").write_text("6")

    status, err = stopped_by(signal.SIGINT, words, project)
    assert status == 130 and "Traceback" not in err
    assert err.endswith("finished deals are kept in out, and the same command goes on\n")
    first = stored_deals(out)
    (project / "hold").write_text("16")
    assert stopped_by(signal.SIGKILL, words, project)[0] == -signal.SIGKILL
    assert 0 < first < stored_deals(out) < 30

    (project / "hold").unlink()
    before, partial_run = contents(out), load_results(out)
    assert not partial_run.finished and "unfinished" in str(partial_run)
    assert partial_run[1].steps.tolist() == unbroken[1].steps[: stored_deals(out)].tolist()
    (project / "patience.txt").write_text("21")
    assert main(words) == 2
    assert "agent 'mine.py:Mine' plays deal" in capsys.readouterr().err
    assert contents(out) == before
    (project / "patience.txt").write_text("20")
    for source in ("mine.py", "long_run_habit.py"):
        (project / source).write_text((project / source).read_text() + "\n# a mere comment")

    assert main(words) == 0
    assert untimed(json.loads(capsys.readouterr().out)) == untimed(unbroken.to_dict())
    assert stored_deals(out) == 30, "no deal was done twice"
    steps = [
        int(line.split(",")[9]) for line in (out / "results.csv").read_text().split("\n")[1:-1]
    ]
    assert steps == unbroken[1].steps.tolist()


def test_after_a_full_disk_the_same_command_ends_as_an_unbroken_run(project, monkeypatch, capsys):
    words = ["study", "--deals=10000:10030", "--budget=1000", "--workers=1"]
    journal, sync = project / "broken" / "journal.jsonl", os.fsync

    def sync_until_full(descriptor):
        if journal.exists() and stored_deals(journal.parent) > 10:
            os.ftruncate(descriptor, journal.stat().st_size - 5)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        sync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync_until_full)
        assert main([*words, "--out=broken"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "No space left on device; finished deals are kept in broken" in line

    assert main([*words, "--out=broken"]) == main([*words, "--out=unbroken"]) == 0
    for name in ("results.csv", "summary.json", "report.html"):
        assert contents(project / "broken")[name] == contents(project / "unbroken")[name]


def test_other_settings_are_refused_and_nothing_is_overwritten(project, monkeypatch, capsys):
    flags = [*FLAGS, "--deals=10000:10002", "--out=out"]
    assert main(["compare", "greedy", *flags]) == 0
    before, printed = contents(project / "out"), capsys.readouterr().out
    for words, cause in [
        (["compare", "random", *flags], "it has agents ['greedy'], not ['random']"),
        (["compare", "greedy", *flags, "--seed=1"], "it has seed 0, not 1"),
        (["compare", "greedy", *flags, "--rules=kings"], "it has rules standard, not kings"),
        (["compare", "greedy", *flags, "--budget=5"], "it has budget 1000, not 5"),
        (["compare", "greedy", *flags, "--deals=3"], "it has deals '10000:10002', not '0:3'"),
        (["compare", "greedy", *flags, "--hindsight"], "it has hindsight False, not True"),
        (["study", "--out=out"], "it has agents ['greedy'], not []"),
    ]:
        assert main(words) == 2
        assert cause in capsys.readouterr().err
    with monkeypatch.context() as patch:
        patch.setattr("easthaven_agents.greedy.is_futile", lambda views, _: views.moves().deals)
        assert main(["compare", "greedy", *flags]) == 2
    assert "agent 'greedy' plays deal 10000 differently now" in capsys.readouterr().err
    assert contents(project / "out") == before

    assert main(["compare", "greedy", *flags, "--workers=2"]) == 0
    assert capsys.readouterr().out == printed


def test_someones_own_results_file_is_not_overwritten(project, capsys):
    (project / "results.csv").write_text("mine")
    assert main(["study", "--deals=2", "--out=."]) == 2
    assert "has a results.csv of no known run" in capsys.readouterr().err
    assert (project / "results.csv").read_text() == "mine"
