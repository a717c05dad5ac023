"""Chooses tables and builds the statements that several steps use."""

import random
import re
from collections.abc import Iterable
from dataclasses import dataclass

from workbench.agent.load_generator.clients import ClientTask
from workbench.databases.dialects.base import Dialect
from workbench.databases.servers.instance import Instance
from workbench.model.dataset import Column, Dataset, Table
from workbench.model.errors import BadInput, Failure, suggest
from workbench.steps.support.template import ValueSlot, parse

# The new value for each column type, the preferred type first. Each expression changes any value, NULL too,
# never overflows and keeps the row's length.
_CHANGES = {
    r"(tiny|small|medium|big)?int|integer": "CASE WHEN {c} > 0 THEN {c} - 1 ELSE COALESCE({c}, 0) + 1 END",
    r"decimal|numeric": "CASE WHEN {c} > 0 THEN {c} - {unit} ELSE COALESCE({c}, 0) + {unit} END",
    r"date|datetime|timestamp": (
        "CASE WHEN {c} > '2000-01-01' THEN {c} - INTERVAL '1' DAY ELSE '2020-01-01' END"
    ),
    r"float|double|real": "CASE WHEN {c} = 0.5 THEN 0 ELSE 0.5 END",
    r"(var)?(char|binary)|character|(tiny|medium|long)?(text|blob)": (
        "CONCAT(CASE WHEN ASCII({c}) = 97 THEN 'b' ELSE 'a' END, COALESCE(SUBSTRING({c}, 2), ''))"
    ),
}


def for_random_rows(dataset: Dataset, table: Table, sql: str, count: int, dialect: Dialect) -> list[str]:
    """Return the statement for `count` seeded random rows, with the row's value for each `{column}`."""
    positions = random.Random(1)
    return for_rows_at(dataset, table, sql, (positions.random() for _ in range(count)), dialect)


def for_rows_at(
    dataset: Dataset, table: Table, sql: str, fractions: Iterable[float], dialect: Dialect
) -> list[str]:
    """Return the statement for the row at each fraction of the table, with its value for each `{column}`."""
    template = parse(sql, table, family=dialect.family)
    names = {part.column.name for part in template if isinstance(part, ValueSlot)}
    return [
        "".join(row[part.column.name] if isinstance(part, ValueSlot) else part for part in template)
        for row in dataset.literals_at(table, fractions, names, dialect.family)
    ]


def by_key(table: Table, dialect: Dialect) -> str:
    """Return a condition that selects one row, with a `{column}` for each part of the key."""
    return " AND ".join(f"{dialect.identifier(part)} = {{{part}}}" for part in table.key)


def round_robin(statements: list[str], threads: int) -> list[list[ClientTask]]:
    """Return the tasks that spread the statements evenly over the connections."""
    return [[{"statements": statements[first::threads]}] for first in range(threads)]


def candidate_tables(dataset: Dataset, title: str | None = None) -> list[Table]:
    """Return the table with this title, or else all tables that have rows, the largest first."""
    tables = {dataset.title_of(table): table for table in dataset.tables if table.rows}
    if title is None:
        return sorted(tables.values(), key=lambda table: -table.logical_bytes)
    if title not in tables:
        raise BadInput(f'table: the dataset has no rows in "{title}". {suggest(title, tables)}')
    return [tables[title]]


def count_rows(instance: Instance, names: Iterable[str]) -> dict[str, int]:
    return {name: int(instance.query(f"SELECT COUNT(*) FROM {name}")[0][0]) for name in names}


def check_row_counts(instance: Instance, expected: dict[str, int]) -> None:
    for name, found in count_rows(instance, expected).items():
        if found != expected[name]:
            raise Failure(f"The table {name} holds {found:,} rows, not {expected[name]:,}.")


def insert_into(table: Table, dialect: Dialect) -> str:
    columns = ", ".join(dialect.identifier(column.name) for column in table.columns)
    return f"INSERT INTO {dialect.name(table)} ({columns}) {dialect.values} "


def row_update(table: Table, dialect: Dialect, is_qualified: bool = False) -> str | None:
    """Return a statement that changes one row, if the table has a key and a column outside its indexes."""
    identifier = dialect.identifier
    table_name = dialect.name(table) if is_qualified else identifier(table.name)
    for kinds, change in _CHANGES.items():
        for column in table.columns if table.key else ():
            if (
                column.free
                and not column.automatic
                and re.fullmatch(kinds, column.kind)
                and "[" not in column.type
            ):
                name = identifier(column.name)
                value = change.format(c=name, unit=_smallest_step(column))
                return f"UPDATE {table_name} SET {name} = {value}\nWHERE {by_key(table, dialect)}"
    return None


def _smallest_step(column: Column) -> str:
    scale = re.search(r",(\d+)\)", column.type)
    return f"0.{'1':0>{scale[1]}}" if scale and int(scale[1]) else "1"


@dataclass(frozen=True)
class RowWork:
    """Statements on single random rows of the largest suitable table."""

    statements: list[str]
    """The list is empty where no table is suitable."""
    session: tuple[str, ...] = ()


def row_reads(dataset: Dataset, dialect: Dialect, count: int) -> RowWork:
    for table in candidate_tables(dataset):
        if table.key:
            sql = (
                f"SELECT {dialect.checksum(table.columns[-1:])} "
                f"FROM {dialect.name(table)} WHERE {by_key(table, dialect)}"
            )
            return RowWork(for_random_rows(dataset, table, sql, count, dialect))
    return RowWork([])


def row_updates(dataset: Dataset, dialect: Dialect, count: int) -> RowWork:
    for table in candidate_tables(dataset):
        if sql := row_update(table, dialect):
            return RowWork(for_random_rows(dataset, table, sql, count, dialect), (dialect.use(table),))
    return RowWork([])
