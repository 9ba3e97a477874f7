"""Output survives the pipes of Windows."""

import errno
import io
import sys

import pytest

from easthaven_app.cli import COMMANDS, PIPE_CLOSED, main
from easthaven_app.commands import games
from easthaven_env import Deal

NAMES = [name for names in COMMANDS.values() for name in names]


def piped(monkeypatch, words):
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", pipe)
    assert main(words) == 0
    return pipe.buffer.getvalue().decode("cp1252")


@pytest.mark.parametrize("command", ["", *NAMES, "train ppo", "train planner"])
def test_help_reads_whole_as_cp1252(monkeypatch, command):
    text = piped(monkeypatch, [*command.split(), "--help"])
    assert text.startswith("usage: easthaven") and "\\u" not in text


def test_what_cp1252_lacks_is_escaped(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "é♠.txt").write_text(str(Deal.numbered(7)))
    assert piped(monkeypatch, ["solve", "é♠.txt"]).startswith("Deal é\\u2660.txt")


@pytest.mark.parametrize(("system", "status"), [("win32", PIPE_CLOSED), ("linux", 2)])
def test_a_closed_pipe_is_an_invalid_argument_on_windows(monkeypatch, tmp_path, system, status):
    def run_solve(_):
        monkeypatch.setattr(sys, "platform", system)
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(games, "run_solve", run_solve)
    with (tmp_path / "out").open("w") as out:
        monkeypatch.setattr(sys, "stdout", out)
        assert main(["solve", "7"]) == status
