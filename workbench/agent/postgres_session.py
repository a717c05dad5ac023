"""Sessions with PostgreSQL, through psycopg's libpq layer, which converts no values."""

from collections.abc import Iterable

import psycopg
from psycopg import pq
from psycopg.conninfo import make_conninfo

from workbench.agent.session import (
    POSTGRES_CONFLICTS,
    Deadlock,
    Login,
    QueryResult,
    ServerError,
    ServerUnavailable,
    Session,
)


class PostgresError(ServerError):
    """PostgreSQL refused a statement."""

    def __init__(self, result: pq.abc.PGresult) -> None:
        super().__init__(_error_message(result))
        self.sqlstate = (result.error_field(pq.DiagnosticField.SQLSTATE) or b"").decode()


def sqlstate_of(error: ServerError) -> str:
    """Return the error's SQLSTATE, which is empty if it has none."""
    return error.sqlstate if isinstance(error, PostgresError) else ""


def connect(login: Login) -> "PostgresSession":
    folder, _, port = login["socket"].rpartition("/.s.PGSQL.")
    return PostgresSession(
        host=folder,
        port=port,
        dbname="postgres",
        user=login["user"],
        password=login["password"],
        # Unless it is a replica, a server that is still replaying its log does not count.
        target_session_attrs="any" if login.get("is_replica") else "primary",
        options="-c client_min_messages=error",
    )


class PostgresSession(Session):
    """A session through libpq. The arguments are a connection string and libpq's keywords."""

    def __init__(self, url: str = "", **address: str | None) -> None:
        conninfo = make_conninfo(url, **address, client_encoding="UTF8")
        try:
            # libpq's own connect call holds the GIL, so a server that hangs would freeze the agent.
            self._driver_connection = psycopg.connect(conninfo, autocommit=True)
        except psycopg.OperationalError as error:
            raise (ServerError if "password" in str(error) else ServerUnavailable)(str(error)) from None
        self._connection = self._driver_connection.pgconn
        self._connection.nonblocking = 0

    def execute(self, sql: bytes) -> QueryResult:
        result = self._connection.exec_(sql)
        if result.status == pq.ExecStatus.TUPLES_OK:
            columns = range(result.nfields)
            return QueryResult(
                [[result.get_value(row, column) for column in columns] for row in range(result.ntuples)]
            )
        if result.status == pq.ExecStatus.COMMAND_OK:
            return QueryResult(None, result.command_tuples or 0)
        if result.error_field(pq.DiagnosticField.SQLSTATE) in POSTGRES_CONFLICTS:
            self._connection.exec_(b"ROLLBACK")
            raise Deadlock(_error_message(result))
        raise PostgresError(result)

    def copy_in(self, sql: bytes, lines: Iterable[bytes]) -> None:
        """Run a COPY ... FROM STDIN statement with these lines as its data."""
        result = self._connection.exec_(sql)
        if result.status == pq.ExecStatus.COPY_IN:
            for line in lines:
                self._connection.put_copy_data(line)
            self._connection.put_copy_end()
            result, *_ = iter(self._connection.get_result, None)
        if result.status != pq.ExecStatus.COMMAND_OK:
            raise PostgresError(result)

    @property
    def is_in_transaction(self) -> bool:
        return self._connection.transaction_status != pq.TransactionStatus.IDLE

    @property
    def is_broken(self) -> bool:
        return self._connection.status != pq.ConnStatus.OK

    def fileno(self) -> int:
        return self._connection.socket

    def close(self) -> None:
        self._driver_connection.close()


def _error_message(result: pq.abc.PGresult) -> str:
    """Return the server's message, followed by its SQLSTATE and its details."""
    message, code = result.get_error_message(), result.error_field(pq.DiagnosticField.SQLSTATE)
    primary = (result.error_field(pq.DiagnosticField.MESSAGE_PRIMARY) or b"").decode(errors="replace")
    return message.replace(primary, f"{primary} (error {code.decode()})", 1) if code and primary else message
