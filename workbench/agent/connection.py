"""Connections to a server of the MySQL family. Values stay the text that the server sent."""

from typing import TYPE_CHECKING, TypedDict

import pymysql
from pymysql.constants import CLIENT

if TYPE_CHECKING:
    Connection = pymysql.Connection[pymysql.cursors.Cursor]
else:
    Connection = pymysql.Connection


class Login(TypedDict):
    socket: str
    user: str
    password: str
    session: list[str]
    """Statements that every new connection runs first."""


def connect(login: Login) -> Connection:
    connection = pymysql.connect(
        unix_socket=login["socket"],
        user=login["user"],
        password=login["password"],
        charset="utf8mb4",
        use_unicode=False,
        conv={},
        autocommit=True,
        local_infile=False,  # otherwise a dump could name any of the user's files
        ssl_disabled=True,
        client_flag=CLIENT.MULTI_STATEMENTS,
        max_allowed_packet=1 << 30,
    )
    for statement in login["session"]:
        fetch(connection, statement)
    return connection


def fetch(connection: Connection, sql: str) -> list[list[str | None]]:
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return [[None if cell is None else cell.decode(errors="replace") for cell in row] for row in cursor]


def describe(error: Exception) -> str:
    if isinstance(error, pymysql.MySQLError) and len(error.args) == 2:
        return f"{error.args[1]} (error {error.args[0]})"
    return str(error)
