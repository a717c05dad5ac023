"""MariaDB."""

from pathlib import PurePosixPath

from workbench.runtimes.base import Software
from workbench.servers.base import Query, Server, status


class MariaDB(Server):
    product = "MariaDB"
    program = "mariadbd"

    def __init__(self, version: str) -> None:
        super().__init__(version)
        self.software = Software(self.name, recipe=self.name)

    def initialise_command(self, options: list[str]) -> list[str]:
        # With --user the script would try to take over the system's own files.
        options = [option for option in options if not option.startswith("--user=")]
        manner = ["--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve"]
        return ["mariadb-install-db", "--no-defaults", *manner, *options]

    def confinement(self, empty_folder: PurePosixPath) -> list[str]:
        return [f"--secure-file-priv={empty_folder}"]

    def counters(self, query: Query) -> dict[str, int]:
        return status(query, "Innodb_", "Binlog_bytes_written")

    def written_by(self, moved: dict[str, int], page_bytes: int, grown_bytes: int) -> dict[str, int]:
        doublewrite = moved["Innodb_dblwr_pages_written"] * page_bytes
        return {
            "log": moved["Innodb_os_log_written"],
            "data": max(moved["Innodb_data_written"] - doublewrite, 0),  # undo pages are not counted apart
            "doublewrite": doublewrite,
            "binary_log": moved["Binlog_bytes_written"],
        }

    def has_purged(self, query: Query) -> bool:
        return query("SHOW GLOBAL STATUS LIKE 'Innodb_history_list_length'")[0][1] == "0"
