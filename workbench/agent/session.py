"""A connection to a server of either family. Values stay the text that the server sent."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, NotRequired, TypedDict

from workbench.agent.protocol import ExpectedError


class Login(TypedDict):
    """Where and as whom to connect."""

    family: str
    socket: str
    user: str
    password: str
    is_replica: NotRequired[bool]
    session: list[str]
    """Statements that every new connection runs first."""


class QueryResult(NamedTuple):
    """What a statement returned or changed."""

    rows: Sequence[Sequence[bytes | None]] | None
    """None if the statement has no result set."""
    changed_rows: int = 0
    names: Sequence[str] = ()
    """The column names. Only MySQL sessions fill them in."""


class ServerError(ExpectedError):
    """The server refused a connection or a statement, or the connection was lost."""


class ServerUnavailable(ServerError):
    """No server is listening yet, as opposed to one that refuses the login."""


class Deadlock(ServerError):
    """A deadlock or a serialisation conflict.

    The server has undone the transaction, and it can be retried.
    """


MYSQL_CONFLICTS = (1213, 1020)  # ER_LOCK_DEADLOCK and ER_CHECKREAD
POSTGRES_CONFLICTS = (b"40P01", b"40001")  # deadlock_detected and serialization_failure


class Session(ABC):
    """An open connection in autocommit mode."""

    @abstractmethod
    def execute(self, sql: bytes) -> QueryResult: ...

    @abstractmethod
    def fileno(self) -> int:
        """Return the file descriptor of the connection's socket."""

    @abstractmethod
    def close(self) -> None: ...

    def fetch(self, sql: str) -> list[list[str | None]]:
        """Run SQL and return its rows as text, with None for NULL."""
        rows = self.execute(sql.encode()).rows or ()
        return [[None if cell is None else cell.decode(errors="replace") for cell in row] for row in rows]

    def text(self, sql: str) -> list[list[str]]:
        """Run SQL and return its rows as text, with an empty string for NULL."""
        return [[cell or "" for cell in row] for row in self.fetch(sql)]


def open_session(login: Login) -> Session:
    # Only the family's own driver is imported, because every step starts new worker processes.
    session: Session
    if login["family"] == "postgres":
        from workbench.agent import postgres_session

        session = postgres_session.connect(login)
    else:
        from workbench.agent import mysql_session

        session = mysql_session.connect(login)
    for statement in login["session"]:
        session.fetch(statement)
    return session
