"""Record on the server which chunks a restore has loaded, so that an interrupted one can resume."""

from dataclasses import dataclass, field

import pymysql
from pymysql.constants import ER

from workbench.agent.sql import identifier, string
from workbench.chunked import schema
from workbench.chunked.connection import Connection
from workbench.chunked.manifest import ChunkedError, DumpManifest, ManifestTable

JOURNAL_TABLE = "chunked_restore_journal"


@dataclass
class TableState:
    """How much of a table the server has."""

    exists: bool = False
    loaded: set[str] = field(default_factory=set)
    """The names of the chunks."""
    key_statements: int = 0
    has_foreign_keys: bool = False


class Journal:
    """A table in the dump's first database. A chunk's name is added in the transaction that loads it."""

    def __init__(self, manifest: DumpManifest, manifest_checksum: int) -> None:
        self._table = identifier(min(manifest.databases), JOURNAL_TABLE)
        self._dump_entry = f"dump {manifest_checksum}"
        self._entries: set[str] = set()

    def create(self, connection: Connection) -> None:
        connection.run(
            f"CREATE TABLE {self._table} (entry varbinary(255) PRIMARY KEY) ENGINE=InnoDB",
            self.record_sql(self._dump_entry),
        )

    def drop(self, connection: Connection) -> None:
        connection.run(f"DROP TABLE {self._table}")

    def record_sql(self, entry: str) -> str:
        return f"REPLACE INTO {self._table} VALUES ({string(entry)})"

    def read(self, connection: Connection) -> None:
        """Read what an earlier restore recorded. Raise ChunkedError unless it restored the same dump."""
        if _lock(connection, self._table):
            self._entries = {entry for [entry] in connection.text(f"SELECT entry FROM {self._table}")}
            connection.run("UNLOCK TABLES")
        if self._dump_entry not in self._entries:
            raise ChunkedError(
                "The server holds no unfinished restore of this dump, so there is nothing to resume. "
                "No data was changed."
            )

    def state_of(self, connection: Connection, table: ManifestTable) -> TableState:
        """Return what the server has of a table. A table whose rows cannot be accounted for is dropped.

        That happens to a table without transactions, which keeps the rows of an interrupted load.
        """
        name = table.quoted_name
        if not _lock(connection, name):
            return TableState()
        rows = int(connection.text(f"SELECT COUNT(*) FROM {name}")[0][0])
        definition = connection.text(f"SHOW CREATE TABLE {name}")[0][1]
        connection.run("UNLOCK TABLES")
        loaded = set(table.chunks) if rows == table.rows else self._entries & table.chunks.keys()
        if rows != sum(table.chunks[chunk][0] for chunk in loaded):
            forgetting = (f"DELETE FROM {self._table} WHERE entry = {string(chunk)}" for chunk in loaded)
            connection.run(*forgetting, f"DROP TABLE {name}")
            return TableState()
        _, keys, foreign_keys = schema.split_definition(name, definition)
        return TableState(True, loaded, len(keys), bool(foreign_keys))


def _lock(connection: Connection, table: str) -> bool:
    """Lock a table, which waits for what a killed restore left running. Return False if it is missing."""
    try:
        connection.run(f"LOCK TABLES {table} WRITE")
    except pymysql.MySQLError as error:
        if error.args[0] not in (ER.NO_SUCH_TABLE, ER.BAD_DB_ERROR):
            raise
        return False
    return True
