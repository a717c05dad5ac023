"""PostgreSQL and its capabilities."""

import re
import signal
from collections.abc import Iterable
from typing import ClassVar, Self

from workbench.agent.signals import LINUX_SIGQUIT
from workbench.agent.sql import string
from workbench.databases.servers import read_back
from workbench.databases.servers.base import (
    ADMIN,
    CLIENT,
    COMMON_TOOLS,
    CONDA_CODECS,
    LaunchPlan,
    Query,
    Server,
    ServerLayout,
    Setup,
)
from workbench.databases.servers.settings import format_setting, is_equivalent, parse_number
from workbench.model.records import Setting
from workbench.model.units import MIB
from workbench.model.variant import Value
from workbench.runtimes.base import Software

_PORT = 5432  # it appears only in the socket's name
_DEFAULT_CONNECTIONS = 100
_TOOLS = ("psql", "pg_dump", "pg_restore", "pg_basebackup", "pg_combinebackup")
_JIT = "llvmjit.so"
_REDO_DONE, _REDO_RESOLUTION_SECONDS = re.compile(r"redo done at .* elapsed: ([\d.]+) s"), 0.01
_SIZE = re.compile(r"(\d+)\s*(?:([kmgt])i?b?)", re.IGNORECASE)


class PostgresServer(Server):
    """A version of PostgreSQL."""

    product = "PostgreSQL"
    product_key = "postgres"
    family = "postgres"
    client_session = ("SET TIME ZONE 'UTC'",)
    admin_session = ("SET search_path = pg_catalog",)  # so that a dump cannot shadow a built-in function
    stop_signal = signal.SIGINT  # at SIGTERM it would wait for its clients to leave
    # Left alone, 18 has checksums and 17 has none, and only Debian's build compiles queries.
    uniform_defaults: ClassVar[dict[str, Value]] = {"data_checksums": True, "jit": False}
    init_only_settings = ("data_checksums", "wal_segment_size")

    @classmethod
    def from_conda(cls, version: str) -> Self:
        """Return this version as conda-forge packages it."""
        return cls._from_recipe(version, "conda", (f"postgresql {version}.*", *CONDA_CODECS))

    @classmethod
    def from_debian(cls, version: str) -> Self:
        """Return this version as Debian packages it, from resources/images/postgres-VERSION/Dockerfile."""
        return cls._from_recipe(version, f"{cls.product_key}-{version}", (), "pgbackrest", _JIT)

    @classmethod
    def _from_recipe(cls, version: str, recipe: str, packages: tuple[str, ...], *tools: str) -> Self:
        name = f"{cls.product_key}-{version}"
        return cls(
            version,
            Software(name, recipe, packages, refuses_root=True, quit_signal=LINUX_SIGQUIT),
            frozenset({*_TOOLS, *COMMON_TOOLS, *tools}),
        )

    def defaults(self, connections: int, buffered: bool) -> dict[str, Value]:
        connection_limit = {"max_connections": connections} if connections > _DEFAULT_CONNECTIONS else {}
        return {"synchronous_commit": True, **self.uniform_defaults, **connection_limit}

    def replay_seconds(self, log: Iterable[str]) -> float | None:
        found = [float(match[1]) for line in log if (match := _REDO_DONE.search(line))]
        return max(found[-1], _REDO_RESOLUTION_SECONDS) if found else None

    def why_not_set(self, name: str, value: Value) -> str | None:
        if name == "jit" and not is_equivalent(format_setting(value), "off") and not self.has(_JIT):
            return f"{self.title} is built without JIT compilation."
        return None

    def launch(self, layout: ServerLayout, setup: Setup) -> LaunchPlan:
        password_file, login = layout.private / "password", layout.private / "pgpass"
        port = setup.port or _PORT
        confinement: dict[str, Value] = {
            "listen_addresses": "127.0.0.1" if setup.port else "",
            "port": port,
            "unix_socket_directories": str(layout.private),
            "external_pid_file": str(layout.pid_file),
        }
        settings = setup.defaults | setup.settings | confinement
        return LaunchPlan(
            files={
                password_file: layout.passwords[ADMIN],
                login: "".join(f"*:*:*:{user}:{password}\n" for user, password in layout.passwords.items()),
            },
            initialise_command=[
                self.program("initdb"),
                f"--pgdata={layout.data}",
                "--encoding=UTF8",
                "--no-locale",
                "--no-sync",
                f"--username={ADMIN}",
                f"--pwfile={password_file}",
                "--auth=scram-sha-256",
                *self._initdb_options(settings),
            ],
            command=[
                *(self.program("postgres"), "-D", str(layout.data)),
                *(
                    f"--{name}={_format_value(value)}"
                    for name, value in self._without_init_only(settings).items()
                ),
            ],
            socket=layout.private / f".s.PGSQL.{port}",
            tool_variables={
                "PGHOST": str(layout.private),
                "PGPORT": str(port),
                "PGUSER": ADMIN,
                "OWNER": CLIENT,
                "PGPASSFILE": str(login),
                "PGDATABASE": "postgres",
            },
            first_statements=(
                f"CREATE ROLE {CLIENT} LOGIN PASSWORD '{layout.passwords[CLIENT]}'",
                f"GRANT CREATE ON DATABASE postgres TO {CLIENT}; GRANT CREATE ON SCHEMA public TO {CLIENT}",
            ),
        )

    def configuration(self, setup: Setup) -> str:
        settings = self.for_production(setup).defaults | setup.settings
        lines = [
            f"{name} = {string(_format_value(value))}"
            for name, value in self._without_init_only(settings).items()
        ]
        if initial := [
            f"{name} = {_format_value(settings[name])}"
            for name in self.init_only_settings
            if name in settings
        ]:
            command = " ".join(["initdb", *self._initdb_options(settings)])
            lines.append(f"# This file cannot set {' or '.join(initial)}. Create the cluster with: {command}")
        return "\n".join(lines)

    def variables(self, query: Query) -> dict[str, str]:
        variables = {row[0].lower(): row[1] for row in query("SHOW ALL")}
        return variables | {"version": variables["server_version"]}

    def running_threads(self, query: Query) -> int:
        busy = f"usename = '{CLIENT}' AND state = 'active'"
        return int(query(f"SELECT COUNT(*) FROM pg_stat_activity WHERE {busy}")[0][0])

    def prove(self, settings: dict[str, Value], variables: dict[str, str]) -> dict[str, Setting]:
        return read_back.prove_settings(settings, variables, read_back.check_postgres_setting)

    def _initdb_options(self, settings: dict[str, Value]) -> list[str]:
        options = []
        if "data_checksums" in settings:
            if not is_equivalent(format_setting(settings["data_checksums"]), "off"):
                options.append("--data-checksums")
            elif self.is_at_least("18"):  # earlier versions default to none, and lack this option
                options.append("--no-data-checksums")
        if "wal_segment_size" in settings:
            options.append(
                f"--wal-segsize={(parse_number(format_setting(settings['wal_segment_size'])) or 0) / MIB:g}"
            )
        return options

    def _without_init_only(self, settings: dict[str, Value]) -> dict[str, Value]:
        return {name: value for name, value in settings.items() if name not in self.init_only_settings}


def _format_value(value: Value) -> str:
    """Return a value as PostgreSQL reads it, which has its own spelling of sizes, such as 64kB."""
    size = _SIZE.fullmatch(text := format_setting(value))
    return f"{size[1]}{size[2].upper().replace('K', 'k')}B" if size else text
