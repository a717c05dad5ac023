"""What a dump holds. The manifest is written last, so a dump without one did not finish."""

import json
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path

from workbench.agent.sql import string

FORMAT = 1
SESSION = (
    "SET NAMES utf8mb4",
    "SET time_zone = '+00:00'",
    # Whatever the source held goes in unchanged, a key of 0 and impossible dates too.
    "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'",
    "SET foreign_key_checks = 0",
)


class ChunkedError(Exception):
    pass


def checksum(file: Path) -> int:
    total = 0
    with file.open("rb") as content:
        while block := content.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


@dataclass
class Table:
    database: str
    name: str
    create: str
    """With only the keys that the rows need."""
    into: str
    """The end of its LOAD DATA statement."""
    keys: list[str]
    foreign_keys: list[str]
    chunks: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The rows and the checksum of each file. In the order of their names, the files are in key order."""

    def load(self, file: str) -> str:
        return f"LOAD DATA LOCAL INFILE {string(file)} {self.into}"


@dataclass
class Manifest:
    databases: dict[str, str]
    """The statement that creates each."""
    tables: list[Table]
    programs: list[str]
    """The statements that create routines, views, triggers and events, in a session of their own."""
    codec: str | None = None

    def save(self, folder: Path) -> None:
        (folder / "restore.sql").write_text(self._script(), encoding="utf-8")
        (folder / "manifest.json").write_text(json.dumps({"format": FORMAT, **asdict(self)}, indent=1))

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        try:
            stored = json.loads((folder / "manifest.json").read_bytes())
            if stored.pop("format") != FORMAT:
                raise ChunkedError(f"{folder} was written by a newer Storage Workbench.")
            return cls(**stored | {"tables": [Table(**table) for table in stored["tables"]]})
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise ChunkedError(f"{folder} has no whole manifest.json, so it is no finished dump.") from None

    def _script(self) -> str:
        statements = [
            *SESSION,
            *self.databases.values(),
            *(table.create for table in self.tables),
            *(table.load(file) for table in self.tables for file in sorted(table.chunks)),
            *(sql for table in self.tables for sql in table.keys),
            *(sql for table in self.tables for sql in table.foreign_keys),
            *self.programs,
        ]
        heading = (
            "-- To restore with stock tools: decompress any compressed chunk, and run in this folder\n"
            "--   mysql --binary-mode --local-infile < restore.sql\n"
            "SET GLOBAL local_infile = ON;\nDELIMITER ;;\n"
        )
        # The delimiter has a line of its own, because a routine may end in a comment.
        return heading + "".join(f"{sql}\n;;\n" for sql in [*statements, "SET GLOBAL local_infile = OFF"])
