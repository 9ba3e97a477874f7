"""Agents that hang, crash or change in a worker, and the sharing out of work."""

import os
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cloudpickle
import numpy as np
import psutil
import pytest
from long_runs import has_ended, wait_until
from numba.core import event

from easthaven_agents import make_agent
from easthaven_env import Rules
from easthaven_evaluation import evaluate
from easthaven_evaluation.runs.experiment import Experiment, RunConfig
from easthaven_evaluation.runs.referee import Measured
from easthaven_evaluation.runs.runner import Scoresheet, measure_missing

DEAL_A_ROUND = 416
# Workers cannot import this module if a library, such as Pgx, has installed a package `tests`.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


class Dealer:
    """Deals, and does `mischief` in place of its second move."""

    def __init__(self, mischief):
        self.mischief = mischief

    def act(self, view):
        return DEAL_A_ROUND if view.rounds_left == 5 else self.mischief()


def in_a_worker(*agents, deals=(10_003,), **options):
    return evaluate(agents, deals, budget=None, isolate=True, **options)


@pytest.mark.slow
def test_a_hung_agent_is_named_and_one_that_waits_for_numba_is_not():
    def compile_for_long():
        with event.trigger_event("numba:compiler_lock"):
            time.sleep(1.5)

    with pytest.raises(ValueError, match="'Dealer #2' on deal 10003 hung for 1 s at step 2"):
        in_a_worker(Dealer(compile_for_long), Dealer(lambda: time.sleep(999)), timeout=1)


def test_an_agent_that_crashes_its_worker_is_named():
    with pytest.raises(ValueError, match=r"'Dealer' on deal 10003 crashed .*status 7\) at step 2"):
        in_a_worker(Dealer(lambda: os._exit(7)))


def test_an_agent_that_raises_a_base_exception_is_not_called_hung():
    def stop():
        raise BaseException("enough")

    with pytest.raises(ValueError, match="failed at step 2: BaseException: enough"):
        in_a_worker(Dealer(stop))


def test_a_worker_that_is_killed_once_costs_nothing_and_is_mentioned(tmp_path, capfd):
    """Its agents also print and warn, and one comes from a file that no import would find."""
    killed, source = tmp_path / "killed", tmp_path / "lone.py"
    source.write_text("class Lone:\n    def act(self, view): return None")

    def die_once():
        print("noise on standard output")
        warnings.warn("mind the gap", stacklevel=1)
        if not killed.exists():
            killed.touch()
            os.kill(os.getpid(), 9)

    with pytest.warns(UserWarning) as warned:
        results = in_a_worker(Dealer(die_once), make_agent(f"{source}:Lone"), deals=[3, 4])
    cause = "exit status" if sys.platform == "win32" else "signal"
    assert [str(each.message) for each in warned] == [
        f"a worker died ({cause} 9), and a new one took over its work",
        "mind the gap",
    ]
    assert [agent.steps.tolist() for agent in results.agents] == [[1, 1], [0, 0]]
    assert capfd.readouterr().out == ""


EDITOR = """
import os
from pathlib import Path

class Mine:
    def __init__(self, log):
        with open(log, "a") as file:
            file.write("loaded")
        self.rounds, self.games = int(Path("model.txt").read_text()), 0

    def reset(self, seed):
        self.games += 1
        if self.games == 9 and not Path("died").exists():
            Path("died").touch()
            Path(EDITED).write_text(Path(EDITED).read_text().replace("4", "3"))
            os._exit(1)

    def act(self, view):
        return 416 if view.rounds_left > min(self.rounds, 4) else None
"""


@pytest.mark.parametrize(
    ("edited", "cause"),
    [
        ("mine.py", "mine.py changed during the run"),
        ("model.txt", "agent .* plays deal . differently now"),
    ],
)
def test_a_new_worker_does_not_go_on_with_an_edited_agent(edited, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(EDITOR.replace("EDITED", repr(edited)))
    Path("model.txt").write_text("4")
    with pytest.raises(ValueError, match=f"a worker died, and no new one can take over: {cause}"):
        in_a_worker("mine.py:Mine:log=log.txt", deals=range(10))


def test_an_agent_that_cannot_be_pickled_is_refused():
    with pytest.raises(ValueError, match="cannot be sent to a worker"):
        in_a_worker(Dealer(number for number in []))


STUCK = """
import os
from easthaven_evaluation import replay

class Stuck:
    def act(self, view):
        print(os.getpid(), flush=True)
        sum(range(10**15))  # in C, where no thread of this process can run

replay(Stuck(), 1, timeout=999)
"""


def test_a_stuck_worker_ends_with_a_parent_that_is_killed():
    with subprocess.Popen([sys.executable, "-Pc", STUCK], stderr=subprocess.PIPE) as parent:
        worker = psutil.Process(int(next(line for line in parent.stderr if line[:1].isdigit())))
        parent.kill()
    try:
        wait_until(lambda: has_ended(worker), seconds=30)
    finally:
        has_ended(worker) or worker.kill()


def test_a_worker_leaves_no_process_and_no_file_and_outlasts_noise_at_start_up(
    tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text("print('welcome', end='', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    before = {*psutil.Process().children()}
    assert in_a_worker(Dealer(lambda: None))[0].steps.tolist() == [1]
    assert {*psutil.Process().children()} <= before and not [*tmp_path.glob("easthaven-*")]


class FakeExecutor:
    def __init__(self, answer):
        self.answer, self.thread = answer, ThreadPoolExecutor(1)

    def submit(self, method, *arguments):
        numbers = arguments[0] if method == "solve" else arguments[1]
        return self.thread.submit(lambda: Measured([*map(self.answer, numbers)], 0, {}))


def sheet_of(deals, *batch_sizes):
    sheet = Scoresheet(Experiment(RunConfig(Rules(), None, ("agent",) * len(batch_sizes)), deals))
    sheet.batch_sizes[1:] = batch_sizes
    return sheet


def test_a_schedule_does_each_missing_deal_once_and_in_whole_batches():
    sheet, kept = sheet_of(range(50, 950), 1, 64), [[], [], []]
    sheet.done[:, :100] = sheet.done[:, 101::2] = True

    for part, places, measured in measure_missing(sheet, [FakeExecutor(int) for _ in range(3)]):
        assert measured.rows == (places + 50).tolist()
        assert places[0] % sheet.batch_sizes[part] == 0
        kept[part] += places.tolist()

    missing = np.flatnonzero(~sheet.done[0]).tolist()
    assert [*map(sorted, kept)] == [missing, missing, list(range(64, 900))]


def test_the_earliest_deals_error_is_raised_whichever_comes_first():
    def fail(number):
        time.sleep(0.2 if number == 0 else 0)
        raise ValueError(f"deal {number}")

    with pytest.raises(ValueError, match="deal 0"):
        [*measure_missing(sheet_of(range(9)), [FakeExecutor(fail), FakeExecutor(fail)])]
