"""Record the position of the binary log at a dump's snapshot."""

import json
from pathlib import Path
from typing import NamedTuple

import pymysql
from pymysql.constants import ER

from workbench.chunked.connection import Connection
from workbench.chunked.manifest import print_message

FILE = "binary-log.json"


class BinaryLogPosition(NamedTuple):
    """A position in the binary log, as a file and offset and as GTIDs."""

    file: str
    position: int
    gtids: str
    """MySQL's gtid_executed, or MariaDB's gtid_binlog_pos. Empty without GTIDs."""

    def save(self, folder: Path) -> None:
        (folder / FILE).write_bytes(json.dumps(self._asdict(), indent=1).encode())


def read_position(connection: Connection) -> BinaryLogPosition | None:
    """Return the current position, or None if there is no binary log or no right to read its position.

    The connection must hold the global read lock.
    """
    if connection.text("SELECT @@log_bin") == [["0"]]:
        return None
    try:
        [[file, position, _, _, *gtids]] = _log_status(connection)
    except pymysql.MySQLError as error:
        if error.args[0] != ER.SPECIFIC_ACCESS_DENIED_ERROR:
            raise
        print_message(f"The position of the binary log is not recorded. {error.args[1]}.")
        return None
    [executed] = gtids or connection.text("SELECT @@gtid_binlog_pos")[0]
    return BinaryLogPosition(file, int(position), executed.replace("\n", ""))


def _log_status(connection: Connection) -> list[list[str]]:
    try:
        return connection.text("SHOW MASTER STATUS")
    except pymysql.ProgrammingError:  # MySQL 8.4 knows only the new name
        return connection.text("SHOW BINARY LOG STATUS")
