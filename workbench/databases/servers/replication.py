"""The settings and SQL with which a server follows another, and tells how far it has come."""

from abc import ABC, abstractmethod

from workbench.databases.servers.base import Query, Server, Setup
from workbench.model.errors import Failure
from workbench.model.variant import Value

REPLICATOR = "replicator"
"""The account with which a replica logs in to its source, and on PostgreSQL its slot."""


class Replication(ABC):
    """One kind of replication. A position is a number that grows with each transaction."""

    def __init__(self, server: Server) -> None:
        self.server = server

    @abstractmethod
    def written_position(self, query: Query) -> int:
        """Return the position up to which the source has written its log."""

    @abstractmethod
    def applied_position(self, query: Query) -> int | None:
        """Return the source's position that the replica has reached, or None if it cannot tell yet.

        Raise Failure if the replica has stopped over an error.
        """


class LogReplication(Replication):
    """Asynchronous replication of a server's log."""

    usual_port: int

    @abstractmethod
    def source_setup(self) -> Setup: ...

    @abstractmethod
    def replica_setup(self, apply_threads: int | None) -> Setup:
        """Return a replica's settings. Without `apply_threads`, it has the server's default number."""

    @abstractmethod
    def apply_threads(self, variables: dict[str, str]) -> int:
        """Return the number of threads with which a replica that has these variables applies the log."""

    @abstractmethod
    def set_applying(self, query: Query, is_applying: bool) -> None:
        """Pause or resume the applying of the log. The replica goes on receiving it."""

    @abstractmethod
    def remove_account(self, query: Query) -> None:
        """Remove what the source has kept for its replica."""


class BinaryLogReplication(LogReplication):
    """The row-based replication of MySQL and MariaDB."""

    usual_port = 3306
    # Columns of SHOW REPLICA STATUS, whose order all versions share.
    _FILE, _SQL_ERROR, _OFFSET, _IO_ERROR = 9, 19, 21, 35

    @property
    def words(self) -> tuple[str, str]:
        """The keywords for a source and for a replica, which MySQL has renamed."""
        return ("MASTER", "SLAVE") if self.server.has_show_master_status else ("SOURCE", "REPLICA")

    @property
    def is_mariadb(self) -> bool:
        return self.server.client_programs.omit_gtids_option is None

    def source_setup(self) -> Setup:
        return Setup({"log_bin": True}, {"binlog_format": "ROW"})

    def replica_setup(self, apply_threads: int | None) -> Setup:
        replica = self.words[1].lower()
        # A logical dump brings its events along, and they must run on the source alone.
        settings: dict[str, Value] = {"server_id": 2, "read_only": True, "event_scheduler": False}
        # The log is on because a copy of files finds its position in the binary log that it holds.
        settings |= {"log_bin": True, "relay_log": "relay"}
        if apply_threads:
            # MariaDB's single thread is called 0. With 1, it would hand each event to a second thread.
            is_serial = self.is_mariadb and apply_threads == 1
            settings[f"{replica}_parallel_workers"] = 0 if is_serial else apply_threads
        defaults: dict[str, Value] = {"binlog_format": "ROW"}
        if not self.is_mariadb:
            defaults[f"{replica}_checkpoint_period"] = 50  # ms; only then does the applied position move on
        if not (self.is_mariadb or self.server.has_data_dictionary):
            defaults["slave_parallel_type"] = "LOGICAL_CLOCK"  # 5.7 would give each database one thread
        return Setup(settings, defaults)

    def apply_threads(self, variables: dict[str, str]) -> int:
        return max(int(variables[f"{self.words[1].lower()}_parallel_workers"]), 1)

    def written_position(self, query: Query) -> int:
        status = "SHOW MASTER STATUS" if self.server.has_show_master_status else "SHOW BINARY LOG STATUS"
        [[file, offset, *_]] = query(status)
        return _binary_log_position(file, offset)

    def applied_position(self, query: Query) -> int | None:
        [status] = query(f"SHOW {self.words[1]} STATUS")
        if error := status[self._SQL_ERROR] or status[self._IO_ERROR]:
            raise Failure(f"The replica has stopped: {error}")
        return _binary_log_position(status[self._FILE], status[self._OFFSET]) if status[self._FILE] else None

    def set_applying(self, query: Query, is_applying: bool) -> None:
        query(f"{'START' if is_applying else 'STOP'} {self.words[1]} SQL_THREAD")

    def remove_account(self, query: Query) -> None:
        query(f"SET sql_log_bin = 0; DROP USER '{REPLICATOR}'@'%'; SET sql_log_bin = 1")


class StreamingReplication(LogReplication):
    """PostgreSQL's physical replication."""

    usual_port = 5432

    def source_setup(self) -> Setup:
        return Setup()

    def replica_setup(self, apply_threads: int | None) -> Setup:
        return Setup()

    def apply_threads(self, variables: dict[str, str]) -> int:
        return 1

    def written_position(self, query: Query) -> int:
        return int(query("SELECT pg_current_wal_flush_lsn() - '0/0'")[0][0])

    def applied_position(self, query: Query) -> int | None:
        [[is_replica, position]] = query("SELECT pg_is_in_recovery(), pg_last_wal_replay_lsn() - '0/0'")
        if is_replica != "t":
            raise Failure("The replica has stopped following its source.")
        return int(position) if position else None

    def set_applying(self, query: Query, is_applying: bool) -> None:
        query(f"SELECT pg_wal_replay_{'resume' if is_applying else 'pause'}()")

    def remove_account(self, query: Query) -> None:
        query(f"SELECT pg_drop_replication_slot('{REPLICATOR}'); DROP ROLE {REPLICATOR}")


def log_replication(server: Server) -> LogReplication:
    return StreamingReplication(server) if server.family == "postgres" else BinaryLogReplication(server)


def _binary_log_position(file: str, offset: str) -> int:
    return (int(file.rpartition(".")[2]) << 32) + int(offset)
