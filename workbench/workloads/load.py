"""The step `load`."""

from pathlib import PurePosixPath

from workbench.agent.tally import Tally
from workbench.datasets.prepared import Dataset, Table
from workbench.dialects.base import Dialect
from workbench.errors import Failure
from workbench.servers.instance import Instance
from workbench.workloads.base import QueryStep, StepOptions, Task, Work


class Load(QueryStep):
    name = "load"
    help = "Multi-row INSERTs in primary-key order, with the secondary keys in place."
    cold = False
    options = ("time_limit_seconds",)

    def plan(self, dataset: Dataset, options: StepOptions, dialect: Dialect) -> Work:
        return _Inserts(dataset, dialect)


class _Inserts(Work):
    def __init__(self, dataset: Dataset, dialect: Dialect) -> None:
        self._tables, self._dialect, self.session = dataset.tables, dialect, dialect.load_session
        self.operations = dataset.rows
        largest = max(self._tables, key=lambda table: table.logical_bytes)
        others = "\n-- and likewise every other table" if len(self._tables) > 1 else ""
        self.sql = f"{_insert(largest, dialect)}(...), (...), ...{others}"

    def clients(self, threads: int, dataset_folder: PurePosixPath) -> list[list[Task]]:
        return [
            [
                {
                    "insert": _insert(table, self._dialect),
                    "family": self._dialect.family,
                    "file": str(dataset_folder / table.file),
                    "binary": [column.binary for column in table.columns],
                    "part": part,
                    "parts": threads,
                }
                for table in self._tables
            ]
            for part in range(threads)
        ]

    def check(self, instance: Instance, tally: Tally) -> None:
        check_row_counts(instance, self._tables, self._dialect)


def check_row_counts(instance: Instance, tables: tuple[Table, ...], dialect: Dialect) -> None:
    for table in tables:
        [[found]] = instance.query(f"SELECT COUNT(*) FROM {dialect.name(table)}")
        if int(found) != table.rows:
            raise Failure(f"The table {table.name} holds {int(found):,} rows, not {table.rows:,}.")


def _insert(table: Table, dialect: Dialect) -> str:
    columns = ", ".join(dialect.identifier(column.name) for column in table.columns)
    return f"INSERT INTO {dialect.name(table)} ({columns}) {dialect.values} "
