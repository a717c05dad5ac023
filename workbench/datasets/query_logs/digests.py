"""Yields the entries of pg_stat_statements and of performance_schema's digests, exported or live."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import IO, Any

from workbench.agent.session import ServerError
from workbench.agent.sql import string
from workbench.datasets.database_url import SampleSpec
from workbench.datasets.query_logs.entries import Entry
from workbench.model.errors import BadInput

REQUIRED_COLUMNS = {"postgres": ("query", "calls"), "mysql": ("digest_text", "count_star")}
_SECONDS_PER_UNIT = {"total_exec_time": 1e-3, "total_time": 1e-3, "sum_timer_wait": 1e-12}
_BATCH_ESCAPES = {"n": "\n", "t": "\t", "0": "\0"}
_MYSQL_DIGESTS = "FROM performance_schema.events_statements_summary_by_digest WHERE schema_name = {}"
_POSTGRES_DIGESTS = (
    "FROM pg_stat_statements WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())"
)


def exported_entries(stream: IO[bytes]) -> Iterator[Entry]:
    """Yield the rows of an export with a header line, or of one in JSON."""
    text = stream.read().decode("utf-8-sig", errors="replace")
    lines = io.StringIO(text, newline="")
    first = next((line for line in lines if line.strip()), "")
    if first.lstrip().startswith("["):
        return _entries(json.loads(first + lines.read()))
    if first.lstrip().startswith("{"):
        return _entries(json.loads(line) for line in chain([first], lines) if line.strip())
    csv.field_size_limit(64 << 20)
    delimiter = max("\t,;", key=first.count)
    if delimiter != "\t" or re.search(r'(?m)(?:^|\t)"', text):  # no statement begins with a quote
        return _entries(csv.DictReader(chain([first], lines), delimiter=delimiter))
    # The mysql client and COPY separate values by tabs, and escape with backslashes instead of quoting.
    rows = csv.DictReader(chain([first], lines), delimiter="\t", quoting=csv.QUOTE_NONE)
    return _entries({name: _unescape(str(value or "")) for name, value in row.items()} for row in rows)


def live_entries(source: SampleSpec) -> Iterator[Entry]:
    """Yield the digests of a live database, which is only read."""
    from workbench.datasets.sampler.live_databases import LIVE_DATABASES  # only a helper needs the drivers

    session = LIVE_DATABASES[source.family](source).session
    if source.family == "postgres":
        session.fetch("RESET search_path")  # the extension's view may be in any schema
        names, origin = ["query", "calls", "total_exec_time"], _POSTGRES_DIGESTS
    else:
        names = ["digest_text", "count_star", "sum_timer_wait", "schema_name"]
        origin = _MYSQL_DIGESTS.format(string(source.database))
        with suppress(ServerError):  # MariaDB keeps no sample
            session.text(f"SELECT query_sample_text {origin} LIMIT 1")
            names.append("query_sample_text")
    return _entries(
        dict(zip(names, row, strict=True)) for row in session.text(f"SELECT {', '.join(names)} {origin}")
    )


def _entries(rows: Iterable[Mapping[Any, Any]]) -> Iterator[Entry]:
    for number, row in enumerate(rows, 1):
        fields = {
            "_".join(str(name).lower().split()): str(value).strip()
            for name, value in row.items()
            if value not in (None, "NULL", "")
        }
        sql = fields.get("query") or fields.get("digest_text")
        if not sql:  # performance_schema has a row for the statements that did not fit
            continue
        if not (sample := fields.get("query_sample_text", "...")).endswith("..."):
            sql = sample
        try:
            count = round(float(fields.get("calls") or fields["count_star"]))
            times = [float(fields[name]) * unit for name, unit in _SECONDS_PER_UNIT.items() if name in fields]
            if min(count, *times, 0) < 0 or not sum(times) < float("inf"):
                raise ValueError
        except (KeyError, ValueError, OverflowError):
            raise BadInput(f"its row {number:,} has a count or a time that is not a plain number.") from None
        yield sql.encode(), count, times[0] if times else None, fields.get("schema_name", "").encode(), b""


def _unescape(value: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _BATCH_ESCAPES.get(escape[1], escape[1]), value)
