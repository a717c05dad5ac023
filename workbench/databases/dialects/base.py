"""The base class of SQL dialects."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from workbench.databases.dialects.contents import Contents
from workbench.databases.servers.instance import Instance
from workbench.model.dataset import Column, Dataset, Table


class Dialect(ABC):
    """The SQL with which one server family creates, reads and checks a dataset."""

    family: str
    title: str
    values = "VALUES"
    """The words between an INSERT's columns and its rows."""
    has_fixed_clock = True
    """Whether the family's sessions can be told which time `NOW()` returns."""
    begin_snapshot_sql: str
    """The SQL that begins a transaction with a consistent snapshot."""
    connection_id_sql: str
    """The query that returns the connection's own id."""
    kill_connection_sql: str
    """The statement that ends another connection, with {} for that connection's id."""

    def load_session_statements(self, dataset: Dataset) -> tuple[str, ...]:
        """Return the statements that a connection runs before it inserts the dataset's rows."""
        return ()

    @abstractmethod
    def identifier(self, *parts: str) -> str:
        """Return the parts of a name, quoted and joined with dots."""

    def name(self, table: Table) -> str:
        """Return the table's quoted name, with its database."""
        return self.identifier(table.database, table.name)

    @abstractmethod
    def use(self, table: Table) -> str:
        """Return the statement after which the table can be named without its database."""

    @abstractmethod
    def checksum(self, columns: tuple[Column, ...]) -> str:
        """Return an aggregate expression that has to read every one of these columns."""

    @abstractmethod
    def create_tables(self, instance: Instance, tables: Iterable[Table], options: str) -> list[str]:
        """Create these tables with the same table options. Return notes on what had to be adapted."""

    @abstractmethod
    def grant_client_access(self, instance: Instance, dataset: Dataset) -> None:
        """Grant the client's account its rights on a fresh server. A logical backup holds no accounts."""

    @abstractmethod
    def analyse(self, instance: Instance, dataset: Dataset) -> None:
        """Bring the tables' statistics up to date, as they are on a server that has run for a while."""

    @abstractmethod
    def contents(self, instance: Instance, dataset: Dataset) -> Contents:
        """Read what the server holds of the dataset, without trusting the dataset's own description."""

    def log_bytes(self, instance: Instance) -> int:
        """Return a count of bytes that grows with the server's binary log or WAL."""
        raise NotImplementedError(f"{self.title} declares no log to replay.")

    def drop_and_locate(self, instance: Instance, table: Table) -> str:
        """Drop a table on an idle server. Return that transaction as the target of a recovery names it."""
        raise NotImplementedError(f"{self.title} declares no log to replay.")

    def create_programs(self, instance: Instance, dataset: Dataset) -> list[str]:
        """Create the dataset's views, triggers and routines. Return a note for each that is refused.

        This follows the load, because the prepared rows already hold what the triggers did.
        """
        return []
