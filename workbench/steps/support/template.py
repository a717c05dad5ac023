"""Parses SQL with placeholders for values: `{column}`, `{table.column}`, `{column#2}` and `{column#new}`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from workbench.model.dataset import Column, Table
from workbench.model.errors import BadInput, suggest
from workbench.steps.support.sql_text import tokens_of

NEW = "new"


@dataclass(frozen=True)
class ValueSlot:
    """A placeholder for one column's value in a random row."""

    table: Table
    column: Column
    row: str
    """Empty for the statement's row, a number for a further one, or NEW for a value that no row has.

    NEW may have a number too, for a further new value.
    """

    @property
    def is_new(self) -> bool:
        return self.row.startswith(NEW)


def can_be_new(column: Column) -> bool:
    """Return whether `{column#new}` can make values for the column."""
    return column.is_integer or bool(
        re.fullmatch(r"(var)?(char|binary)|character|(ci)?text|bytea|uuid", column.kind)
    )


Template = list[str | ValueSlot]
"""Alternating text and slots. Text comes first and last."""


class _Placeholder(NamedTuple):
    start: int
    end: int
    name: str
    row: str


def parse(sql: str, table: Table, tables: Sequence[Table] = (), family: str = "mysql") -> Template:
    """Split the SQL into text and slots.

    Braces within quotes and comments are text, unless single quotes hold nothing but a placeholder.
    """
    known = _columns(table, tables)
    template, done = Template(), 0
    for place in _placeholders(sql, known, family):
        if place.name not in known:
            choices = [name for name in known if ("." in name) == ("." in place.name)]
            raise BadInput(f'sql: {table.name} has no column "{place.name}". {suggest(place.name, choices)}')
        slot = ValueSlot(*known[place.name], place.row)
        if slot.is_new and not can_be_new(slot.column):
            raise BadInput(
                f"sql: {sql[place.start : place.end]} needs a column of whole numbers, text, bytes or UUIDs."
            )
        template += [sql[done : place.start], slot]
        done = place.end
    return [*template, sql[done:]]


def with_number(sql: str, name: str, number: int, table: Table, family: str) -> str:
    """Return the SQL with the number for every `{name}`, unless the table has a column of that name."""
    known = _columns(table, ())
    if name in known or f"{{{name}}}" not in sql:
        return sql
    for place in reversed(list(_placeholders(sql, [*known, name], family))):
        if place.name == name:
            sql = f"{sql[: place.start]}{number}{sql[place.end :]}"
    return sql


def masked(sql: str, tables: Sequence[Table]) -> str:
    """Return SQL of the same length that a tokenizer can read. A placeholder's `#` would begin a comment."""
    names = {name for table in tables for name in _columns(table, ())}
    return _pattern(names).sub(_mask, sql)


def code_of(sql: str, family: str = "mysql") -> str:
    """Return the SQL without its strings, quoted names and comments."""
    tokens = tokens_of(masked(sql, ()), family)
    return " ".join(sql[one.start : one.end] for one in tokens if not (one.is_string or one.is_quoted_name))


def _columns(table: Table, tables: Sequence[Table]) -> dict[str, tuple[Table, Column]]:
    known = {f"{one.name}.{column.name}": (one, column) for one in (*tables, table) for column in one.columns}
    return known | {column.name: (table, column) for column in table.columns}


def _pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern for the placeholders of these names, and for what looks like a mistyped one."""
    listed = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"\{{(?:(?P<name>{listed})(?:#(?P<row>\d+|{NEW}\d*))?|(?P<other>[\w.#]+))\}}")


def _mask(found: re.Match[str]) -> str:
    return "{" + "_" * (len(found[0]) - 2) + "}"


def _placeholders(sql: str, names: Iterable[str], family: str) -> Iterator[_Placeholder]:
    pattern = _pattern(names)
    if not (candidates := list(pattern.finditer(sql))):
        return
    tokens = tokens_of(pattern.sub(_mask, sql), family)
    braces = {token.start for token in tokens if token.word == "{"}
    strings = {token.end: token for token in tokens if token.is_string and sql[token.end - 1] == "'"}
    for found in candidates:
        name, row, string = found["name"], found["row"] or "", strings.get(found.end() + 1)
        if found.start() in braces:
            yield _Placeholder(*found.span(), name or found["other"], row)
        elif name and string and string.text == _mask(found):
            yield _Placeholder(string.start, string.end, name, row)
