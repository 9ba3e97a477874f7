import os
import signal
import time
import warnings
from contextlib import closing

import numba
import numpy as np
import pytest
from numba.core import event

from easthaven_agents import make_agent
from easthaven_evaluation.evaluation import comparison_job
from easthaven_evaluation.running.lanes import Batch, ThisProcess
from easthaven_evaluation.running.schedule import Schedule
from easthaven_evaluation.running.workers import Worker

DEAL_A_ROUND = 416


class Dealer:
    """Deals, and does `mischief` in place of its second move."""

    def __init__(self, mischief):
        self.mischief = mischief

    def act(self, view):
        return DEAL_A_ROUND if view.rounds_left == 5 else self.mischief()


def job_of(*agents):
    return comparison_job(agents, "standard", None, 0, False)


def test_a_hung_agent_is_named_and_one_that_waits_for_numba_is_not():
    def compile_for_long():
        for _ in range(15):
            with event.trigger_event("numba:compile", {"dispatcher": numba.njit(lambda: 0)}):
                time.sleep(0.1)

    job = job_of(Dealer(compile_for_long), Dealer(lambda: time.sleep(999)))
    with (
        closing(Worker(job, timeout=1)) as worker,
        pytest.raises(ValueError, match="'Dealer #2' on deal 10003 hung for 1 s at step 2"),
    ):
        worker.run([10_003])


def test_an_agent_that_crashes_its_worker_is_named():
    with (
        closing(Worker(job_of(Dealer(lambda: os._exit(7))), timeout=None)) as worker,
        pytest.raises(ValueError, match=r"'Dealer' on deal 10003 crashed .*status 7\) at step 2"),
    ):
        worker.run([10_003])


def test_a_worker_that_is_killed_once_costs_nothing(tmp_path):
    """Its agents also print and warn, and one comes from a file that no import would find."""
    killed, source = tmp_path / "killed", tmp_path / "lone.py"
    source.write_text("class Lone:\n    def act(self, view): return None")

    def die_once():
        print("noise on standard output")
        warnings.warn("mind the gap", stacklevel=1)
        if not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)

    job = job_of(Dealer(die_once), make_agent(f"{source}:Lone"))
    with closing(Worker(job, timeout=None)) as worker:
        batch = worker.run([10_003, 10_004])
    assert killed.exists() and batch.warnings == ["mind the gap"]
    with pytest.warns(match="mind the gap"), closing(ThisProcess(job)) as here:
        expected = here.run([10_003, 10_004])
    microseconds = [9, 15]
    assert np.array_equal(*(np.delete(each.rows, microseconds, 1) for each in (batch, expected)))


def test_noise_in_place_of_a_reply_does_not_hang_the_run(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('Welcome!', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with (
        closing(Worker(job_of("greedy"), timeout=None)) as worker,
        pytest.raises(ChildProcessError, match="garbled reply"),
    ):
        worker.run([10_003])


def test_an_agent_that_cannot_be_pickled_is_refused():
    with pytest.raises(ValueError, match="cannot be sent to a worker"):
        Worker(job_of(Dealer(number for number in [])), timeout=None)


class FakeLane:
    def __init__(self, answer):
        self.answer, self.closed = answer, False

    def run(self, numbers):
        return Batch([[self.answer(number)] for number in numbers], seconds=0)

    def close(self):
        self.closed = True


def test_a_schedule_does_each_missing_deal_once():
    kept, lanes = [], [FakeLane(lambda number: -number) for _ in range(3)]
    places = np.arange(0, 900, 2)
    schedule = Schedule(
        range(50, 950), places, lambda *batch: kept.extend(zip(*batch, strict=True))
    )
    schedule.complete(lanes)
    assert sorted(kept) == [(place, [-50 - place]) for place in places]
    assert all(lane.closed for lane in lanes)


def test_the_earliest_deals_error_is_raised_whichever_comes_first():
    def fail(number):
        time.sleep(0.2 if number == 0 else 0)
        raise ValueError(f"deal {number}")

    with pytest.raises(ValueError, match="deal 0"):
        Schedule(range(9), np.arange(9), print).complete([FakeLane(fail), FakeLane(fail)])
