"""Counts a log's entries by the shape of their statements, in bounded memory.

sqlglot decides which statements share a shape. It is too slow for millions of entries, so those that are
plainly alike are counted together first, and it reads one statement of each such group.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from workbench.datasets.query_logs.entries import Entry
from workbench.datasets.query_logs.shapes import Statement, statements_of

_MOST_GROUPS, _MOST_KEPT_BYTES = 20_000, 40 << 20
_MOST_TOKENIZED_GROUPS, _MOST_TOKENIZED_BYTES = 5000, 2 << 20
_MOST_STATEMENT_BYTES = 256 << 10
_VALUES = {
    "mysql": re.compile(
        rb"""['"/\d](?:(?<=')[^'\\]*+(?:\\.[^'\\]*+)*+'|(?<=")[^"\\]*+(?:\\.[^"\\]*+)*+"|(?<=/)\*.*?\*/|(?<!\w\d)(?<=\d)[\w.]*+)""",
        re.DOTALL,
    ),
    "postgres": re.compile(rb"['/\d](?:(?<=')[^']*+'|(?<=/)\*.*?\*/|(?<!\w\d)(?<=\d)[\w.]*+)", re.DOTALL),
}
"""Strings, comments and numbers. Each pattern begins with one set of characters, which is quick to find."""

RARE, TOO_LONG, UNREADABLE = "rare", "too long", "unreadable"


@dataclass
class Usage:
    """How often some statements ran, and for how long."""

    count: int = 0
    seconds: float = 0

    def add(self, count: int, seconds: float) -> None:
        self.count += count
        self.seconds += seconds


@dataclass
class Shape:
    """The statements that differ only in their values."""

    sample: str
    """One of the statements, with its values and without comments."""
    database: str
    usage: Usage


@dataclass
class _Group:
    sql: bytes
    parameters: bytes
    count: int = 0
    seconds: float = 0


class Grouping:
    """The shapes of a log, and the usage of what could not be given a shape, by the cause."""

    def __init__(self, family: str) -> None:
        self._family = family
        self._groups: dict[tuple[bytes, bytes], _Group] = {}
        self._kept_bytes = 0
        self.unshaped = {cause: Usage() for cause in (RARE, TOO_LONG, UNREADABLE)}

    def add(self, entries: Iterable[Entry]) -> None:
        groups, without_values = self._groups, _VALUES[self._family].sub
        for sql, count, seconds, database, parameters in entries:
            if len(sql) > _MOST_STATEMENT_BYTES:
                self.unshaped[TOO_LONG].add(count, seconds or 0)
                continue
            # Without their commas, lists of any length are alike.
            key = without_values(b"\0", sql).replace(b",\0", b"").replace(b", \0", b""), database
            if not (group := groups.get(key)):
                self._make_room(2 * len(sql) + len(parameters))
                group = groups[key] = _Group(sql, parameters)
            elif parameters and not group.parameters:
                group.parameters = parameters[:_MOST_STATEMENT_BYTES]
            group.count += count
            if seconds:
                group.seconds += seconds

    def shapes(self) -> list[Shape]:
        """Return the shapes, with the one that took the most time first."""
        found: dict[tuple[str, str], Shape] = {}
        for database, group, statements in self._tokenized():
            for statement in statements:
                shape = found.setdefault((statement.shape, database), Shape(statement.sql, database, Usage()))
                shape.usage.add(group.count, group.seconds / len(statements))
        return sorted(found.values(), key=lambda shape: (-shape.usage.seconds, -shape.usage.count))

    def _tokenized(self) -> Iterator[tuple[str, _Group, list[Statement]]]:
        size_bytes = 0
        for rank, key in enumerate(self._by_weight()):
            group = self._groups[key]
            if rank >= _MOST_TOKENIZED_GROUPS or size_bytes + len(group.sql) > _MOST_TOKENIZED_BYTES:
                self.unshaped[RARE].add(group.count, group.seconds)
                continue
            size_bytes += len(group.sql)
            sql, parameters, database = (
                text.decode(errors="replace") for text in (group.sql, group.parameters, key[1])
            )
            if (statements := statements_of(sql, parameters, self._family)) is None:
                self.unshaped[UNREADABLE].add(group.count, group.seconds)
            else:
                yield database, group, statements

    def _by_weight(self) -> list[tuple[bytes, bytes]]:
        """Return the groups' keys, with the largest share of the time or of the count first."""
        groups = self._groups
        count = sum(group.count for group in groups.values()) or 1
        seconds = sum(group.seconds for group in groups.values()) or 1
        return sorted(groups, key=lambda key: -max(groups[key].count / count, groups[key].seconds / seconds))

    def _make_room(self, size_bytes: int) -> None:
        """Count the lighter half of the groups as rare, if there is no room for one more."""
        self._kept_bytes += size_bytes
        if len(self._groups) >= _MOST_GROUPS or self._kept_bytes > _MOST_KEPT_BYTES:
            for key in self._by_weight()[len(self._groups) // 2 :]:
                group = self._groups.pop(key)
                self.unshaped[RARE].add(group.count, group.seconds)
            self._kept_bytes = sum(
                2 * len(group.sql) + len(group.parameters) for group in self._groups.values()
            )
