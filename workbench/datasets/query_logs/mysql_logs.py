"""Yields the entries of the slow log and the general log of MySQL and MariaDB."""

import re
from collections.abc import Iterator
from typing import IO

from workbench.datasets.query_logs.entries import Entry, records

SLOW_RECORD = re.compile(rb"\n# Query_time: *(\d+(?:\.\d+)?)")
_SLOW_HEADER = re.compile(
    rb".*\n(?:#(?! administrator).*\n)*(?:use `?(.*?)`?; *\n)?(?:SET (?:\w+=\d+,)*timestamp=[\d.]+;\s*\n)?"
)
# MariaDB writes the time only when its second has changed.
GENERAL_RECORD = re.compile(rb"\n[-\dT:.Z+ ]*\t[\t ]*(\d+) ([A-Z][A-Za-z ]*)\t")
_DATABASE_AT_LOGIN = re.compile(rb" on (\S*)")
_RESTART = b", Version: "


def slow_log_entries(stream: IO[bytes]) -> Iterator[Entry]:
    """Yield each statement with its time. The log names the database only when that changes."""
    database = b""
    for seconds, record in records(stream, SLOW_RECORD):
        if header := _SLOW_HEADER.match(record):
            database = header[1] or database
            # What follows the statement's semicolon are the first comments of the next entry.
            yield record[header.end() : record.rfind(b";")], 1, float(seconds), database, b""


def general_log_entries(stream: IO[bytes]) -> Iterator[Entry]:
    """Yield each statement that a connection sent. This log has no times."""
    databases: dict[bytes, bytes] = {}
    for connection, command, argument in records(stream, GENERAL_RECORD):
        if command in (b"Query", b"Execute"):
            if argument.endswith(b"Argument") and _RESTART in argument:  # the log's header follows it
                argument = argument[: max(argument.rfind(b"\n", 0, argument.rfind(_RESTART)), 0)]
            if argument[:4].lower() == b"use ":
                databases[connection] = argument[4:].strip(b" `;\n")
            yield argument, 1, None, databases.get(connection, b""), b""
        elif command == b"Init DB":
            databases[connection] = argument.strip()
        elif command == b"Connect" and (login := _DATABASE_AT_LOGIN.search(argument)):
            databases[connection] = login[1]
        elif command == b"Quit":
            databases.pop(connection, None)
