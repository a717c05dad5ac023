"""Samples a dump's rows as they stream past, without knowing beforehand how many there are.

Each table's rows are cut into runs of neighbours, because those compress like the whole table. Each run gets
a rank between 0 and 1, such that the runs below any rank are spread evenly over the table. The more rows have
been read, the lower the rank that a run needs in order to be kept. At the end, each table takes its runs in
the order of their ranks until it has its share.

A table with very long rows at the dump's beginning would be kept almost whole until the other rows are known.
So each table may keep only so many bytes. If its share turns out to be more, the dump is read a second time.
"""

import math
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from workbench.agent.dump_import.script import SampleFactors, ScriptStatement
from workbench.datasets.dumps.tables import TableName
from workbench.datasets.sample_budget import divide_budget, minimum_rows

_RUN_BYTES = 64 << 10  # several of any engine's pages
_MIN_RUNS = 200
"""A small sample has shorter runs, so that it still has this many."""
_MINIMUM_BYTES = 1 << 20
"""A table with long rows gets only this much before the rest of the budget is divided."""
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_SPARE_SHARE, _SPARE_RUNS = 1.25, 3
"""How much more than its share a table keeps until the end, because its runs differ in length."""
_KEPT_BYTES_PER_ROW, _MIN_KEPT_BYTES = 2 << 10, 32 << 20
"""The bytes that one table may keep in the first pass, for each row of the budget and at the least."""


class SampleTooLarge(Exception):
    """A table's share of the sample is more than was kept. It can be taken now that all rows are counted."""

    def __init__(self, total_rows: int) -> None:
        self.total_rows = total_rows


@dataclass
class _TableCounts:
    """What has been read of one table."""

    number: int
    rows: int = 0
    size_bytes: int = 0
    runs: int = 0
    rows_left_in_run: int = 0
    rank: float = 0


def sample(
    statements: Iterable[tuple[TableName | None, ScriptStatement]],
    budget: int,
    scratch_file: Path,
    total_rows: int | None = None,
    most_bytes: int | None = None,
) -> Iterator[ScriptStatement]:
    """Yield the statements in their order, with at most `budget` rows in all, and about `most_bytes` at most.

    Raise SampleTooLarge if the statements are needed again, with `total_rows`.
    """
    scratch_file.unlink(missing_ok=True)
    with closing(sqlite3.connect(scratch_file)) as database:
        sampler = _Sampler(database, budget, total_rows)
        for table, statement in statements:
            if table and statement.rows:
                sampler.add_rows(table, statement)
            else:
                sampler.keep(statement)
        yield from sampler.result(most_bytes)


class _Sampler:
    """Keeps the statements and the runs that may still be needed, in a database on disk."""

    def __init__(self, database: sqlite3.Connection, budget: int, known_rows: int | None) -> None:
        self._database, self._budget, self._known_rows = database, budget, known_rows
        self._kept_bytes = math.inf if known_rows else max(budget * _KEPT_BYTES_PER_ROW, _MIN_KEPT_BYTES)
        self._tables: dict[TableName, _TableCounts] = {}
        self._total_rows = self._rows_since_pruning = self._bytes_since_pruning = 0
        database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE kept (position INTEGER PRIMARY KEY, "
            "table_number, rank, row_count, size_bytes, statement)"
        )

    def keep(self, statement: ScriptStatement, table: _TableCounts | None = None) -> None:
        number, rank = (table.number, table.rank) if table else (None, None)
        self._database.execute(
            "INSERT INTO kept VALUES (NULL, ?, ?, ?, ?, ?)",
            (number, rank, len(statement.rows), sum(map(len, statement.rows)), pickle.dumps(statement)),
        )

    def add_rows(self, name: TableName, statement: ScriptStatement) -> None:
        table = self._tables.get(name) or self._tables.setdefault(name, _TableCounts(len(self._tables)))
        rows, size_bytes = statement.rows, sum(map(len, statement.rows))
        table.rows += len(rows)
        table.size_bytes += size_bytes
        self._total_rows += len(rows)
        run_rows = max(min(self._budget // _MIN_RUNS, _RUN_BYTES * len(rows) // (size_bytes or 1)), 1)
        start = 0
        while start < len(rows):
            if not table.rows_left_in_run:
                table.rows_left_in_run, table.rank = run_rows, table.runs * _GOLDEN_RATIO % 1
                table.runs += 1
            count = min(table.rows_left_in_run, len(rows) - start)
            if table.rank < self._highest_rank(table):
                self.keep(statement._replace(rows=rows[start : start + count]), table)
                self._rows_since_pruning += count
                self._bytes_since_pruning += size_bytes * count // len(rows)
            table.rows_left_in_run -= count
            start += count
        has_many_rows = self._rows_since_pruning > self._budget / 4 + len(self._tables)
        if has_many_rows or self._bytes_since_pruning > self._kept_bytes / 4:
            self._prune()

    def result(self, most_bytes: int | None = None) -> Iterator[ScriptStatement]:
        """Yield the kept statements. Each sampled table's first rows carry its factors."""
        tables = list(self._tables.values())
        if most_bytes and (total_bytes := sum(table.size_bytes for table in tables)):
            self._budget = min(self._budget, max(most_bytes * self._total_rows // total_bytes, 1))
        minimums = [self._minimum_rows(table) for table in tables]
        left = divide_budget([table.rows for table in tables], minimums, self._budget)
        counts: dict[int, int] = {}
        kept_rows, kept_bytes = [0] * len(tables), [0.0] * len(tables)
        for position, number, row_count, size_bytes in self._database.execute(
            "SELECT position, table_number, row_count, size_bytes FROM kept "
            "WHERE rank NOTNULL ORDER BY rank, position"
        ):
            if count := min(row_count, left[number]):
                counts[position] = count
                left[number] -= count
                kept_rows[number] += count
                kept_bytes[number] += size_bytes * count / row_count
        if any(left[table.number] and table.size_bytes > self._kept_bytes for table in tables):
            raise SampleTooLarge(self._total_rows)
        factors = {
            table.number: SampleFactors(table.rows / rows, table.size_bytes / size if size else 1)
            for table, rows, size in zip(tables, kept_rows, kept_bytes, strict=True)
            if 0 < rows < table.rows
        }
        for position, number, stored in self._database.execute(
            "SELECT position, table_number, statement FROM kept"
        ):
            if number is None or position in counts:
                statement: ScriptStatement = pickle.loads(stored)
                yield statement._replace(
                    rows=statement.rows[: counts.get(position)], factors=factors.pop(number, None)
                )

    def _minimum_rows(self, table: _TableCounts) -> int:
        by_size = _MINIMUM_BYTES * table.rows // (table.size_bytes or 1)
        return max(min(minimum_rows(self._budget, len(self._tables)), by_size), 1)

    def _highest_rank(self, table: _TableCounts) -> float:
        """Return the rank above which the table's runs are not kept."""
        share = self._budget / (self._known_rows or self._total_rows) + self._minimum_rows(table) / table.rows
        return min(
            _SPARE_SHARE * share + _SPARE_RUNS / table.runs, self._kept_bytes / (table.size_bytes or 1)
        )

    def _prune(self) -> None:
        highest = list(map(self._highest_rank, self._tables.values()))
        self._database.create_function("highest_rank", 1, highest.__getitem__)
        self._database.execute("DELETE FROM kept WHERE rank NOTNULL AND rank >= highest_rank(table_number)")
        self._rows_since_pruning = self._bytes_since_pruning = 0
