"""Read a database's definitions, and split and order them so that they restore fastest."""

import math
import re
from graphlib import TopologicalSorter

from workbench.agent.sql import identifier, string
from workbench.chunked.connection import Connection

_NAME = r"`(?:[^`]|``)*`"
_KEY = re.compile(rf"(?:(PRIMARY|UNIQUE|FULLTEXT|SPATIAL) )?KEY (?:{_NAME} )?\(({_NAME})?")
_FOREIGN_KEY = re.compile(rf"CONSTRAINT {_NAME} FOREIGN KEY ")
_AUTO_INCREMENT = re.compile(rf"({_NAME}) [^']*\bAUTO_INCREMENT\b")
# Where SHOW CREATE puts the SQL mode, the statement and the connection's collation.
_SHOW_CREATE_COLUMNS = {"VIEW": (None, 1, 3), "EVENT": (1, 3, 5)}


def count_partitions(created: str) -> int:
    """Return about how many partitions a CREATE TABLE statement makes, and 1 if it makes none."""
    options = created.partition("\n)")[2]
    listed = len(re.findall(r"\bPARTITION (?!BY )", options)) or 1
    return math.prod(map(int, re.findall(r"PARTITIONS (\d+)", options)), start=listed)


def split_definition(name: str, created: str, defers_keys: bool = True) -> tuple[str, list[str], list[str]]:
    """Split a CREATE TABLE statement into what is needed before the load and what can wait.

    The results are the statement without the keys that can wait, the statements that add those keys, and the
    statements that add the foreign keys. Without `defers_keys`, only the foreign keys wait.
    """
    body, _, options = created.partition(" (\n  ")[2].partition("\n)")
    lines = body.split(",\n  ")
    auto_increment = {column[1] for line in lines if (column := _AUTO_INCREMENT.match(line))}
    has_primary = any(line.startswith("PRIMARY KEY") for line in lines)
    kept, keys, fulltext_keys, foreign_keys = (list[str]() for _ in range(4))
    for line in lines:
        key = _KEY.match(line)
        if _FOREIGN_KEY.match(line):
            foreign_keys.append(line)
        # Without a primary key a unique key orders the rows, and an AUTO_INCREMENT column needs some key.
        elif (
            not key
            or not defers_keys
            or key[1] == "PRIMARY"
            or (key[1] == "UNIQUE" and not has_primary)
            or key[2] in auto_increment
        ):
            kept.append(line)
            if key:
                auto_increment.discard(key[2])
        else:
            (fulltext_keys if key[1] == "FULLTEXT" else keys).append(line)

    def alter_statements(*groups: list[str]) -> list[str]:
        return [f"ALTER TABLE {name} ADD {', ADD '.join(group)}" for group in groups if group]

    create = f"CREATE TABLE {name} (\n  " + ",\n  ".join(kept) + f"\n){options}"
    # InnoDB builds the ordinary keys in one pass, but only one FULLTEXT key at a time.
    return create, alter_statements(keys, *([key] for key in fulltext_keys)), alter_statements(foreign_keys)


def program_statements(connection: Connection, databases: list[str]) -> list[str]:
    """Return the statements that create the databases' routines, views, triggers and events."""
    within = f"IN ({', '.join(map(string, databases))})"

    def list_objects(object_type: str, kind: str, order: str = "3") -> list[list[str]]:
        return connection.text(
            f"SELECT {kind}, {object_type}_schema, {object_type}_name FROM information_schema.{object_type}s "
            f"WHERE {object_type}_schema {within} ORDER BY {order}"
        )

    found = [
        *list_objects("routine", "routine_type", "1, 3"),
        *(["VIEW", *view] for view in _views_in_dependency_order(connection, within)),
        *list_objects("trigger", "'TRIGGER'", "action_order"),
        *list_objects("event", "'EVENT'"),
    ]
    return [
        sql for kind, database, name in found for sql in _create_statements(connection, kind, database, name)
    ]


def _views_in_dependency_order(connection: Connection, within: str) -> list[tuple[str, str]]:
    """Return each view's database and name, after those of the views that it reads."""
    definitions = {
        (database, name): sql
        for database, name, sql in connection.text(
            "SELECT table_schema, table_name, view_definition FROM information_schema.views "
            f"WHERE table_schema {within}"
        )
    }
    needs = {
        view: [other for other in definitions if other != view and identifier(*other) in sql]
        for view, sql in definitions.items()
    }
    return list(TopologicalSorter(needs).static_order())


def _create_statements(connection: Connection, kind: str, database: str, name: str) -> list[str]:
    """Return the statements that recreate one object with its SQL mode, collation and time zone."""
    shown = connection.text(f"SHOW CREATE {kind} {identifier(database, name)}")[0]
    mode, sql, collation = (
        "" if position is None else shown[position] for position in _SHOW_CREATE_COLUMNS.get(kind, (1, 2, 4))
    )
    zone = shown[2] if kind == "EVENT" else "+00:00"
    return [
        "SET sql_mode = ''",
        f"USE {identifier(database)}",
        f"SET collation_connection = {string(collation)}, "
        f"time_zone = {string(zone)}, sql_mode = {string(mode)}",
        sql,
    ]
