"""A dataset in the form that trials load: row files, and a manifest that describes them."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from workbench.agent import rows


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    binary: bool = False
    free: bool = False
    """In no index, constraint or generated column, so an update of it touches only the row."""
    automatic: bool = False
    nullable: bool = True

    @property
    def kind(self) -> str:
        return re.split(r"\W", self.type)[0]


@dataclass(frozen=True)
class Table:
    database: str
    name: str
    definitions: str
    """Columns, keys and constraints, a line each, as MySQL shows them in CREATE TABLE."""
    columns: tuple[Column, ...]
    key: tuple[str, ...]
    file: str
    rows: int
    logical_bytes: int
    collation: str = ""
    partitioning: str = ""
    indexes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The secondary keys, for a server that cannot read `definitions`."""


@dataclass(frozen=True)
class Program:
    """A view, trigger, routine or other thing that is made after the load."""

    kind: str
    database: str
    name: str
    sql: str
    sql_mode: str


@dataclass(frozen=True)
class Manifest:
    tables: tuple[Table, ...]
    programs: tuple[Program, ...] = ()
    notes: tuple[str, ...] = ()
    sql: dict[str, dict[str, str]] = field(default_factory=dict)
    """A built-in dataset's own SQL, by family and step."""
    definitions: tuple[str, ...] = ()
    """For a PostgreSQL dump, the statements that make its schema."""

    def save(self, folder: Path) -> None:
        (folder / "manifest.json").write_bytes(TypeAdapter(Manifest).dump_json(self, indent=1))

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        return TypeAdapter(cls).validate_json((folder / "manifest.json").read_bytes())


class Dataset:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = Manifest.load(folder)
        self.tables = self.manifest.tables
        self.rows = sum(table.rows for table in self.tables)
        self.logical_bytes = sum(table.logical_bytes for table in self.tables)
        self.databases = sorted(
            {table.database for table in self.tables}
            | {program.database for program in self.manifest.programs}
        )

    def title_of(self, table: Table) -> str:
        return table.name if len(self.databases) == 1 else f"{table.database}.{table.name}"

    def own_sql(self, family: str, step: str) -> str | None:
        return self.manifest.sql.get(family, {}).get(step)

    def rows_at(
        self, table: Table, fractions: Iterable[float], names: Container[str], family: str
    ) -> list[dict[str, str]]:
        """The rows that lie this far into the table, each as the SQL literals of these columns."""
        path = self.folder / table.file
        size = path.stat().st_size
        found = []
        with path.open("rb") as file:
            for fraction in fractions:
                rows.seek_line(file, int(size * fraction))
                if not (line := file.readline()):
                    file.seek(0)
                    line = file.readline()
                values = zip(table.columns, line[:-1].split(b"\t"), strict=True)
                found.append(
                    {
                        column.name: _literal(column, value, family)
                        for column, value in values
                        if column.name in names
                    }
                )
        return found


def _literal(column: Column, value: bytes, family: str) -> str:
    # Numbers go bare: compared with a string, a large key would be rounded to a double.
    if re.fullmatch(r"(tiny|small|medium|big)?int|decimal", column.kind) and value != rows.NULL:
        return value.decode()
    return rows.as_sql(value + b"\n", [column.binary], family)[1:-1].decode()
