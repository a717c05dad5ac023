"""Yields the entries of a PostgreSQL log, in the formats stderr, csvlog and jsonlog."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO

from workbench.datasets.query_logs.entries import Entry, records

# A message's further lines begin with a tab, so any other line begins with log_line_prefix.
STDERR_RECORD = re.compile(
    rb"\n(?!\t)(.*?)\b(LOG|DETAIL|ERROR|FATAL|WARNING|STATEMENT|CONTEXT|HINT|NOTICE):  "
)
_PROCESS = re.compile(rb"\[(\d+)[]-]")
_MESSAGE = re.compile(
    rb"(?:[0-9A-Z]{5}: )?(?:duration: ([\d.]+) ms *)?"
    rb"(?:(statement|execute(?: fetch from)?|parse|bind)[^:]*: |$)"
)
_CSV_PROCESS, _CSV_SEVERITY, _CSV_MESSAGE, _CSV_DETAIL = 3, 11, 13, 14
_MOST_SESSIONS = 10_000

_Message = tuple[object, bytes, bytes]
"""The process that logged a message, the message, and its detail."""


def stderr_entries(stream: IO[bytes]) -> Iterator[Entry]:
    return _entries(_stderr_messages(stream))


def csv_entries(stream: IO[bytes]) -> Iterator[Entry]:
    csv.field_size_limit(64 << 20)
    # Latin-1 passes every byte through, whatever the server's encoding is.
    rows = csv.reader(io.TextIOWrapper(stream, encoding="latin-1", newline=""))
    return _entries(
        (row[_CSV_PROCESS], row[_CSV_MESSAGE].encode("latin-1"), row[_CSV_DETAIL].encode("latin-1"))
        for row in rows
        if len(row) > _CSV_DETAIL and row[_CSV_SEVERITY] == "LOG"
    )


def json_entries(stream: IO[bytes]) -> Iterator[Entry]:
    return _entries(_json_messages(stream))


def _json_messages(stream: IO[bytes]) -> Iterator[_Message]:
    for line in stream:
        with suppress(ValueError, KeyError, TypeError, AttributeError):  # the last line may be cut short
            if (fields := json.loads(line.decode("utf-8-sig", "replace")))["error_severity"] == "LOG":
                yield fields.get("pid"), fields["message"].encode(), fields.get("detail", "").encode()


def _stderr_messages(stream: IO[bytes]) -> Iterator[_Message]:
    """Yield each LOG message, once it is known whether a DETAIL follows it."""
    held: tuple[object, bytes] | None = None
    for prefix, severity, text in records(stream, STDERR_RECORD):
        if held:
            yield *held, text if severity == b"DETAIL" else b""
            held = None
        if severity == b"LOG":
            process = _PROCESS.search(prefix)
            held = process and process[1], text
    if held:
        yield *held, b""


def _entries(messages: Iterable[_Message]) -> Iterator[Entry]:
    """Yield the statements among the messages.

    With log_statement, a statement's duration comes in a later message of the same process. The times of
    parsing and binding count for their statement, but not as executions.
    """
    awaiting_time: dict[object, bytes] = {}
    for process, message, detail in messages:
        if not (found := _MESSAGE.match(message)):
            continue
        milliseconds, action = found.groups()
        seconds, sql = float(milliseconds) / 1000 if milliseconds else None, message[found.end() :]
        if action:
            if seconds is None:
                if len(awaiting_time) > _MOST_SESSIONS:
                    awaiting_time.clear()
                awaiting_time[process] = sql
            yield sql, int(action in (b"statement", b"execute")), seconds, b"", detail
        elif process in awaiting_time:
            yield awaiting_time.pop(process), 0, seconds, b"", b""
