"""A person's games in SQLite, move by move. The file is the only copy of a game's state."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, fields
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from easthaven_env import InputError

FILE_NAME = "games.sqlite3"
FOLDER_VARIABLE = "EASTHAVEN_DATA"
VERSION = 1
APPLICATION_ID = int.from_bytes(b"EHVN")
RETRY = "retry"  # the level of a game that starts partway through an earlier one

_TABLES = (
    """CREATE TABLE games (
        id INTEGER PRIMARY KEY,
        deal TEXT NOT NULL,           -- the deal's number, which may not fit an INTEGER
        rules TEXT NOT NULL,
        level TEXT NOT NULL,          -- easy, normal, hard, a grade, retry, or number if typed
        unseen INTEGER NOT NULL,      -- no earlier game had this deal, under any rules
        started TEXT NOT NULL,
        status TEXT NOT NULL,         -- playing, won, stuck or abandoned
        closed INTEGER NOT NULL,      -- a stuck game stays open to Undo until it is closed
        first_help TEXT,              -- hint, watch or undo
        moves INTEGER NOT NULL,
        seconds REAL NOT NULL
    )""",
    "CREATE INDEX games_by_deal ON games (deal)",
    """CREATE TABLE events (
        game INTEGER NOT NULL REFERENCES games (id),
        number INTEGER NOT NULL,
        kind TEXT NOT NULL,           -- play, undo or redo
        actions TEXT NOT NULL,        -- JSON: a move, then the automatic ones that followed it
        seconds REAL NOT NULL,
        PRIMARY KEY (game, number)
    ) WITHOUT ROWID""",
)


class Status(StrEnum):
    PLAYING = "playing"
    WON = "won"
    STUCK = "stuck"
    ABANDONED = "abandoned"


@dataclass
class StoredGame:
    id: int
    deal: int
    rules: str
    level: str
    unseen: bool
    started: str
    status: Status = Status.PLAYING
    closed: bool = False
    first_help: str | None = None
    moves: int = 0
    seconds: float = 0.0

    @property
    def rated(self) -> bool:
        """A first attempt at a deal that was drawn at random, as the agents' deals are."""
        return self.unseen and self.level == "normal"


class Event(NamedTuple):
    kind: str
    actions: tuple[int, ...] = ()


_COLUMNS = [field.name for field in fields(StoredGame)]


class Transaction:
    """Reads and changes the stored games."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def all(self) -> list[StoredGame]:
        """Oldest first."""
        return self._select("ORDER BY id")

    def rules_played(self) -> list[str]:
        return [rules for (rules,) in self._run("SELECT DISTINCT rules FROM games ORDER BY rules")]

    def latest(self) -> StoredGame | None:
        return next(iter(self._select("ORDER BY id DESC LIMIT 1")), None)

    def find(self, game_id: int) -> StoredGame:
        found = self._select("WHERE id = ?", game_id)
        if not found:
            raise InputError(f"there is no game {game_id}")
        return found[0]

    def next_id(self) -> int:
        return latest.id + 1 if (latest := self.latest()) else 1

    def add(self, deal: int, rules: str, level: str) -> StoredGame:
        unseen = not self._select("WHERE deal = ? LIMIT 1", str(deal))
        started = datetime.now(UTC).isoformat(timespec="seconds")
        game = StoredGame(self.next_id(), deal, rules, level, unseen, started)
        self.save(game)
        return game

    def save(self, game: StoredGame) -> None:
        places = ", ".join(f":{column}" for column in _COLUMNS)
        self._run(f"REPLACE INTO games VALUES ({places})", asdict(game) | {"deal": str(game.deal)})

    def events(self, game: StoredGame) -> list[Event]:
        rows = self._run(
            "SELECT kind, actions FROM events WHERE game = ? ORDER BY number", (game.id,)
        )
        return [Event(kind, tuple(json.loads(actions))) for kind, actions in rows]

    def append(self, game: StoredGame, number: int, event: Event) -> None:
        self._run(
            "INSERT INTO events VALUES (?, ?, ?, ?, ?)",
            (game.id, number, event.kind, json.dumps(event.actions), game.seconds),
        )

    def _select(self, clause: str, *values: object) -> list[StoredGame]:
        games = [StoredGame(*row) for row in self._run(f"SELECT * FROM games {clause}", values)]
        for game in games:
            game.deal, game.status = int(game.deal), Status(game.status)
            game.unseen, game.closed = bool(game.unseen), bool(game.closed)
        return games


class Store:
    """The games of one data folder. Any number of threads and processes may share it."""

    def __init__(self, folder: Path | None = None) -> None:
        chosen = folder or os.environ.get(FOLDER_VARIABLE)
        self.path = Path(chosen or user_data_path("easthaven", False)).expanduser() / FILE_NAME
        self.cache = self.path.with_name("cache")  # for what can be worked out again

    def read_all(self) -> list[StoredGame]:
        """Makes no file where there is none."""
        if not self.path.exists():
            return []
        with self._connect() as connection:
            return Transaction(connection).all() if self._has_tables(connection) else []

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """All of its changes reach the disk, or none do."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._connect() as connection:
            connection.execute("BEGIN IMMEDIATE")
            if not self._has_tables(connection):
                for statement in _TABLES:
                    connection.execute(statement)
                connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                connection.execute(f"PRAGMA user_version = {VERSION}")
            yield Transaction(connection)
            connection.execute("COMMIT")

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as opened:
                yield opened
        except sqlite3.Error as error:
            raise OSError(f"cannot use the stored games in {self.path}: {error}") from error

    def _has_tables(self, connection: sqlite3.Connection) -> bool:
        """False for an empty file. Refuses a file that is not ours to change."""
        if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            return False
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise InputError(f"{self.path} does not hold Easthaven's games")
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise InputError(
                f"{self.path} has format version {version}, and this Easthaven reads up to "
                f"{VERSION}: upgrade Easthaven"
            )
        return True
