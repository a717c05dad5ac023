"""Reads and changes the lines of a table's definition, as SHOW CREATE TABLE prints them."""

from collections.abc import Callable
from itertools import dropwhile, pairwise
from typing import NamedTuple

from workbench.model.dataset import Dataset, Table

_TEXT_TYPES = ("CHAR", "VARCHAR", "TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT", "ENUM", "SET")


class DefinitionToken(NamedTuple):
    """One token of a MySQL definition, with its position in the text."""

    text: str
    start: int
    end: int
    is_name: bool
    """Whether the token stands in backticks."""
    keyword: str
    """The token in capitals. Empty for a quoted name or a string."""


def tokens_of(sql: str) -> list[DefinitionToken]:
    """Return the tokens, or none at all for text that cannot be read."""
    from sqlglot import TokenType, tokenize
    from sqlglot.errors import TokenError

    try:
        found = tokenize(sql, "mysql")
    except TokenError:
        return []
    return [
        DefinitionToken(
            token.text,
            token.start,
            token.end + 1,
            token.token_type is TokenType.IDENTIFIER,
            "" if sql[token.end] in "`'\"" else token.text.upper(),
        )
        for token in found
    ]


def lines_of(table: Table) -> list[str]:
    """Return the definition of each of the table's columns, keys and constraints."""
    return table.definitions.split(",\n")


def is_column(line: str) -> bool:
    return line.lstrip().startswith("`")


def replace_collations(sql: str, replacement: Callable[[str], str]) -> str:
    """Replace the name after each COLLATE. Strings and comments stay as they are."""
    for before, name in reversed(list(pairwise(tokens_of(sql)))):
        if before.keyword == "COLLATE" and name.keyword:
            sql = sql[: name.start] + replacement(name.text) + sql[name.end :]
    return sql


def collation_of(line: str, table: Table) -> str | None:
    """Return a text column's collation.

    Return None for any other line, and for a column that has its character set's default collation.
    """
    tokens = tokens_of(line) if is_column(line) else []
    if len(tokens) < 2 or tokens[1].keyword not in _TEXT_TYPES:
        return None
    attributes = tokens[_position_after_type(tokens) :]
    if not attributes or not attributes[0].keyword.startswith(("CHARACTER", "COLLATE")):
        return table.collation
    return next((name.text for before, name in pairwise(attributes) if before.keyword == "COLLATE"), None)


def with_collation(line: str, collation: str) -> str:
    """Return a text column's definition with this collation spelled out."""
    tokens = tokens_of(line)
    position = _position_after_type(tokens)
    if position < len(tokens) and tokens[position].keyword.startswith(("CHARACTER", "COLLATE")):
        return replace_collations(line, lambda _: collation)
    end = tokens[position - 1].end
    return f"{line[:end]} COLLATE {collation}{line[end:]}"


def defined_name(line: str) -> str:
    """Return the name of the column, key or constraint that a line defines."""
    return next((token.text for token in tokens_of(line) if token.is_name), "")


def is_foreign_key(line: str) -> bool:
    return line.lstrip().startswith("CONSTRAINT") and _has_keyword(line, "FOREIGN KEY")


def referenced_table(line: str, table: Table) -> tuple[str, str]:
    """Return the database and the table that one of this table's foreign keys refers to."""
    tokens = tokens_of(line)
    first, following, second, *_ = tokens[[token.keyword for token in tokens].index("REFERENCES") + 1 :]
    return (first.text, second.text) if following.keyword == "." else (table.database, first.text)


def foreign_keys_by_table(dataset: Dataset) -> dict[str, dict[str, str]]:
    """Return, by each table's title, the definitions of its foreign keys with the titles of their parents."""
    titles = {(table.database, table.name): dataset.title_of(table) for table in dataset.tables}
    return {
        dataset.title_of(table): {
            line: titles.get(referenced_table(line, table), "")
            for line in filter(is_foreign_key, lines_of(table))
        }
        for table in dataset.tables
    }


def has_cascading_action(foreign_key: str) -> bool:
    """Return whether a foreign key deletes or updates rows by itself, as with CASCADE or SET NULL."""
    return _has_keyword(foreign_key, "CASCADE") or _has_keyword(foreign_key, "NULL")


def indexed_text(table: Table) -> dict[str, str]:
    """Return the collation of each text column that is in a B-tree key, the primary key included."""
    indexed = set()
    for line in lines_of(table):
        if line.lstrip().startswith(("PRIMARY KEY", "UNIQUE KEY", "KEY")):
            parts = dropwhile(lambda token: token.keyword != "(", tokens_of(line))
            indexed |= {token.text for token in parts if token.is_name}
    return {
        name: collation
        for line in lines_of(table)
        if (collation := collation_of(line, table)) and (name := defined_name(line)) in indexed
    }


def _has_keyword(line: str, keyword: str) -> bool:
    return any(token.keyword == keyword for token in tokens_of(line))


def _position_after_type(tokens: list[DefinitionToken]) -> int:
    """Return the index of the first token after a column's name, type and brackets."""
    if len(tokens) < 3 or tokens[2].keyword != "(":
        return 2
    return next(position for position, token in enumerate(tokens) if token.keyword == ")") + 1
