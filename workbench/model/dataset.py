"""A prepared dataset, in the form that trials load: row files, and a manifest that describes them."""

import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from pydantic import TypeAdapter

from workbench.agent import row_files


@dataclass(frozen=True)
class Column:
    """A column of a dataset's table."""

    name: str
    type: str
    binary: bool = False
    """Whether the values are bytes, which the row file holds in hexadecimal."""
    free: bool = False
    """Whether no index, constraint or generated column uses it, so that an update changes only the row."""
    automatic: bool = False
    """Whether the server sets the value whenever the row is updated, as with ON UPDATE CURRENT_TIMESTAMP."""
    nullable: bool = True
    refers: bool = False
    """Whether the column is part of a foreign key."""
    base_type: str = ""
    """The built-in type behind `type`, if that is a user-defined type of PostgreSQL."""

    @property
    def kind(self) -> str:
        """The first word of the type, such as `varchar` for `varchar(32)`."""
        return re.split(r"\W", self.type)[0]

    @property
    def is_integer(self) -> bool:
        return bool(re.fullmatch(r"(tiny|small|medium|big)?int|integer", self.kind)) and "[" not in self.type

    @property
    def is_time(self) -> bool:
        """Whether the column holds dates, with or without a time of day."""
        return bool(re.fullmatch(r"(date|datetime|timestamp)\b[^\[]*", self.base_type or self.type))

    @property
    def form(self) -> row_files.LiteralForm:
        """How a value is written as an SQL literal."""
        return "binary" if self.binary else "number" if self.is_integer or self.kind == "decimal" else "text"


@dataclass(frozen=True)
class Index:
    """A secondary index."""

    name: str
    columns: tuple[str, ...]
    """The indexed columns. It is empty unless the index is a plain B-tree over whole, stored columns."""
    unique: bool = False


@dataclass(frozen=True)
class ForeignKey:
    """A foreign key, as far as a sample needs to know it in order to keep its rows joinable."""

    columns: tuple[str, ...]
    parents: tuple[tuple[str, str], ...]
    """The database and name of the table that it refers to, and of any partitions of that table."""
    referenced: tuple[str, ...]
    is_constrained: bool = False
    """Whether a check, an expression or a partitioning uses its columns, so that they must not change."""


@dataclass(frozen=True)
class Table:
    """A table of a dataset: its definition, and the file that holds its rows."""

    database: str
    name: str
    definitions: str
    """The columns, keys and constraints, one on each line, as MySQL shows them in CREATE TABLE."""
    columns: tuple[Column, ...]
    key: tuple[str, ...]
    file: str
    """The name of the row file in the dataset's folder."""
    rows: int
    logical_bytes: int
    collation: str = ""
    partitioning: str = ""
    indexes: tuple[Index, ...] = ()
    full_rows: int | None = None
    """For a sample, the number of rows in the whole table. For a live table, it is the server's estimate."""
    full_bytes: int | None = None
    """For a sample of a live table, the size of the whole table on its server."""
    full_logical_bytes: int | None = None
    """For a sample of files, the size of all of the table's rows as text."""
    unique_keys: tuple[tuple[str, ...], ...] = ()
    """For a table from a server, the stored columns of each unique index, the primary key included."""
    foreign_keys: tuple[ForeignKey, ...] = ()

    def column(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    @property
    def indexed(self) -> set[str]:
        """The names of the columns that are in the key or in a plain index."""
        return set(self.key).union(*(index.columns for index in self.indexes))


@dataclass(frozen=True)
class SchemaObject:
    """A view, trigger, routine or other object that is created after the rows are loaded."""

    kind: str
    database: str
    name: str
    sql: str
    sql_mode: str


@dataclass(frozen=True)
class Manifest:
    """The description of a prepared dataset, stored as manifest.json beside its row files."""

    tables: tuple[Table, ...]
    programs: tuple[SchemaObject, ...] = ()
    notes: tuple[str, ...] = ()
    sql: dict[str, dict[str, str]] = field(default_factory=dict)
    """A built-in dataset's own SQL, by family and step."""
    definitions: tuple[str, ...] = ()
    """For a PostgreSQL dump, the statements that create its schema."""
    family: str = "mysql"
    """The server family whose SQL dialect the types and definitions are written in."""
    lenient: bool = False
    """Whether the rows come from a MySQL server, which may hold values that strict mode refuses."""
    warnings: tuple[str, ...] | None = None
    """The notes that cast doubt on a run's figures. None if they were not recorded separately."""
    encodings: tuple[str, ...] = ()
    """The encodings in which the user's text files were read."""

    def save(self, folder: Path) -> None:
        (folder / "manifest.json").write_bytes(TypeAdapter(Manifest).dump_json(self, indent=1))

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        return TypeAdapter(cls).validate_json((folder / "manifest.json").read_bytes())


class Dataset:
    """A prepared dataset: a folder with one row file for each table, and a manifest."""

    def __init__(self, folder: Path, manifest: Manifest | None = None) -> None:
        self.folder = folder
        self.manifest = manifest or Manifest.load(folder)
        self.tables = self.manifest.tables
        self.rows = sum(table.rows for table in self.tables)
        self.logical_bytes = sum(table.logical_bytes for table in self.tables)
        self.databases = sorted(
            {table.database for table in self.tables}
            | {program.database for program in self.manifest.programs}
        )

    def with_tables(self, tables: Iterable[Table]) -> "Dataset":
        """Return the dataset with only these tables, whose titles stay as they are."""
        part = Dataset(self.folder, replace(self.manifest, tables=tuple(tables)))
        part.databases = self.databases
        return part

    def title_of(self, table: Table) -> str:
        """Return the table's name, qualified with its database if the dataset has several databases."""
        return table.name if len(self.databases) == 1 else f"{table.database}.{table.name}"

    def builtin_sql(self, family: str, step: str, table: Table | None = None) -> str | None:
        """Return a built-in dataset's SQL for a step. Only the first table has such SQL."""
        if table and table != self.tables[0]:
            return None
        return self.manifest.sql.get(family, {}).get(step)

    def literals_at(
        self, table: Table, fractions: Iterable[float], names: Container[str], family: str
    ) -> list[dict[str, str]]:
        """Return the row at each fraction of the row file's length, as SQL literals of the named columns."""
        path = self.folder / table.file
        size = path.stat().st_size
        found = []
        with path.open("rb") as file:
            for fraction in fractions:
                row_files.seek_line(file, int(size * fraction))
                if not (line := file.readline()):
                    file.seek(0)
                    line = file.readline()
                values = zip(table.columns, line[:-1].split(b"\t"), strict=True)
                found.append(
                    {
                        column.name: row_files.literal(value, column.form, family).decode()
                        for column, value in values
                        if column.name in names
                    }
                )
        return found

    def preview_rows(self, table: Table, count: int) -> list[list[str | None]]:
        """Return the first rows for display. Values keep their escapes, and long values are truncated."""
        return [
            [None if value == row_files.NULL else _truncate(value.decode(errors="replace")) for value in row]
            for row in islice(self.rows_of(table), min(count, table.rows))
        ]

    def rows_of(self, table: Table) -> Iterator[list[bytes]]:
        """Yield each row's values exactly as the row file holds them."""
        with (self.folder / table.file).open("rb") as file:
            yield from (line[:-1].split(b"\t") for line in file)


def _truncate(text: str, max_length: int = 60) -> str:
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"
