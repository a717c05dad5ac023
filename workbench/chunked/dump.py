"""Dump databases through several connections that share one snapshot and each read a key range at a time."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pymysql

from workbench.agent.sql import identifier, string
from workbench.chunked import binary_log, columns, leftovers, locks, schema
from workbench.chunked.chunk_files import ChunkFiles
from workbench.chunked.columns import DumpColumn
from workbench.chunked.connection import Connection, run_in_parallel
from workbench.chunked.key_ranges import key_ranges
from workbench.chunked.manifest import (
    UNFINISHED_VIEW,
    ChunkedError,
    DumpManifest,
    ManifestTable,
    print_message,
)
from workbench.chunked.progress import NO_PROGRESS, ROWS, Progress

_DUMP_FILE_PATTERNS = ("[0-9]*-*-*.tsv*", "manifest.json*", "restore.sql*", binary_log.FILE)
_LEAST_ROWS_FOR_DEFERRED_KEYS = 5000
"""Below this many rows in each partition, an ALTER TABLE takes longer than inserting into the keys."""
_ESTIMATE_MARGIN_ROWS = 5000
_ChunkJob = Callable[[Connection], None]


class _ListedTable(NamedTuple):
    database: str
    name: str
    is_transactional: bool
    estimated_rows: int


class Dumper:
    """Writes one dump into a folder."""

    def __init__(
        self,
        folder: Path,
        chunk_rows: int,
        codec: str | None,
        level: int | None,
        progress: Progress = NO_PROGRESS,
    ) -> None:
        self._folder = folder
        self._chunk_rows = chunk_rows
        self._codec, self._progress = codec, progress
        self._files = ChunkFiles(folder, codec, level)

    def take(self, connect: Callable[[], Connection], databases: list[str], threads: int) -> DumpManifest:
        """Dump these databases or, if none is named, all except the system databases.

        A failure leaves no file behind.
        """
        self._folder.mkdir(exist_ok=True)
        if any(path.name != "lost+found" for path in self._folder.iterdir()):
            raise ChunkedError(f"{self._folder} is not empty.")
        watcher, leader, *readers = connections = [connect() for _ in range(threads + 2)]
        try:
            return self._dump(watcher, leader, readers, databases)
        except BaseException:
            for path in [path for pattern in _DUMP_FILE_PATTERNS for path in self._folder.glob(pattern)]:
                path.unlink()
            print_message(f"The dump did not finish, so {self._folder} holds no backup.")
            raise
        finally:
            for connection in connections:
                connection.abort()

    def _dump(
        self, watcher: Connection, leader: Connection, readers: list[Connection], databases: list[str]
    ) -> DumpManifest:
        """Take the snapshot and write the files.

        The leader holds the locks and finds the key ranges, the readers save the rows, and the watcher checks
        that the locks stall no other query.
        """
        # Until UNLOCK TABLES, nothing commits and no definition changes, so all this sees the same state.
        locks.lock_server(leader)
        for connection in (leader, *readers):
            connection.run(
                "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
                "START TRANSACTION WITH CONSISTENT SNAPSHOT",
            )
        position = binary_log.read_position(leader)
        if not (databases := databases or leftovers.user_databases(leader)):
            raise ChunkedError("The server has no database to dump.")
        create_statements = {
            name: leader.text(f"SHOW CREATE DATABASE {identifier(name)}")[0][1] for name in databases
        }
        tables = _list_tables(leader, databases)
        names = [identifier(table.database, table.name) for table in tables]
        locks.lock_tables(leader, names)
        manifest = DumpManifest(
            create_statements, [], schema.program_statements(leader, databases), self._codec
        )
        if all(table.is_transactional for table in tables):
            leader.run("UNLOCK TABLES")

        def jobs() -> Iterator[_ChunkJob]:
            stored = columns.columns_by_table(leader, databases)
            for name, table in zip(names, tables, strict=True):
                yield from self._chunk_jobs(leader, table, stored[name], manifest.tables)

        self._progress.begin(ROWS, sum(table.estimated_rows for table in tables))
        with locks.abort_on_stall(watcher, names, [leader, *readers]):
            run_in_parallel(readers, jobs())
            leader.run("COMMIT")  # this fails if the connection, and so its locks, were lost
        for connection in (leader, *readers):
            connection.abort()  # the server need not wait for our disk
        for table in manifest.tables:
            _defer_keys(table)
        if position:
            position.save(self._folder)
        manifest.save(self._folder)
        return manifest

    def _chunk_jobs(
        self, leader: Connection, listed: _ListedTable, stored: list[DumpColumn], tables: list[ManifestTable]
    ) -> Iterator[_ChunkJob]:
        """Add a table's entry to `tables`, and yield a job for each of its key ranges."""
        quoted = identifier(listed.database, listed.name)
        table = ManifestTable(listed.database, listed.name, "", columns.into_clause(quoted, stored), [], [])
        tables.append(table)
        # Looking for the ranges of a small table would take longer than reading it.
        is_small = listed.estimated_rows + _ESTIMATE_MARGIN_ROWS < self._chunk_rows
        key = [] if is_small else columns.range_key(leader, quoted, stored)
        for number, where in enumerate(key_ranges(leader, quoted, key, self._chunk_rows)):
            sql = f"SELECT {columns.line_expression(stored)} FROM {quoted} WHERE {where}"
            yield partial(self._save_range, table, f"{len(tables):04}-{number:07}", sql)

    def _save_range(self, table: ManifestTable, stem: str, sql: str, connection: Connection) -> None:
        """Write a query's lines into one or more chunk files, and record each file's rows and checksum."""
        if not table.create:  # here the server has to open the table anyway
            table.create = connection.text(f"SHOW CREATE TABLE {table.quoted_name}")[0][1]
        for name, rows, crc in self._files.write(stem, connection.stream_batches(sql), self._chunk_rows):
            table.chunks[name] = (rows, crc)
            self._progress.advance(ROWS, rows)


def _defer_keys(table: ManifestTable) -> None:
    """Take the foreign keys out of the table's definition, and the other keys if it has many rows."""
    is_large = table.rows >= _LEAST_ROWS_FOR_DEFERRED_KEYS * schema.count_partitions(table.create)
    table.create, table.keys, table.foreign_keys = schema.split_definition(
        table.quoted_name, table.create, defers_keys=is_large
    )


def _list_tables(connection: Connection, databases: list[str]) -> list[_ListedTable]:
    """Return the tables of these databases, the largest first."""
    with suppress(pymysql.MySQLError):  # MySQL would otherwise give sizes that are up to a day old
        connection.run("SET information_schema_stats_expiry = 0")
    listed = connection.text(
        "SELECT table_schema, table_name, table_type, transactions, table_rows "
        "FROM information_schema.tables "
        "LEFT JOIN information_schema.engines USING (engine) "
        f"WHERE table_schema IN ({', '.join(map(string, databases))}) "
        f"AND (table_type != 'VIEW' OR table_name = {string(UNFINISHED_VIEW)}) "
        "ORDER BY data_length DESC"
    )
    for database, name, kind, *_ in listed:
        if name == UNFINISHED_VIEW:
            raise ChunkedError(f"The database {database} is incomplete: its restore has not finished.")
        if kind != "BASE TABLE":
            raise ChunkedError(f"The table {name} has the type {kind}, which only mariadb-dump can dump.")
    return [
        _ListedTable(database, name, transactions == "YES", int(rows or 0))
        for database, name, _, transactions, rows in listed
    ]
