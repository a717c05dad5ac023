"""The store's SQLite file: its tables, how it is opened and migrated, and how damage to it is reported.

A change of format is one more entry in MIGRATIONS. Released entries never change.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from workbench.model.errors import BadInput

# Each `record` is the JSON of a class in records.py, without the children that have a table of their own.
MIGRATIONS = (
    (
        "CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, record TEXT NOT NULL)",
        """CREATE TABLE trials (
            run INTEGER NOT NULL REFERENCES runs, position INTEGER NOT NULL, record TEXT NOT NULL,
            PRIMARY KEY (run, position))""",
        """CREATE TABLE steps (
            run INTEGER NOT NULL, position INTEGER NOT NULL, number INTEGER NOT NULL, record TEXT NOT NULL,
            PRIMARY KEY (run, position, number), FOREIGN KEY (run, position) REFERENCES trials)""",
        """CREATE TABLE samples (
            run INTEGER NOT NULL, position INTEGER NOT NULL, step TEXT NOT NULL, at_seconds REAL NOT NULL,
            settling INTEGER NOT NULL, data_bytes INTEGER NOT NULL, written_bytes INTEGER,
            operations INTEGER NOT NULL, statements INTEGER NOT NULL, busy_seconds REAL NOT NULL,
            FOREIGN KEY (run, position) REFERENCES trials)""",
        "CREATE INDEX samples_of_trial ON samples (run, position)",
    ),
    (
        "ALTER TABLE samples ADD COLUMN running_threads INTEGER",
        "ALTER TABLE samples ADD COLUMN history INTEGER",
    ),
    # The user's edits are kept apart from the record, because a live run rewrites its record.
    ("ALTER TABLE runs ADD COLUMN edits TEXT NOT NULL DEFAULT '{}'",),
    (
        "ALTER TABLE samples ADD COLUMN read_bytes INTEGER",
        "ALTER TABLE samples ADD COLUMN io_operations INTEGER",
        "ALTER TABLE samples ADD COLUMN cpu_seconds REAL",
        "ALTER TABLE samples ADD COLUMN p99_seconds REAL",
        "ALTER TABLE samples ADD COLUMN latencies TEXT",
        "ALTER TABLE samples ADD COLUMN mark TEXT",
    ),
    ("ALTER TABLE samples ADD COLUMN lag_seconds REAL",),
)


def open_database(file: Path) -> sqlite3.Connection:
    """Open the store's file, and create or migrate it if needed. Raises BadInput if it cannot be used."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(file, timeout=30, check_same_thread=False)
        # A connection left open would keep its write-ahead log beside a copy that the user restores.
        with ExitStack() as on_failure:
            on_failure.callback(database.close)
            if _format_version(database) > len(MIGRATIONS):
                raise BadInput(f"{file} was written by a newer Storage Workbench. Upgrade to open it.")
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA foreign_keys = ON")
            if _format_version(database) < len(MIGRATIONS):
                _migrate(database)
            on_failure.pop_all()
    except (OSError, sqlite3.DatabaseError, UnicodeError) as error:  # SQLite quotes a damaged schema
        raise BadInput(f"{file} cannot be opened as a result store: {error}") from None
    return database


def _format_version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _migrate(database: sqlite3.Connection) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")  # another process may be migrating too
        for statements in MIGRATIONS[_format_version(database) :]:
            for statement in statements:
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


_ERRORS_WITHOUT_DAMAGE = ("BUSY", "LOCKED", "FULL", "IOERR", "READONLY", "CANTOPEN", "PERM", "PROTOCOL")


class DamagedStore(BadInput):
    """The store's file is corrupt. The message tells the user how to recover."""


@contextmanager
def reporting_damage(file: Path, *symptoms: type[Exception]) -> Iterator[None]:
    """Raise DamagedStore in place of an SQLite error that means corruption, or of one of the `symptoms`.

    Errors of the machine, such as a full disk or a locked file, pass through.
    """
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").startswith(_ERRORS_WITHOUT_DAMAGE):
            raise
        raise _damage_error(file, "SQLite cannot read some of its pages") from error
    except symptoms as error:
        raise _damage_error(file, "a record in it cannot be read") from error


def _damage_error(file: Path, symptom: str) -> DamagedStore:
    return DamagedStore(
        f"The result store {file} is damaged: {symptom}. Restore it from a copy. Or export the runs that "
        "still open and move the file away; a new store is then created."
    )
