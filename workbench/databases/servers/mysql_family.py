"""What MySQL, MariaDB and their forks have in common."""

import re
from abc import abstractmethod
from datetime import UTC, datetime

from workbench.agent.sql import string
from workbench.databases.servers import read_back
from workbench.databases.servers.base import ADMIN, CLIENT, LaunchPlan, Query, Server, ServerLayout, Setup
from workbench.databases.servers.settings import format_setting, is_equivalent, parse_number
from workbench.model.records import Setting
from workbench.model.variant import Value

_DEFAULT_CONNECTIONS = 150


class MySQLFamilyServer(Server):
    """The base class of servers that take MySQL's options and speak its protocol.

    A subclass implements the three abstract members below, and declares each group of capabilities that
    `Server` lists for this family.
    """

    family = "mysql"
    client_session = ("SET time_zone = '+00:00'",)
    can_fix_clock = True
    init_only_settings = ("innodb_page_size", "lower_case_table_names", "innodb_data_file_path")

    @property
    def has_show_master_status(self) -> bool:
        return True

    @property
    def help_command(self) -> list[str]:
        return [self.server_program, "--no-defaults", "--help", "--verbose"]

    def clock_statements(self, time: datetime | None) -> tuple[str, ...]:
        return (f"SET timestamp = {time.replace(tzinfo=UTC).timestamp() if time else 'DEFAULT'}",)

    def defaults(self, connections: int, buffered: bool) -> dict[str, Value]:
        return {
            "log_bin": False,
            "character_set_server": "utf8mb4",  # for a dump that names none; builds differ in their default
            "innodb_flush_log_at_trx_commit": 1,
            "innodb_strict_mode": True,  # otherwise a table option that cannot be met is only a warning
            # A server that reloads its cache is never cold.
            "innodb_buffer_pool_dump_at_shutdown": False,
            "innodb_buffer_pool_load_at_startup": False,
            "max_allowed_packet": "1G",
            **({"max_connections": connections} if connections > _DEFAULT_CONNECTIONS else {}),
            **({"innodb_flush_method": "fsync", "innodb_use_native_aio": False} if buffered else {}),
        }

    def launch(self, layout: ServerLayout, setup: Setup) -> LaunchPlan:
        accounts = layout.private / "accounts.sql"
        socket = layout.private / "socket"
        login = layout.private / "login.cnf"
        export_options = [f"--secure-file-priv={setup.export_folder}"] if setup.export_folder else []
        folders = [f"--datadir={layout.data}", f"--tmpdir={layout.temporary}"]
        as_root = ["--user=root"] if layout.as_root else []
        init_only = {name: setup.settings[name] for name in self.init_only_settings if name in setup.settings}
        io_settings = {
            name: value for name, value in setup.defaults.items() if name.endswith(("_method", "_aio"))
        }
        unreplicated = "sql_log_bin = 0, wsrep_on = 0" if "wsrep_on" in setup.settings else "sql_log_bin = 0"
        return LaunchPlan(
            files={
                accounts: f"SET {unreplicated};\n"
                f"ALTER USER {ADMIN}@localhost IDENTIFIED BY {string(layout.passwords[ADMIN])};\n"
                f"CREATE USER IF NOT EXISTS {CLIENT}@localhost "
                f"IDENTIFIED BY {string(layout.passwords[CLIENT])};\n",
                login: f"[client]\nuser={ADMIN}\npassword={layout.passwords[ADMIN]}\nsocket={socket}\n",
            },
            initialise_command=self.initialise_command(
                [*folders, *as_options(init_only | io_settings)], as_root
            ),
            command=[
                self.server_program,
                f"--defaults-file={setup.option_file}" if setup.option_file else "--no-defaults",
                *setup.options,
                "--server-id=1",  # MySQL 5.7 writes no binary log without one; a setting can override it
                *as_options(setup.defaults, "--loose-"),
                *as_options(setup.settings),
                # These come last so that no setting, however spelled, overrides them.
                *folders,
                *as_root,
                "--local-infile=OFF",
                *self.confinement_options(layout),
                *(_listening(setup.port) if setup.port else ["--skip-networking"]),
                f"--socket={socket}",
                f"--pid-file={layout.pid_file}",
                f"--init-file={accounts}",
                *export_options,
            ],
            socket=socket,
            tool_variables={"LOGIN": str(login)},
        )

    def configuration(self, setup: Setup) -> str:
        setup = self.for_production(setup)
        options = (*setup.options, *as_options(setup.defaults, "--loose-"), *as_options(setup.settings))
        # An unquoted value would end at a hash sign or a semicolon.
        lines = (re.sub(r"=(.*[#;].*)", r'="\1"', option.removeprefix("--")) for option in options)
        return "\n".join(["[mysqld]", *lines])

    def variables(self, query: Query) -> dict[str, str]:
        return {row[0]: row[1] for row in query("SHOW GLOBAL VARIABLES")}

    def running_threads(self, query: Query) -> int:
        busy = f"user = '{CLIENT}' AND command != 'Sleep'"  # Threads_running counts the server's own too
        return int(query(f"SELECT COUNT(*) FROM information_schema.processlist WHERE {busy}")[0][0])

    def prove(self, settings: dict[str, Value], variables: dict[str, str]) -> dict[str, Setting]:
        if "log_bin" in settings:  # any file name switches the binary log on
            settings = settings | {"log_bin": not is_equivalent(format_setting(settings["log_bin"]), "off")}
        return read_back.prove_settings(settings, variables, read_back.check_mysql_setting)

    @property
    @abstractmethod
    def server_program(self) -> str:
        """The command that runs the server."""

    @abstractmethod
    def initialise_command(self, options: list[str], as_root: list[str]) -> list[str]:
        """Return the command that makes a data directory whose root account has no password yet.

        The command must pass `options` on. `as_root` holds the option that lets the server run as root, if it
        needs one.
        """

    @abstractmethod
    def confinement_options(self, layout: ServerLayout) -> list[str]:
        """Return the options that keep this server off the network and out of other folders."""


def _listening(port: int) -> list[str]:
    # Without TLS, MySQL 8 takes a password over TCP only with its RSA key.
    return [
        "--bind-address=127.0.0.1",
        f"--port={port}",
        "--loose-caching-sha2-password-auto-generate-rsa-keys=ON",
    ]


def as_options(settings: dict[str, Value], prefix: str = "--") -> list[str]:
    """Return the settings as command-line options with this prefix."""
    options = []
    for name, value in settings.items():
        text = format_setting(value)
        if name == "log_bin":  # its argument is a file name, so "OFF" would switch it on
            options.append("--skip-log-bin" if is_equivalent(text, "off") else "--log-bin=binlog")
        else:
            is_size = text[-1:].isalpha() and parse_number(text) is not None
            options.append(f"{prefix}{name.replace('_', '-')}={parse_number(text) if is_size else text}")
    return options


def global_status(query: Query, *prefixes: str) -> dict[str, int]:
    """Return the numeric status variables whose names begin with one of these prefixes, in any case."""
    wanted = tuple(prefix.lower() for prefix in prefixes)
    return {
        name: int(value)
        for name, value in query("SHOW GLOBAL STATUS")
        if name.lower().startswith(wanted) and value.isdecimal()
    }
