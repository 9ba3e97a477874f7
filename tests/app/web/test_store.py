"""The stored games. `games-v1.sqlite3` was written by these tests' client, not by a person."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from served_table import serving

from easthaven_app.web.record import counted_games, wins_by_row
from easthaven_app.web.store import FILE_NAME, VERSION, Store
from easthaven_env import Rules

FIXTURE = Path(__file__).parents[2] / "fixtures" / "games-v1.sqlite3"


@pytest.fixture
def store(tmp_path):
    shutil.copyfile(FIXTURE, tmp_path / FILE_NAME)
    return Store(tmp_path)


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(statement)


def test_version_1_gives_its_record_and_its_open_game_goes_on(store, tmp_path):
    counted = counted_games(store.read_all(), Rules())
    assert [game.deal for game in counted] == [10_002, 10_003, 10_004]
    wins = {"you": [True, False, False], "you, with help": [True, True, False]}
    assert wins_by_row(counted) == wins
    with serving(tmp_path) as tab:
        game = tab.load()
        assert (game["deal"], game["rules"], game["seconds"]) == ("10005", "kings", 12.5)
        assert game["position"]["rounds_left"] == 3
        assert tab.ask("redo")["position"]["rounds_left"] == 2


def test_a_failed_transaction_changes_nothing(store):
    before = store.read_all()
    with pytest.raises(KeyError), store.transaction() as games:
        games.add(1, "standard", "normal")
        raise KeyError
    assert store.read_all() == before


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: run_sql(path, f"PRAGMA user_version = {VERSION + 1}"), "upgrade Easthaven"),
        (lambda path: run_sql(path, "PRAGMA application_id = 1"), "does not hold Easthaven's"),
        (lambda path: path.write_text("some notes\n" * 20), "not a database"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "malformed"),
    ],
)
def test_a_newer_foreign_or_damaged_file_is_named_and_left_alone(store, spoil, cause):
    spoil(store.path)
    before = store.path.read_bytes()
    with pytest.raises((ValueError, OSError), match=cause) as refusal:
        store.read_all()
    assert str(store.path) in str(refusal.value)
    with pytest.raises((ValueError, OSError), match=cause), store.transaction():
        pass
    assert store.path.read_bytes() == before


def test_reading_makes_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("EASTHAVEN_DATA", str(tmp_path / "new"))
    assert Store().path.parent == tmp_path / "new"
    assert Store().read_all() == []
    assert not (tmp_path / "new").exists()
