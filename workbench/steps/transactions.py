"""The built-in workloads, whose statements are derived from any table."""

import re

from workbench.agent.sql import key_comparison
from workbench.databases.dialects.base import Dialect
from workbench.model.dataset import Column, Dataset, Table
from workbench.steps.support.statements import by_key, insert_into, row_update
from workbench.steps.support.template import NEW
from workbench.steps.workload import GroupedOptions, Workload

_POINT_SELECTS, _RANGE_ROWS = 10, 100
# The column types by which a range is sorted, the preferred ones first.
_SORTABLE = (r"(var)?char|character", r"\w*int|integer|decimal|numeric|date|datetime|timestamp")


class PointSelect(Workload):
    name = "point-select"
    help = "Read one row by its key."
    options_type = GroupedOptions
    needs = "a key"

    def statements(self, dataset: Dataset, table: Table, dialect: Dialect) -> list[str] | None:
        derived = f"SELECT * FROM {dialect.identifier(table.name)} WHERE {by_key(table, dialect)}"
        return [dataset.builtin_sql(dialect.family, self.name) or derived] if table.key else None


class ReadOnly(Workload):
    name = "read-only"
    help = (
        "A transaction of ten point selects and four ranges of 100 rows: plain, summed, sorted and distinct."
    )
    needs = "a key"

    def statements(self, dataset: Dataset, table: Table, dialect: Dialect) -> list[str] | None:
        if not (point := PointSelect().statements(dataset, table, dialect)):
            return None
        others = [
            column for column in table.columns if column.name not in table.key and "[" not in column.type
        ]
        sortable = (column for kinds in _SORTABLE for column in others if re.fullmatch(kinds, column.kind))
        column = next(sortable, table.column(table.key[0]))
        name = dialect.identifier(column.name)
        rows = rows_from_key(table, name, _RANGE_ROWS, dialect)
        return [
            *point * _POINT_SELECTS,
            rows,
            f"SELECT {dialect.checksum((column,))} FROM ({rows}) r",
            f"SELECT {name} FROM ({rows}) r ORDER BY 1",
            f"SELECT DISTINCT {name} FROM ({rows}) r ORDER BY 1",
        ]


class ReadWrite(Workload):
    name = "read-write"
    help = "The read-only transaction, and two row updates and two indexed updates within it."
    needs = "a key and a column that can be changed"

    def statements(self, dataset: Dataset, table: Table, dialect: Dialect) -> list[str] | None:
        reads, plain, indexed = (
            kind().statements(dataset, table, dialect) for kind in (ReadOnly, RowUpdate, IndexedUpdate)
        )
        either = plain or indexed
        return [*reads, *(plain or either) * 2, *(indexed or either) * 2] if reads and either else None


class RowUpdate(Workload):
    name = "row-update"
    help = "Change a column that is in no index, in one row."
    options_type = GroupedOptions
    needs = "both a key and a plain column outside its indexes"

    def statements(self, dataset: Dataset, table: Table, dialect: Dialect) -> list[str] | None:
        return [sql] if (sql := row_update(table, dialect)) else None


class IndexedUpdate(Workload):
    name = "indexed-update"
    help = "Give a row another row's value in a column of a secondary key."
    options_type = GroupedOptions
    needs = "a key and a secondary key that is not unique"

    def statements(self, dataset: Dataset, table: Table, dialect: Dialect) -> list[str] | None:
        if own := dataset.builtin_sql(dialect.family, self.name):
            return [own]
        fixed = set(table.key).union(*(index.columns for index in table.indexes if index.unique))
        names = [column.name for column in table.columns if column.name in table.indexed - fixed]
        if not table.key or not names:
            return None
        # The more values a column has, the more rarely the other row's is the same.
        sample = dataset.literals_at(table, (n / 200 for n in range(200)), names, dialect.family)
        column = max(names, key=lambda name: len({row[name] for row in sample}))
        change = f"{dialect.identifier(column)} = {{{column}#2}}"
        return [f"UPDATE {dialect.identifier(table.name)} SET {change} WHERE {by_key(table, dialect)}"]


class Insert(Workload):
    name = "insert"
    help = "Insert a copy of a row under a new, higher key."
    options_type = GroupedOptions
    needs = "an int or bigint in its key, or no key, and no other unique one"

    def statements(self, dataset: Dataset, table: Table, dialect: Dialect) -> list[str] | None:
        counter = next(filter(_can_count, map(table.column, table.key)), None)
        if (table.key and not counter) or any(index.unique for index in table.indexes):
            return None
        names = (f"{column.name}#{NEW}" if column is counter else column.name for column in table.columns)
        values = (f"{{{name}}}" for name in names)
        return [f"{insert_into(table, dialect)}({', '.join(values)})"]


def rows_from_key(table: Table, columns: str, rows: int, dialect: Dialect) -> str:
    """Return a query for so many rows in the key's order, which begins at a random row."""
    key = list(map(dialect.identifier, table.key))
    start = key_comparison(key, [f"{{{part}}}" for part in table.key], ">=", dialect.family)
    return (
        f"SELECT {columns} FROM {dialect.identifier(table.name)} WHERE {start} "
        f"ORDER BY {', '.join(key)} LIMIT {rows}"
    )


def _can_count(column: Column) -> bool:
    return column.is_integer and column.kind in ("int", "integer", "bigint") and not column.refers
