"""The games of a match or a tune, in SQLite. Each is on disk before it is counted."""

import itertools
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from oddsmith.engines.game import Game
from oddsmith.engines.setup import EDITION
from oddsmith.errors import InputError
from oddsmith.storage import first_change, provenance

_APPLICATION, _VERSION = 0x6F646473, 2
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {_VERSION};
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE games (
    number INTEGER PRIMARY KEY, half_points INTEGER NOT NULL, reason TEXT NOT NULL, culprit INTEGER,
    detail TEXT NOT NULL, digest TEXT NOT NULL, plies INTEGER NOT NULL, record TEXT NOT NULL,
    white INTEGER NOT NULL, black INTEGER NOT NULL, last_position TEXT NOT NULL
);
INSERT INTO facts VALUES ('edition', {EDITION});
COMMIT;
"""
_FROM_VERSION_1 = """
BEGIN EXCLUSIVE;
PRAGMA user_version = 2;
ALTER TABLE games ADD COLUMN white INTEGER NOT NULL DEFAULT 0;
ALTER TABLE games ADD COLUMN black INTEGER NOT NULL DEFAULT 1;
ALTER TABLE games ADD COLUMN last_position TEXT NOT NULL DEFAULT '';
UPDATE games SET white = 1, black = 0 WHERE number % 2;
INSERT INTO facts VALUES ('edition', 1);
COMMIT;
"""


class InUse(InputError):
    """Another run has the ledger open."""


class Ledger:
    """An open database of finished games, and of named facts about their run."""

    def __init__(self, database: sqlite3.Connection, path: Path | None) -> None:
        self._database, self.path = database, path

    def fact(self, name: str) -> Any:
        row = self._database.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def note(self, name: str, value: Any) -> None:
        self._database.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    def settle(self, name: str, value: Any) -> Any:
        """Return the stored fact. If there is none, store `value` first."""
        if self.fact(name) is None:
            self.note(name, value)
        return self.fact(name)

    def insist(self, identity: dict[str, Any]) -> None:
        """Raise unless the stored games were played with these same settings."""
        self.settle("made_by", provenance())
        if change := first_change(
            self.settle("identity", identity), json.loads(json.dumps(identity))
        ):
            raise InputError(
                f"{self.path} cannot be resumed, because {change}. Put that back, or give another "
                "--state to start afresh."
            )

    def game(self, number: int) -> Game | None:
        row = self._database.execute("SELECT * FROM games WHERE number = ?", (number,)).fetchone()
        return Game(*row) if row else None

    def add(self, game: Game) -> None:
        self._database.execute(f"INSERT INTO games VALUES ({', '.join('?' * len(game))})", game)

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM games").fetchone()[0])


@contextmanager
def open_ledger(path: Path | None) -> Iterator[Ledger]:
    """Open the file, or make it if it is missing. With no path, the ledger is in memory."""
    try:
        with closing(
            sqlite3.connect(path.absolute() if path else "", timeout=1, isolation_level=None)
        ) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")  # so that two runs cannot share it
            application, version, tables = (
                database.execute(query).fetchone()[0]
                for query in (
                    "PRAGMA application_id",
                    "PRAGMA user_version",
                    "SELECT count(*) FROM sqlite_master",
                )
            )
            if tables and application != _APPLICATION:
                raise InputError(f"{path} is not the state of a match or a tune.")
            if version > _VERSION:
                raise InputError(f"{path} is from a newer oddsmith. Upgrade to open it.")
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA synchronous = FULL")
            database.executescript("BEGIN EXCLUSIVE; COMMIT;" if tables else _SCHEMA)
            if version == 1:
                database.executescript(_FROM_VERSION_1)
            yield Ledger(database, path)
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise InUse(f"Cannot use {path}: another run is using it.") from None
        advice = " If it is fastchess's own, give that match's flags." * (
            "not a data" in str(error)
        )
        raise InputError(f"Cannot use {path}: {error}.{advice}") from None


def make_way(path: Path, discards: bool) -> Path | None:
    """Free a name for a new ledger. Returns the new name of the old file, if that is kept."""
    if not path.is_file():
        return None
    try:
        with open_ledger(path):  # merges the write-ahead log that a killed run left
            pass
    except InUse:
        raise
    except InputError:
        discards = False  # never delete a file that is not a ledger
    if discards:
        path.unlink()
        return None
    names = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(1))
    return path.rename(next(each for each in names if not each.exists()))
