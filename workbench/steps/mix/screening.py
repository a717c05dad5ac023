"""Parses a logged statement, and lets through only reads and row changes of the dataset's own tables."""

import logging
from enum import StrEnum
from typing import Any, NamedTuple

import sqlglot
from sqlglot import exp

from workbench.model.dataset import Dataset, Table

_KINDS = {"SELECT", "WITH", "(", "INSERT", "REPLACE", "UPDATE", "DELETE"}
_TRANSACTION_WORDS = {"BEGIN", "START", "COMMIT", "ROLLBACK", "END", "SAVEPOINT", "RELEASE", "XA"}
_DDL_WORDS = {"CREATE", "ALTER", "DROP", "TRUNCATE", "RENAME", "COMMENT"}
_SYSTEM_SCHEMAS = {"information_schema", "performance_schema", "mysql", "sys", "pg_catalog"}
_ADMINISTRATIVE_FUNCTIONS = (
    *("pg_", "lo_", "dblink", "set_config", "setval", "query_to_", "sleep", "benchmark", "load_file", "sys_"),
    *("get_lock", "release_", "master_", "source_pos_wait", "wait_for_", "group_replication_", "keyring_"),
)
"""The beginnings of the names of functions that act on the server, and not on rows."""
_ROW_STATEMENTS = (exp.Query, exp.Insert, exp.Update, exp.Delete)

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)  # its warnings would quote the log's statements


class Omission(StrEnum):
    """Why a statement is not in the mix. Each value continues "statements that ..."."""

    TRANSACTION = "begin or end a transaction"
    DDL = "change the schema"
    ADMINISTRATION = "administer the server or a session, or call a procedure"
    OTHER_TABLE = "use a table that the dataset lacks, or holds no rows of"
    UNREADABLE = "could not be parsed"
    TOO_LONG = "are too long"
    RARE = "are too rare"


class LeftOut(Exception):
    """A statement cannot be a part of the mix."""

    def __init__(self, why: Omission, table: str = "") -> None:
        super().__init__(why)
        self.why, self.table = why, table


class Screened(NamedTuple):
    """A statement that only reads or changes rows."""

    tree: exp.Expr
    tables: list[tuple[exp.Table, Table]]
    """Each mention of one of the dataset's tables. Views and common table expressions are not among them."""
    is_replace: bool
    """Whether the tree's INSERT stands for MySQL's REPLACE, which sqlglot cannot parse."""


def screen(sql: str, database: str, family: str, dataset: Dataset) -> Screened:
    """Return the parsed statement, or raise LeftOut."""
    first = (
        "(" if sql.startswith("(") else "".join(sql.split(None, 1)[:1]).upper().partition("(")[0].rstrip("*")
    )
    if first not in _KINDS:
        is_transaction = first in _TRANSACTION_WORDS
        raise LeftOut(
            Omission.TRANSACTION
            if is_transaction
            else Omission.DDL
            if first in _DDL_WORDS
            else Omission.ADMINISTRATION
        )
    is_replace = first == "REPLACE"
    try:
        tree = sqlglot.parse_one(f"INSERT{sql[len(first) :]}" if is_replace else sql, read=family)
    except (sqlglot.errors.SqlglotError, RecursionError):
        raise LeftOut(Omission.UNREADABLE) from None
    if not isinstance(tree, _ROW_STATEMENTS) or tree.find(exp.Command):
        raise LeftOut(Omission.UNREADABLE)
    if any(map(_is_administrative, tree.walk())):
        raise LeftOut(Omission.ADMINISTRATION)
    own_names = {cte.alias_or_name.lower() for cte in tree.find_all(exp.CTE)}
    mentions = [
        node
        for node in tree.find_all(exp.Table)
        if node.name and (node.db or node.name.lower() not in own_names)
    ]
    aliases = {node.alias.lower() for node in mentions}
    mentions = [node for node in mentions if node.alias or node.db or node.name.lower() not in aliases]
    if not mentions:  # such as SELECT 1, with which a pool checks its connections
        raise LeftOut(Omission.ADMINISTRATION)
    found = [(node, _table_named(node, database, dataset)) for node in mentions]
    return Screened(tree, [(node, table) for node, table in found if table], is_replace)


def _is_administrative(node: Any) -> bool:
    if isinstance(node, exp.Table):
        return node.db.lower() in _SYSTEM_SCHEMAS or node.name.lower().startswith("pg_")
    if isinstance(node, exp.Func):
        name = node.name if isinstance(node, exp.Anonymous) else node.sql_name()
        return bool(name.lower().startswith(_ADMINISTRATIVE_FUNCTIONS))
    return isinstance(node, exp.Into | exp.Parameter | exp.SessionParameter)


def _table_named(node: exp.Table, database: str, dataset: Dataset) -> Table | None:
    """Return the table with this name, None for a view, or raise LeftOut.

    The log's database counts only if the dataset has it, because a dump may have another name.
    """
    name, wanted = node.name.lower(), (node.db or database).lower()
    if wanted not in map(str.lower, dataset.databases):
        wanted = ""
    tables = [
        one for one in dataset.tables if one.name.lower() == name and wanted in ("", one.database.lower())
    ]
    if tables := sorted((table for table in tables if table.rows), key=lambda table: table.name != node.name):
        return tables[0]
    if any(program.kind == "view" and program.name.lower() == name for program in dataset.manifest.programs):
        return None
    raise LeftOut(Omission.OTHER_TABLE, node.name)
