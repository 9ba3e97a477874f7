import threading
from functools import wraps

import pytest
from served_table import serving

from easthaven_app.web import routes


@pytest.fixture
def tab(tmp_path, monkeypatch):
    """A table of its own, whose Normal deals are 10002, 10003 and so on."""
    numbers, draw_deals = iter(range(10_002, 11_000)), routes.draw_deals

    def draw_in_order(level, count, rules):
        return [next(numbers)] if level == "normal" else draw_deals(level, count, rules, seed=0)

    monkeypatch.setattr(routes, "draw_deals", draw_in_order)
    with serving(tmp_path) as served:
        yield served


class Gate:
    """Holds up a function's calls until it is opened."""

    def __init__(self):
        self.calls = 0
        self._called, self._opened = threading.Event(), threading.Event()
        self.open = self._opened.set

    def wait_for_call(self):
        assert self._called.wait(120)

    def before(self, function):
        @wraps(function)
        def gated(*arguments):
            self.calls += 1
            self._called.set()
            assert self._opened.wait(120)
            return function(*arguments)

        return gated


@pytest.fixture
def stall(monkeypatch):
    gate = Gate()

    def stall(owner, name):
        monkeypatch.setattr(owner, name, gate.before(getattr(owner, name)))
        return gate

    yield stall
    gate.open()


@pytest.fixture
def hanging_agent(tmp_path):
    """It leaves a file `hanging` with its process's id."""
    source = tmp_path / "mine.py"
    source.write_text(
        "import os, pathlib, threading\n"
        "class Mine:\n"
        "    def act(self, view):\n"
        f"        pathlib.Path({str(tmp_path / 'hanging')!r}).write_text(str(os.getpid()))\n"
        "        threading.Event().wait()\n"
    )
    return f"{source}:Mine"
