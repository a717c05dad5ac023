"""The manifest, which lists what a dump holds. It is written last, so a dump without one did not finish."""

import json
import os
import sys
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from workbench.agent.sql import identifier, string

FORMAT = 1
UNFINISHED_VIEW = "chunked_restore_unfinished"
"""The name of a view that each database holds while it is only partly restored."""
SESSION_SETTINGS = (
    "SET NAMES utf8mb4",
    "SET time_zone = '+00:00'",
    # Every value of the source is restored unchanged, even a key of 0 or an invalid date.
    "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'",
    "SET foreign_key_checks = 0",
)


class ChunkedError(Exception):
    """A dump or restore cannot go on. The message is shown to the user."""


def print_message(message: str) -> None:
    """Print a message for the user on standard error."""
    with suppress(OSError):  # a terminal that has hung up must not stop the clean-up
        print(message, file=sys.stderr, flush=True)


def checksum(file: Path) -> int:
    total = 0
    with file.open("rb") as content:
        while block := content.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


@dataclass
class ManifestTable:
    """One table of a dump: the statements that recreate it, and its chunk files."""

    database: str
    name: str
    create: str
    """The CREATE TABLE statement, with only the keys that must exist while the rows are loaded."""
    into: str
    """The end of the table's LOAD DATA statement, from INTO TABLE on."""
    keys: list[str]
    """The statements that add the other keys."""
    foreign_keys: list[str]
    chunks: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The row count and checksum of each file, by its name. Sorted by name, the files are in key order."""

    @property
    def quoted_name(self) -> str:
        return identifier(self.database, self.name)

    @property
    def rows(self) -> int:
        return sum(rows for rows, _ in self.chunks.values())

    def load_statement(self, file: str) -> str:
        return f"LOAD DATA LOCAL INFILE {string(file)} {self.into}"


@dataclass
class DumpManifest:
    """The contents of manifest.json, from which restore.sql is written too."""

    databases: dict[str, str]
    """The CREATE DATABASE statement of each database, by its name."""
    tables: list[ManifestTable]
    programs: list[str]
    """The statements that create routines, views, triggers and events, in a session of their own."""
    codec: str | None = None

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables)

    @property
    def summary(self) -> str:
        """The numbers of rows, tables and databases, in words."""
        counts = {"row": self.rows, "table": len(self.tables), "database": len(self.databases)}
        return " in ".join(f"{count:,} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items())

    def has_own_script(self, folder: Path) -> bool:
        """Return whether restore.sql holds every statement of the manifest, which has no checksum itself."""
        script = folder / "restore.sql"
        statements = set(script.read_bytes().split(b"\n;;\n")) if script.is_file() else set()
        own = [*self.databases.values(), *self.programs]
        for table in self.tables:
            own += [table.create, *map(table.load_statement, table.chunks), *table.keys, *table.foreign_keys]
        loads = sum(statement.startswith(b"LOAD DATA LOCAL") for statement in statements)
        parts = (part for statement in own for part in statement.encode().split(b"\n;;\n"))
        return loads == sum(len(table.chunks) for table in self.tables) and statements.issuperset(parts)

    def create_statements(self) -> list[str]:
        """Return the statements that create the databases and mark each as unfinished."""
        note = string("This database is incomplete: its restore has not finished.")
        return [
            sql
            for name, create in self.databases.items()
            for sql in (create, f"CREATE VIEW {identifier(name, UNFINISHED_VIEW)} AS SELECT {note} AS note")
        ]

    def finish_statements(self) -> list[str]:
        """Return the statements that remove the marks of an unfinished restore."""
        return [f"DROP VIEW {identifier(name, UNFINISHED_VIEW)}" for name in self.databases]

    def save(self, folder: Path) -> None:
        """Write restore.sql and manifest.json.

        Each appears atomically, after the rest of the dump is on disk.
        """
        texts = {
            "restore.sql": self._restore_script(),
            "manifest.json": json.dumps({"format": FORMAT, **asdict(self)}, indent=1),
        }
        for name, text in texts.items():
            (folder / f"{name}.part").write_bytes(text.encode())
        for path in [*filter(Path.is_file, folder.iterdir()), folder]:
            _sync(path)
        for name in texts:
            (folder / f"{name}.part").rename(folder / name)
        _sync(folder)

    @classmethod
    def load(cls, folder: Path) -> "DumpManifest":
        try:
            stored = json.loads((folder / "manifest.json").read_bytes())
            if stored.pop("format") != FORMAT:
                raise ChunkedError(f"{folder} was written by a newer Storage Workbench.")
            return cls(**stored | {"tables": [ManifestTable(**table) for table in stored["tables"]]})
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise ChunkedError(
                f"{folder} has no valid manifest.json, so it is not a finished dump."
            ) from None

    def _restore_script(self) -> str:
        statements = [
            *SESSION_SETTINGS,
            *self.create_statements(),
            *(table.create for table in self.tables),
            "SET @local_infile = @@GLOBAL.local_infile",
            "SET GLOBAL local_infile = ON",
            *(table.load_statement(file) for table in self.tables for file in sorted(table.chunks)),
            "SET GLOBAL local_infile = @local_infile",
            *(sql for table in self.tables for sql in table.keys),
            *(sql for table in self.tables for sql in table.foreign_keys),
            *self.programs,
            *self.finish_statements(),
        ]
        heading = (
            "-- To restore with stock tools: decompress any compressed chunk, and run in this folder\n"
            "--   mysql --binary-mode --local-infile < restore.sql\n"
            f"-- If that stops early, drop the databases that hold the view {UNFINISHED_VIEW},\n"
            "-- and check local_infile, which is on for the whole server while the rows are loaded.\n"
            "DELIMITER ;;\n"
        )
        # The delimiter has a line of its own, because a routine may end in a comment.
        return heading + "".join(f"{sql}\n;;\n" for sql in statements)


def _sync(path: Path) -> None:
    if sys.platform == "win32" and path.is_dir():  # Windows syncs only files, and only through a writer
        return
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
