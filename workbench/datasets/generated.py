"""What a built-in dataset declares: its tables and its SQL. `generators` makes the rows."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from workbench.agent.sql import identifier
from workbench.cancel import Cancel
from workbench.datasets.generators import COUNTS_FILE
from workbench.datasets.prepared import Column, Manifest, Table
from workbench.datasets.source import Source, Workshop
from workbench.helper import python_command, run_helper
from workbench.servers.base import Server


@dataclass(frozen=True)
class Generated(Source):
    rows: int = 300_000
    seed: int = 1

    name: ClassVar[str]
    help: ClassVar[str]
    row_bytes: ClassVar[int]
    table: ClassVar[Table]
    """The largest."""
    other_tables: ClassVar[tuple[Table, ...]] = ()
    steps: ClassVar[dict[str, str]]
    postgres_steps: ClassVar[dict[str, str]] = {}
    """Where PostgreSQL needs other words."""

    @property
    def title(self) -> str:
        return self.name

    @property
    def families(self) -> tuple[str, ...]:
        return "mysql", "postgres"

    @property
    def tables(self) -> tuple[Table, ...]:
        return self.table, *self.other_tables

    def table_called(self, name: str | None) -> Table:
        """Or else the largest."""
        return next((table for table in self.tables if table.name == name), self.table)

    def sql(self, family: str) -> dict[str, str]:
        return self.steps | (self.postgres_steps if family == "postgres" else {})

    def rough_bytes(self) -> int:
        return self.rows * self.row_bytes

    def _identity(self, reader: Server, cancel: Cancel) -> str:
        return repr(self)

    def _write(self, folder: Path, workshop: Workshop) -> None:
        command = python_command(
            "workbench.datasets.generators", self.name, *map(str, (folder, self.rows, self.seed))
        )
        run_helper("Generating the rows", command, workshop.progress, workshop.cancel)
        counts = json.loads((folder / COUNTS_FILE).read_bytes())
        tables = tuple(
            replace(table, rows=counts[table.file], logical_bytes=(folder / table.file).stat().st_size)
            for table in self.tables
        )
        Manifest(tables, sql={family: self.sql(family) for family in self.families}).save(folder)


def define_table(
    database: str, name: str, columns: list[Column], key: tuple[str, ...], **indexes: tuple[str, ...]
) -> Table:
    def listed(names: tuple[str, ...]) -> str:
        return f"({', '.join(map(identifier, names))})"

    def defined(column: Column) -> str:
        rules = " NOT NULL" * (not column.nullable) + " AUTO_INCREMENT" * ((column.name,) == key)
        return f"{identifier(column.name)} {column.type}{rules}"

    lines = [
        *map(defined, columns),
        f"PRIMARY KEY {listed(key)}",
        *(f"KEY {identifier(index)} {listed(names)}" for index, names in indexes.items()),
    ]
    definitions = ",\n".join(f"  {line}" for line in lines)
    indexed = set(key).union(*indexes.values())
    columns = [replace(column, free=column.name not in indexed) for column in columns]
    return Table(
        database, name, definitions, tuple(columns), key, f"{name}.tsv", 0, 0, "utf8mb4_bin", indexes=indexes
    )


def required(**types: str) -> list[Column]:
    return [Column(name, kind, nullable=False) for name, kind in types.items()]
