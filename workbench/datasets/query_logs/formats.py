"""Recognises the format of a query log from its first lines."""

import re
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from workbench.datasets.query_logs import digests, mysql_logs, postgres_logs
from workbench.datasets.query_logs.entries import Entry
from workbench.model.errors import BadInput


class LogFormat(NamedTuple):
    """One kind of log, with the server family that writes it."""

    title: str
    family: str
    entries: Callable[[IO[bytes]], Iterator[Entry]]


_DIGEST_TITLES = {
    "postgres": "export of pg_stat_statements",
    "mysql": "export of performance_schema's digests",
}
_LOGS = {
    mysql_logs.SLOW_RECORD: LogFormat("slow log", "mysql", mysql_logs.slow_log_entries),
    mysql_logs.GENERAL_RECORD: LogFormat("general log", "mysql", mysql_logs.general_log_entries),
    re.compile(rb'\n\{.*"error_severity":'): LogFormat(
        "PostgreSQL log in JSON", "postgres", postgres_logs.json_entries
    ),
    re.compile(rb"\n\d{4}-\d\d-\d\d [^,\n]+,.*,LOG,00000,"): LogFormat(
        "PostgreSQL log in CSV", "postgres", postgres_logs.csv_entries
    ),
    postgres_logs.STDERR_RECORD: LogFormat("PostgreSQL log", "postgres", postgres_logs.stderr_entries),
}


def format_of(head: bytes) -> LogFormat:
    """Return the format of a log that begins with these bytes, or raise BadInput."""
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise BadInput("it is saved as UTF-16. Save it as UTF-8.")
    text = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    header = (text.partition(b"}" if text[:1] in b"[{" else b"\n")[0]).decode(errors="replace").lower()
    names = set(re.findall(r'"(\w+)"\s*:' if text[:1] in b"[{" else r"\w+", header))
    for family, required in digests.REQUIRED_COLUMNS.items():
        if names.issuperset(required) and not re.match(r"[\w ]*\|", header):  # psql's table is for people
            return LogFormat(_DIGEST_TITLES[family], family, digests.exported_entries)
    # A statement may quote a line of another format, so the earliest match decides.
    found = [
        (match.start(), log) for pattern, log in _LOGS.items() if (match := pattern.search(b"\n" + text))
    ]
    if found:
        return min(found, key=lambda pair: pair[0])[1]
    raise BadInput(
        "it holds no entry of a slow log, a general log or a PostgreSQL log. An export of digests must be "
        "CSV, tab-separated or JSON, with the columns query and calls, or DIGEST_TEXT and COUNT_STAR."
    )
