"""The base class of the built-in datasets, and the writing of their generated rows."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import ClassVar

from workbench.databases.servers.base import Server
from workbench.datasets.source import DatasetSource, PreparationContext
from workbench.model.cancel import CancelToken
from workbench.model.dataset import Dataset, Manifest, Table
from workbench.runtimes.helper_process import run_in_helper_process

COUNTS_FILE = "counts.json"


@dataclass(frozen=True)
class GeneratedSource(DatasetSource):
    """A dataset that is generated from a seed. A subclass declares its tables and the SQL of its steps.

    The module of the same `name` in `generators` makes the rows. The cache key and the fingerprint are made
    from the repr, so they change with the name of the class or of a field.
    """

    rows: int = 300_000
    seed: int = 1

    name: ClassVar[str]
    help: ClassVar[str]
    row_bytes: ClassVar[int]
    """The average size of a row, for estimates."""
    table: ClassVar[Table]
    """The largest table, on which the SQL in `steps` runs."""
    other_tables: ClassVar[tuple[Table, ...]] = ()
    steps: ClassVar[dict[str, str]]
    """The SQL of each step, by the step's name."""
    postgres_steps: ClassVar[dict[str, str]] = {}
    """Replacements for the entries of `steps` that PostgreSQL needs in other syntax."""

    @property
    def title(self) -> str:
        return self.name

    @property
    def tables(self) -> tuple[Table, ...]:
        return self.table, *self.other_tables

    def with_rows(self, rows: int) -> DatasetSource:
        return replace(self, rows=rows)

    def schema_only(self) -> Dataset:
        """Return the tables without row files, so that steps can be checked before any rows exist."""
        tables = (replace(table, rows=1, logical_bytes=int(table is self.table)) for table in self.tables)
        return Dataset(Path(), Manifest(tuple(tables)))

    def sql(self, family: str) -> dict[str, str]:
        return self.steps | (self.postgres_steps if family == "postgres" else {})

    def estimated_bytes(self) -> int:
        return self.rows * self.row_bytes

    def _cache_key(self, reader: Server, cancel: CancelToken) -> str:
        return repr(self)

    def _write(self, folder: Path, context: PreparationContext) -> None:
        binary_positions = {
            table.file: [position for position, column in enumerate(table.columns) if column.binary]
            for table in self.tables
        }
        write = partial(write_rows, self.name, folder, self.rows, self.seed, binary_positions)
        run_in_helper_process("Generating the rows", write, context.progress, context.cancel)
        counts = json.loads((folder / COUNTS_FILE).read_bytes())
        tables = tuple(replace(table, **counts[table.file]) for table in self.tables)
        Manifest(tables, sql={family: self.sql(family) for family in ("mysql", "postgres")}).save(folder)


def write_rows(name: str, folder: Path, rows: int, seed: int, binary_positions: dict[str, list[int]]) -> None:
    """Write a built-in dataset's row files, and COUNTS_FILE with the `rows` and `logical_bytes` of each.

    `binary_positions` gives the positions of the binary columns for each row file's name.
    """
    counts, sizes = Counter[str](), Counter[str]()
    for table, chunk in import_module(f"{__package__}.generators.{name}").generate(rows, seed):
        path = folder / f"{table}.tsv"
        with path.open("ab") as file:
            file.write(chunk)
        counts[path.name] += chunk.count(b"\n")
        # A binary value is written in hexadecimal, so only half of its length counts as data.
        sizes[path.name] += len(chunk) - _field_bytes(chunk, binary_positions.get(path.name, [])) // 2
        print(f"Generated {counts.total():,} rows")
    totals = {file: {"rows": counts[file], "logical_bytes": sizes[file]} for file in counts}
    (folder / COUNTS_FILE).write_text(json.dumps(totals), encoding="utf-8")


def _field_bytes(lines: bytes, positions: list[int]) -> int:
    return sum(len(line.split(b"\t")[position]) for position in positions for line in lines.splitlines())
