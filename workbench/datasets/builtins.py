"""The datasets that are generated from a seed: their tables and their SQL. `generators` makes the rows."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from workbench.agent.sql import identifier
from workbench.cancel import Cancel
from workbench.datasets.prepared import Column, Manifest, Table
from workbench.datasets.source import Source, Workshop
from workbench.helper import python_command, run_helper
from workbench.servers.base import Server


@dataclass(frozen=True)
class Generated(Source):
    rows: int = 300_000
    seed: int = 1

    families = ("mysql", "postgres")
    name: ClassVar[str]
    help: ClassVar[str]
    row_bytes: ClassVar[int]
    table: ClassVar[Table]
    steps: ClassVar[dict[str, str]]
    postgres_steps: ClassVar[dict[str, str]] = {}
    """Where PostgreSQL needs other words."""

    @property
    def title(self) -> str:
        return self.name

    def sql(self, family: str) -> dict[str, str]:
        return self.steps | (self.postgres_steps if family == "postgres" else {})

    def rough_bytes(self) -> int:
        return self.rows * self.row_bytes

    def _identity(self, reader: Server, cancel: Cancel) -> str:
        return repr(self)

    def _write(self, folder: Path, workshop: Workshop) -> None:
        file = folder / self.table.file
        arguments = map(str, (self.name, file, self.rows, self.seed))
        command = python_command("workbench.datasets.generators", *arguments)
        run_helper("Generating the rows", command, workshop.progress, workshop.cancel)
        table = replace(self.table, rows=self.rows, logical_bytes=file.stat().st_size)
        Manifest((table,), sql={family: self.sql(family) for family in self.families}).save(folder)


def _table(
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
    return Table(
        database, name, definitions, tuple(columns), key, "rows.tsv", 0, 0, "utf8mb4_bin", indexes=indexes
    )


def _columns(**types: str) -> list[Column]:
    return [Column(name, kind, nullable=False) for name, kind in types.items()]


class Wiki(Generated):
    name = "wiki"
    help = "Hourly page-view counts: narrow rows with long titles."
    row_bytes = 108
    table = _table(
        "wiki",
        "pagecounts",
        _columns(
            id="bigint", day="date", hour="tinyint", project="varchar(32)", title="varchar(1024)",
            requests="int", size="bigint",
        ),
        ("id",),
        by_time=("day", "hour"),
    )  # fmt: skip
    _range = (
        "SELECT hour, MAX(requests), SUM(requests), SUM(size)\n"
        "FROM pagecounts {}WHERE day = '2016-01-05' GROUP BY hour"
    )
    steps: ClassVar = {
        "range": _range.format("FORCE INDEX (by_time) "),  # so that every engine runs the same plan
        "update": "UPDATE pagecounts SET requests = requests + 1 WHERE id = {id}",
    }
    postgres_steps: ClassVar = {"range": _range.format("")}


TIMES = ("query_time", "lock_time", "read_wait", "row_lock_wait", "queue_wait")
COUNTS = (
    "rows_sent", "rows_examined", "bytes_sent", "query_length", "distinct_pages", "rows_affected",
    "rows_read", "read_operations", "read_bytes", "merge_passes", "temporary_tables",
    "temporary_disk_tables", "temporary_bytes", "sort_ranges", "sort_rows", "sort_scans",
)  # fmt: skip
STATISTICS = ("sum", "min", "max", "avg", "p95", "median")
FLAGS = ("full_scans", "full_joins", "filesorts")


class Metrics(Generated):
    name = "metrics"
    help = "Query statistics: 134 numeric columns, many of them zero."
    row_bytes = 415
    table = _table(
        "metrics",
        "query_metrics",
        [
            *_columns(
                started="datetime", instance="int", query_class="int", queries="bigint", slow_queries="bigint"
            ),
            *(Column(f"{name}_{statistic}", "float") for name in TIMES for statistic in STATISTICS),
            *(Column(f"{name}_{statistic}", "bigint") for name in COUNTS for statistic in STATISTICS),
            *(Column(name, "bigint") for name in FLAGS),
        ],
        ("started", "instance", "query_class"),
        by_instance=("instance",),
    )
    steps: ClassVar = {
        # The sum of floats only orders the answer: its last digits depend on the order of the rows.
        "range": "SELECT query_class, SUM(queries) FROM query_metrics\n"
        "WHERE started >= '2017-02-01' AND started < '2017-11-01'\n"
        "GROUP BY query_class ORDER BY SUM(query_time_sum) DESC, query_class LIMIT 10",
        "update": "UPDATE query_metrics SET slow_queries = slow_queries + 1\n"
        "WHERE MOD(query_length_sum + bytes_sent_sum, {every}) = 0",
    }


class Documents(Generated):
    name = "documents"
    help = "JSON threads of comments, from a few hundred bytes to tens of kilobytes."
    row_bytes = 2700
    table = _table(
        "documents",
        "threads",
        _columns(id="bigint", day="date", score="int", thread="json"),
        ("id",),
        by_day=("day",),
    )
    _range = "SELECT COUNT(*), SUM(LENGTH({})) FROM threads {}WHERE day = '2017-01-05'"
    steps: ClassVar = {
        "range": _range.format("thread", "FORCE INDEX (by_day) "),
        "update": "UPDATE threads SET score = score + 1 WHERE id = {id}",
    }
    postgres_steps: ClassVar = {"range": _range.format("thread::text", "")}
