"""Slow work is shared, stops when nobody waits for it, and keeps no move waiting."""

import threading
import time

import pytest
from served_table import serving
from table_games import DEAL, WINNABLE

from easthaven_app.web import tasks
from easthaven_app.web.coach import Coach, Work
from easthaven_app.web.tasks import Pending, Progress, Tasks


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def finish(ask):
    while True:
        try:
            return ask()
        except Pending:
            time.sleep(0.002)


def endless(log):
    while True:
        log.append(threading.current_thread())
        time.sleep(0.001)
        yield Progress(len(log), 0)


def test_a_task_stops_when_nobody_asks_and_goes_on_when_somebody_does(monkeypatch):
    work, log = Tasks(), []
    for _ in range(2):
        monkeypatch.setattr(tasks, "LEASE", 60)
        before = len(log)
        with pytest.raises(Pending) as pending:
            work.result("endless", lambda: endless(log))
        until(lambda: len(log) > before + 2)  # noqa: B023
        assert finish(lambda: work.call(pow, 2, 5)) == 32  # it gets its turn meanwhile
        monkeypatch.setattr(tasks, "LEASE", 0)
        until(lambda: not log[-1].is_alive())
        assert pending.value.task.progress.done == len(log)


def test_a_failure_is_told_and_later_tried_again(monkeypatch):
    work, divisors = Tasks(), [2, 0]

    def divide():
        return 6 / divisors.pop()

    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            finish(lambda: work.call(divide))
    with monkeypatch.context() as later, pytest.raises(Pending):
        later.setattr(tasks, "LEASE", 0)
        work.call(divide)
    assert finish(lambda: work.call(divide)) == 3


def test_those_who_ask_share_the_work_and_see_its_progress(tab, stall):
    gate = stall(Work, "play")
    for _ in range(4):
        tab.start(level="normal")
    request = {"agent": "greedy", "rules": "standard"}
    tab.post("standing", poll=True, **request)
    gate.wait_for_call()
    for _ in range(3):
        answer = tab.post("standing", poll=True, **request)
        assert (answer.status_code, answer.json()) == (202, {"done": 0, "total": 3})
    assert tab.play([DEAL])["moves"] == 1
    assert gate.calls == 1
    gate.open()
    assert tab.ask("standing", **request)["games"] == 3
    calls = gate.calls
    assert tab.ask("agent-result", game=1, agent="greedy")["moves"]
    assert gate.calls == calls


def test_an_agent_that_hangs_times_out_and_holds_up_no_other(tmp_path, hanging_agent):
    with serving(tmp_path, Coach([hanging_agent, "greedy"], budget=1, timeout=1)) as tab:
        tab.start(WINNABLE)
        tab.ask("give-up")
        assert tab.post("agent-result", agent=hanging_agent, poll=True).status_code == 202
        assert tab.ask("agent-result", agent="greedy")["moves"]
        assert tab.ask("verdict")["verdict"] in ("undecided", "solved")
        error = tab.post("agent-result", agent=hanging_agent).json()["error"]
    assert error.startswith("timed out") and f"on deal {WINNABLE}" in error
