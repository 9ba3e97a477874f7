"""`easthaven play` itself."""

import _thread
import asyncio
import signal
import socket
import subprocess
import sys
import webbrowser
from contextlib import closing, contextmanager

import httpx
import psutil
import pytest
from served_table import Tab
from table_games import WINNABLE, winning_line

from easthaven_app import play
from easthaven_app.cli import main
from easthaven_env import checks


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EASTHAVEN_DATA", str(tmp_path))


@contextmanager
def running(*flags):
    command = [sys.executable, "-m", "easthaven_app", "play", "--no-browser", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, Tab(server.stdout.readline().split()[-1])
        finally:
            server.kill()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send a process SIGINT")
def test_a_killed_server_loses_nothing_and_ctrl_c_ends_quietly(hanging_agent, tmp_path):
    with running("--port", "0") as (_, tab):
        assert tab.url.startswith("http://127.0.0.1:")
        tab.start(WINNABLE)
        tab.play(winning_line()[:8])
        before = tab.ask("undo", seconds=31.5)
    port = str(tab.http.base_url.port)
    with running("--port", port, "--rules", "kings", "--timeout", "600", hanging_agent) as (
        server,
        tab,
    ):
        table = tab.ask("table")
        assert tab.load() == before
        assert table["preferred_rules"] == "kings"
        assert table["agents"][-3:] == ["ppo", "planner", hanging_agent]
        mark = tmp_path / "hanging"
        while not mark.exists():
            tab.post("replay", line="agent", agent=hanging_agent, step=1, poll=True)
        for agent in table["agents"][:-1]:
            assert tab.ask("replay", line="agent", agent=agent, step=1)["move"]
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0
        assert not psutil.pid_exists(int(mark.read_text()))


def test_it_serves_until_it_is_interrupted(monkeypatch):
    answers = []

    def browse(url):
        try:
            answers.append(Tab(url).start(WINNABLE)["deal"])
        finally:
            _thread.interrupt_main()

    monkeypatch.setattr(webbrowser, "open", browse)
    assert play(port=0) is None
    assert answers == [str(WINNABLE)]


def test_in_an_event_loop_it_serves_in_the_background_and_a_second_call_takes_over():
    """As in a notebook."""

    async def cell():
        return play(port=port, browser=False)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with closing(asyncio.run(cell())) as first:
        game = Tab(first.url).start(WINNABLE)
        with closing(asyncio.run(cell())) as second:
            first.close()
            assert second.url == first.url and Tab(second.url).load()["id"] == game["id"]
    with pytest.raises(httpx.ConnectError):
        Tab(second.url).load()


def refusal(capsys, *flags):
    assert main(["play", "--no-browser", *flags]) == 2
    [line] = capsys.readouterr().err.splitlines()
    return line


def test_a_busy_port(capsys):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"port {port} is in use" in refusal(capsys, "--port", str(port))


def test_a_bad_port_or_agent(capsys):
    assert "limit of 65,535" in refusal(capsys, "--port", "70000")
    assert "unknown agent 'nobody'" in refusal(capsys, "--port", "0", "nobody")


def test_a_missing_extra(capsys, monkeypatch):
    monkeypatch.setattr(checks, "find_spec", lambda _: None)
    assert "'web' extra" in refusal(capsys)
