"""Oracle's MySQL."""

from pathlib import PurePosixPath
from typing import ClassVar

from workbench.runtimes.base import Software
from workbench.servers.base import Query, Server, status

_FILE_WRITES = """
    SELECT CASE
        WHEN event_name LIKE '%/innodb_log_file' THEN 'log'
        WHEN event_name LIKE '%/innodb_dblwr_file' THEN 'doublewrite'
        WHEN event_name LIKE '%/binlog' THEN 'binary_log'
        WHEN file_name LIKE '%/undo\\_0__' THEN 'undo'
        WHEN event_name LIKE '%/innodb_data_file' THEN 'data'
        ELSE 'other' END AS kind, SUM(sum_number_of_bytes_write)
    FROM performance_schema.file_summary_by_instance GROUP BY kind"""
_HISTORY = "SELECT count FROM information_schema.innodb_metrics WHERE name = 'trx_rseg_history_len'"
# A private socket needs no certificates, and making them takes a second.
_NO_CERTIFICATES = [
    "--auto-generate-certs=OFF",
    "--sha256-password-auto-generate-rsa-keys=OFF",
    "--caching-sha2-password-auto-generate-rsa-keys=OFF",
    "--tls-version=",
]


class MySQL(Server):
    product = "MySQL"
    program = "mysqld"
    # The log writer threads sync thousands of times within one transaction. Each sync makes the
    # filesystem write its journal, which no process counter shows.
    default_settings: ClassVar = {"innodb_log_writer_threads": False}
    # Left alone, an idle MySQL takes two minutes to drop the history that it has purged.
    flushing_settings: ClassVar = {**Server.flushing_settings, "innodb_purge_rseg_truncate_frequency": 1}

    def __init__(self, version: str) -> None:
        super().__init__(version)
        packages = (f"mysql-server {version}.*", f"mysql-client {version}.*")
        self.software = Software(self.name, "conda", packages)

    def initialise_command(self, options: list[str]) -> list[str]:
        unsynced = [
            "--innodb-flush-log-at-trx-commit=0",
            "--innodb-doublewrite=OFF",
            "--innodb-log-writer-threads=OFF",
        ]
        return [
            self.program,
            "--no-defaults",
            "--initialize-insecure",
            *unsynced,
            *_NO_CERTIFICATES,
            *options,
        ]

    def confinement(self, empty_folder: PurePosixPath) -> list[str]:
        return ["--mysqlx=OFF", "--secure-file-priv=NULL", *_NO_CERTIFICATES]

    def counters(self, query: Query) -> dict[str, int]:
        return status(query, "Innodb_") | {
            f"file_{kind}_written": int(total) for kind, total in query(_FILE_WRITES)
        }

    def written_by(self, moved: dict[str, int], page_bytes: int, grown_bytes: int) -> dict[str, int]:
        if "file_data_written" not in moved:  # the experiment switched performance_schema off
            return {"log": moved["Innodb_os_log_written"]}
        kinds = ("log", "data", "doublewrite", "undo", "binary_log")
        account = {kind: moved.get(f"file_{kind}_written", 0) for kind in kinds}
        # MySQL fills new extents with zeros, and counts that among its data writes.
        zeros = min(max(grown_bytes, 0), account["data"])
        return account | {"data": account["data"] - zeros, "file_growth": zeros}

    def has_purged(self, query: Query) -> bool:
        return query(_HISTORY) == [["0"]]
