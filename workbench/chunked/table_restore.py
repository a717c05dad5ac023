"""Restore one table: create it, load its chunks in parallel, and build the keys that could wait."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, zip_longest

from workbench.chunked import schema
from workbench.chunked.chunk_files import ChunkFiles
from workbench.chunked.connection import Connection
from workbench.chunked.journal import Journal, TableState
from workbench.chunked.manifest import ChunkedError, ManifestTable
from workbench.chunked.progress import ROWS, TABLES, Progress

_SORT_BYTES_PER_ROW, _LEAST_SORT_BYTES, _MOST_SORT_BYTES = 40, 1 << 20, 64 << 20


@dataclass
class RestoreContext:
    """What the restores of all tables share."""

    files: ChunkFiles
    journal: Journal
    progress: Progress
    threads: int
    has_sort_buffer: bool
    """Whether a session chooses the memory with which the server builds keys, as on MySQL."""


@dataclass
class TableRestore:
    """The work on one table. The first job to run creates it, and the last one to end builds its keys."""

    table: ManifestTable
    state: TableState
    context: RestoreContext
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _jobs_left = 0

    def jobs(self) -> Iterator[Callable[[Connection], None]]:
        """Return a job for each chunk that is still to be loaded, or else one job without a chunk."""
        table, context = self.table, self.context
        names = sorted(table.chunks.keys() - self.state.loaded)
        context.progress.advance(ROWS, sum(table.chunks[name][0] for name in self.state.loaded))
        self._jobs_left = len(names) or 1
        return (partial(self._run, name) for name in _interleave(names, context.threads) or [""])

    def _run(self, name: str, connection: Connection) -> None:
        with self._lock:
            if not self.state.exists:
                connection.run(self.table.create)
                self.state.exists = True
        if name:
            self._load(name, connection)
        with self._lock:
            self._jobs_left -= 1
            if self._jobs_left:
                return
        self._build_keys(connection)
        self.context.progress.advance(TABLES, 1)

    def _load(self, name: str, connection: Connection) -> None:
        table, context = self.table, self.context
        expected_rows, is_part = table.chunks[name][0], len(table.chunks) > 1
        # The file and the row count are checked here, because LOAD DATA LOCAL only warns of a short line or a
        # duplicate key.
        context.files.check(table, name)
        if is_part:
            connection.run("BEGIN")
        with context.files.plain(name) as path:
            rows = connection.run(table.load_statement(path))
        if rows != expected_rows:
            raise ChunkedError(
                f"The chunk {name} of the table {table.name} gave {rows:,} rows, not {expected_rows:,}."
            )
        if is_part:
            connection.run(context.journal.record_sql(name), "COMMIT")
        context.progress.advance(ROWS, rows)

    def _build_keys(self, connection: Connection) -> None:
        table = self.table
        if not (statements := table.keys[self.state.key_statements :]):
            return
        if self.context.has_sort_buffer:
            # The server clears the whole buffer for each partition, which takes long if it is too large.
            sort_bytes = _SORT_BYTES_PER_ROW * table.rows // schema.count_partitions(table.create)
            sort_bytes = min(max(sort_bytes, _LEAST_SORT_BYTES), _MOST_SORT_BYTES)
            connection.run(
                f"SET innodb_ddl_buffer_size = {sort_bytes}, innodb_ddl_threads = {self.context.threads}"
            )
        connection.run(*statements)


def _interleave(names: list[str], threads: int) -> list[str]:
    """Order the chunks so that each connection works through a key range of its own.

    Few pages are then split where two chunks meet.
    """
    ranges = (names[len(names) * n // threads : len(names) * (n + 1) // threads] for n in range(threads))
    return [name for name in chain(*zip_longest(*ranges)) if name]
