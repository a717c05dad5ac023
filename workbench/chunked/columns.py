"""Turn a table's rows into lines that LOAD DATA reads back exactly. The server joins the values."""

import re
from collections import defaultdict
from typing import NamedTuple

from workbench.agent.sql import identifier, is_binary, string
from workbench.chunked.connection import Connection

# These bytes never occur in UTF-8. The server writes them as placeholders, and we then escape many rows at
# once, which is much faster than escaping in the server.
_NULL, _TAB, _NEWLINE = b"\xfd", b"\xfe", b"\xff"
_ESCAPES = (
    (b"\\", rb"\\"),
    (b"\t", rb"\t"),
    (b"\n", rb"\n"),
    (_NULL, rb"\N"),
    (_TAB, b"\t"),
    (_NEWLINE, b"\n"),
)
_NUMBER = re.compile(r"\w*int|decimal")
_PLAIN = re.compile(r"\w*int|decimal|double|year|date|time|datetime|timestamp")
# Types that compare with a literal as their index orders them. An ENUM does not, nor does a FLOAT.
_ORDERED = re.compile(r"\w*int|decimal|date|datetime|timestamp|(var)?(char|binary)")


class DumpColumn(NamedTuple):
    """A stored column, and how its values become text and are read back."""

    name: str
    """The name in backticks."""
    kind: str
    nullable: bool
    is_auto_increment: bool
    collation: str = ""

    @property
    def is_plain(self) -> bool:
        """Whether the server's own text of a value is its field, which spares the server a conversion."""
        return bool(_PLAIN.fullmatch(self.kind)) or self.collation.startswith("utf8")

    @property
    def as_text(self) -> str:
        """The SQL expression that gives the column's value as a field of a line."""
        name = self.name
        if self.kind == "float":
            text = f"{name} + 0e0"  # as a double, because the server prints only six digits of a FLOAT
        elif self.kind == "bit":
            text = f"{name} + 0"
        elif is_binary(self.kind):
            text = f"HEX({name})"
        elif self.is_plain:
            text = name
        else:
            text = f"CAST(CONVERT({name} USING utf8mb4) AS BINARY)"
        if self.nullable:
            return f"IF({name} IS NULL, _binary X'{_NULL.hex()}', CAST({text} AS BINARY))"
        return text

    @property
    def is_integer(self) -> bool:
        return self.kind.endswith("int") and self.kind != "point"

    @property
    def decoding(self) -> str | None:
        """The SQL template that turns a field back into the value, or None if the field is the value."""
        if self.kind == "bit":
            return "CAST({} AS UNSIGNED)"
        if is_binary(self.kind):
            return "UNHEX({})"
        return None if self.is_plain or self.kind == "float" else "CONVERT({} USING utf8mb4)"

    def literal(self, value: bytes) -> str:
        """Return one of the column's values as an SQL literal."""
        if _NUMBER.fullmatch(self.kind):
            return value.decode()
        return f"X'{value.hex()}'" if is_binary(self.kind) else f"_utf8mb4 X'{value.hex()}'"


def columns_by_table(connection: Connection, databases: list[str]) -> dict[str, list[DumpColumn]]:
    """Return the stored columns of each table in these databases, by the table's quoted name."""
    columns = defaultdict[str, list[DumpColumn]](list)
    for database, table, *facts in connection.text(
        "SELECT table_schema, table_name, column_name, data_type, collation_name, is_nullable, extra "
        f"FROM information_schema.columns WHERE table_schema IN ({', '.join(map(string, databases))}) "
        "ORDER BY ordinal_position"
    ):
        columns[identifier(database, table)] += _if_stored(*facts)
    return columns


def stored_columns(connection: Connection, table: str) -> list[DumpColumn]:
    shown = connection.text(f"SHOW FULL COLUMNS FROM {table}")
    return [column for row in shown for column in _if_stored(row[0], row[1], row[2], row[3], row[6])]


def _if_stored(name: str, kind: str, collation: str, nullable: str, extra: str) -> list[DumpColumn]:
    if re.search(r"(VIRTUAL|STORED) GENERATED", extra):
        return []
    kind = re.split(r"\W", kind)[0]
    return [DumpColumn(identifier(name), kind, nullable == "YES", "auto_increment" in extra, collation)]


def range_key(connection: Connection, table: str, columns: list[DumpColumn]) -> list[DumpColumn]:
    """Return the leading columns of the clustered key by which the table can be cut into ranges, if any."""
    parts = connection.text(f"SHOW INDEX FROM {table}")
    first = [part for part in parts if part[2] == parts[0][2]]
    if any(non_unique == "1" or nullable for _, non_unique, *_, nullable in (part[:10] for part in first)):
        return []
    by_name, key = {column.name: column for column in columns}, []
    for _, _, _, _, name, direction, _, prefix, *_ in first:
        column = by_name.get(identifier(name))
        if not column or prefix or direction != "A" or not _ORDERED.fullmatch(column.kind):
            break
        key.append(column)
    return key


def line_expression(columns: list[DumpColumn]) -> str:
    """Return the SQL expression that gives a row as a line. `escape_lines` replaces its placeholders."""
    # Not CONCAT_WS: a value that outgrows max_allowed_packet becomes NULL, which CONCAT_WS would skip.
    fields = f", _binary X'{_TAB.hex()}', ".join(column.as_text for column in columns)
    # The first argument makes the result binary, whatever the columns' collations are.
    return f"CONCAT(CAST('' AS BINARY), {fields}, _binary X'{_NEWLINE.hex()}')"


def escape_lines(lines: bytes) -> bytes:
    """Escape lines for LOAD DATA, and replace the placeholders for NULL, tab and newline."""
    for old, new in _ESCAPES:
        lines = lines.replace(old, new)
    return lines


def into_clause(table: str, columns: list[DumpColumn]) -> str:
    """Return the end of a table's LOAD DATA statement, from INTO TABLE on."""
    has_set_clause = any(column.decoding for column in columns)
    fields, assignments = [], []
    for number, column in enumerate(columns):
        # With a SET clause, MariaDB renumbers a key of 0 unless that is set there too.
        decoding = column.decoding or ("{}" if has_set_clause and column.is_auto_increment else None)
        fields.append(f"@field{number}" if decoding else column.name)
        if decoding:
            assignments.append(f"{column.name} = {decoding.format(fields[-1])}")
    set_clause = f" SET {', '.join(assignments)}" if assignments else ""
    # The server reads bytes faster than UTF-8. The SET clause converts those that need it.
    return f"INTO TABLE {table} CHARACTER SET binary ({', '.join(fields)}){set_clause}"
