import errno
import os
import socket
from pathlib import Path

import psutil
import pytest

from easthaven_env import files
from easthaven_env.files import draft_prefix, write_atomically, write_together


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


@pytest.mark.parametrize("failing", [1, 2])
def test_a_full_disk_replaces_none_of_the_files_that_belong_together(
    failing, tmp_path, monkeypatch
):
    write_together({tmp_path / "a": "old", tmp_path / "b": "old"})
    synced = []

    def sync(descriptor):
        synced.append(descriptor)
        if len(synced) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(OSError, match="No space"):
        write_together({tmp_path / "a": "new", tmp_path / "b": "new"})
    assert contents(tmp_path) == {"a": "old", "b": "old"}


def test_a_file_that_is_held_for_a_moment_is_replaced_and_one_held_longer_is_named(
    tmp_path, monkeypatch
):
    refusals, replace = [1], Path.replace

    def replace_as_on_windows(draft, path):
        if refusals and refusals.pop():
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", replace_as_on_windows)
    monkeypatch.setattr(files, "_PAUSES", [0])
    write_atomically(tmp_path / "a", "first")
    refusals += [1, 1]
    with pytest.raises(PermissionError, match="a is open in another program"):
        write_atomically(tmp_path / "a", "second")
    assert contents(tmp_path) == {"a": "first"}


def test_another_hosts_draft_stays_until_it_is_a_week_old(tmp_path, monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(socket, "gethostname", lambda: "elsewhere")
        theirs = tmp_path / f"{draft_prefix(tmp_path, '.recording-')}x"
    ours = tmp_path / f"{draft_prefix(tmp_path, '.recording-')}x"
    ours.mkdir(), theirs.mkdir(), (theirs / "data").touch()
    monkeypatch.setattr(psutil, "pid_exists", lambda _: False)
    os.utime(theirs, (0, 0))
    draft_prefix(tmp_path, ".recording-")
    assert [*tmp_path.iterdir()] == [theirs]
    os.utime(theirs / "data", (0, 0))
    draft_prefix(tmp_path, ".recording-")
    assert not theirs.exists()
