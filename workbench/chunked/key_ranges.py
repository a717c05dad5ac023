"""Cut a table into ranges of its key, which connections can read in parallel."""

from collections.abc import Iterator

from workbench.agent.sql import key_comparison
from workbench.chunked.columns import DumpColumn
from workbench.chunked.connection import Connection

_LEAST_ESTIMATED_ROWS = 10_000  # the optimizer's estimates of fewer rows are too coarse
_ESTIMATE_ERROR = 4


def key_ranges(connection: Connection, table: str, key: list[DumpColumn], rows: int) -> Iterator[str]:
    """Yield the conditions of ranges that cover the table, each with about this many rows.

    Counting the rows gives equal ranges however the keys are spread, but reads the table a second time. So a
    range of integers is as wide as the last counted one, as long as the optimizer's estimate agrees.
    """
    names, after = [column.name for column in key], "TRUE"
    can_estimate = bool(key) and key[0].is_integer and rows >= _LEAST_ESTIMATED_ROWS
    start = int(_row_at(connection, table, names, after, 0, [b"0"])[0]) if can_estimate else 0
    width = 0
    while key:
        bound = [str(start + width)]
        if not width or not _holds_about(connection, table, f"{after} AND {names[0]} <= {bound[0]}", rows):
            if not (last_row := _row_at(connection, table, names, after, rows - 1, [])):
                break
            bound = list(map(DumpColumn.literal, key, last_row))
        if can_estimate:
            start, width = int(bound[0]), int(bound[0]) - start
        yield f"{after} AND {key_comparison(names[: len(bound)], bound, '<=')}"
        after = key_comparison(names[: len(bound)], bound, ">")
    yield after


def _row_at(
    connection: Connection, table: str, names: list[str], where: str, offset: int, default: list[bytes]
) -> list[bytes]:
    key = ", ".join(names)
    found = connection.raw(f"SELECT {key} FROM {table} WHERE {where} ORDER BY {key} LIMIT {offset}, 1")
    return list(found[0]) if found else default


def _holds_about(connection: Connection, table: str, where: str, rows: int) -> bool:
    """Return whether the optimizer expects about this many rows in a range. It reads only a few pages."""
    estimate = connection.named(f"EXPLAIN FORMAT=TRADITIONAL SELECT * FROM {table} WHERE {where}")[0]["rows"]
    return rows / _ESTIMATE_ERROR <= int(estimate or 0) <= rows * _ESTIMATE_ERROR
