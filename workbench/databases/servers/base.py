"""The base class of database servers: how one is obtained, started and read back, and what it can do."""

import secrets
import signal
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePosixPath
from typing import ClassVar, Literal, Self

from workbench.databases.servers.capabilities import (
    ClientPrograms,
    EncryptionCapabilities,
    InnoDBCapabilities,
    PageCompressionCapabilities,
    PluginEngineCapabilities,
)
from workbench.model.records import Setting
from workbench.model.variant import Value
from workbench.runtimes.base import Software

ADMIN = "root"
CLIENT = "workbench"
"""The account that runs all SQL from a dump or an experiment. It has rights only in the dataset."""

CONDA_CODECS = ("lz4-c", "xz", "zstd")
COMMON_TOOLS = ("bash", "tar", "gzip", "lz4", "xz", "zstd")
"""The programs that backups find beside each of our own servers."""

Query = Callable[[str], list[list[str]]]
"""A function that runs SQL as the administrator and returns the rows as text."""


def new_passwords() -> dict[str, str]:
    return {user: secrets.token_hex(16) for user in (ADMIN, CLIENT)}


@dataclass(frozen=True)
class ServerLayout:
    """The paths of one server's files, as that server sees them, and its passwords."""

    data: PurePosixPath
    """The data directory."""
    temporary: PurePosixPath
    private: PurePosixPath
    """A folder in memory for the socket, the passwords and any encryption key."""
    pid_file: PurePosixPath
    passwords: dict[str, str]
    """The password of each account."""
    as_root: bool
    """Whether the server's process runs as the user root."""


_DATA_FOLDER = PurePosixPath("DATADIR")
UNKNOWN_LAYOUT = ServerLayout(
    _DATA_FOLDER, _DATA_FOLDER, PurePosixPath("/etc/mysql"), _DATA_FOLDER, passwords={}, as_root=False
)
"""The layout for describing a server that the workbench does not start, such as production's."""


@dataclass(frozen=True)
class Setup:
    """The configuration that a variant asks of a server. In `a | b`, the values of `b` win."""

    settings: dict[str, Value] = field(default_factory=dict)
    """Server variables that must take effect. Each is read back after the start."""
    defaults: dict[str, Value] = field(default_factory=dict)
    """The workbench's own defaults. A server that lacks one of these variables ignores it."""
    options: tuple[str, ...] = ()
    """Start-up options that are not variables."""
    environment: dict[str, str] = field(default_factory=dict)
    files: dict[PurePosixPath, str] = field(default_factory=dict)
    """The path and text of each file to write once the data directory exists."""
    export_folder: PurePosixPath | None = None
    """The only folder into which a statement may write files."""
    port: int | None = None
    """A port of 127.0.0.1 on which the server listens for the trial's other server."""
    option_file: PurePosixPath | None = None
    """The one my.cnf that a server of the MySQL family reads. It must be among `files`."""

    def __or__(self, later: "Setup") -> "Setup":
        settings = self.settings | later.settings
        defaults = self.defaults | later.defaults
        return Setup(
            settings,
            {name: value for name, value in defaults.items() if name not in settings},
            self.options + later.options,
            self.environment | later.environment,
            self.files | later.files,
            later.export_folder or self.export_folder,
            later.port or self.port,
            later.option_file or self.option_file,
        )


@dataclass(frozen=True)
class LaunchPlan:
    """The files and commands that initialise and start one server."""

    files: dict[PurePosixPath, str]
    """The path and text of each file to write before either command runs."""
    initialise_command: list[str]
    """The command that makes a new data directory."""
    command: list[str]
    """The command that runs the server in the foreground."""
    socket: PurePosixPath
    tool_variables: dict[str, str]
    """The environment variables with which a tool logs in as the administrator."""
    first_statements: tuple[str, ...] = ()
    """The statements to run once, after the first start on a new data directory."""


@dataclass(frozen=True)
class Server(ABC):
    """One version of a database product. `Instance` is a running copy of it.

    A server declares its capabilities, and storages and strategies go by those and never by its class. The
    programs and plugins that one build has installed are in `capabilities`, which `has` looks up. What
    follows from the product and its version is declared by the class attributes and properties below.

    A fork of a known product subclasses that product, sets `product` and `product_key`, and overrides the
    declarations in which it differs.
    """

    version: str
    software: Software
    """How the server's programs are obtained."""
    capabilities: frozenset[str] | None
    """The installed optional programs and plugins, by name or path. None for an image not yet inspected."""

    product: ClassVar[str]
    """The product's name for people, such as "PostgreSQL"."""
    product_key: ClassVar[str]
    """The product's name in the axis `server`, such as "postgres" in "postgres-18"."""
    family: ClassVar[str]
    """The family, "mysql" or "postgres". It selects the SQL dialect and the options that apply."""
    client_session: ClassVar[tuple[str, ...]]
    """The statements that begin each connection of the client's account."""
    admin_session: ClassVar[tuple[str, ...]] = ()
    """The statements that begin each connection of the administrator."""
    stop_signal: ClassVar[int] = signal.SIGTERM
    """The signal that shuts the server down cleanly."""
    uniform_defaults: ClassVar[dict[str, Value]] = {}
    """Defaults that even out what differs between builds. A resumed run keeps its earlier values of them."""
    init_only_settings: ClassVar[tuple[str, ...]] = ()
    """The variables that are fixed when the data directory is made."""

    # The capabilities that follow from the product. A server lacks each one unless its class declares it.
    can_fix_clock: ClassVar[bool] = False
    """Whether a session can be told which time `NOW()` returns. See `clock_statements`."""
    has_compressed_columns: ClassVar[bool] = False
    """Whether a column can have the attribute COMPRESSED."""
    has_binary_json: ClassVar[bool] = False
    """Whether JSON is a type of its own that refuses binary strings, and not another name for LONGTEXT."""
    can_clone: ClassVar[bool] = False
    """Whether the product has the statement CLONE LOCAL. The plugin must be installed as well."""
    supports_mariabackup: ClassVar[bool] = False
    """Whether mariabackup can read the server's data files and redo log."""
    locks_empty_table_on_insert: ClassVar[bool] = False
    """Whether the first insert into an empty table locks it, so that two loaders can deadlock there."""

    # Every server of the MySQL family declares these groups. Only that family's options read them.
    innodb: ClassVar[InnoDBCapabilities]
    encryption: ClassVar[EncryptionCapabilities]
    page_compression: ClassVar[PageCompressionCapabilities]
    plugin_engines: ClassVar[PluginEngineCapabilities]
    client_programs: ClassVar[ClientPrograms]

    @property
    def has_data_dictionary(self) -> bool:
        """Whether it has MySQL 8's data dictionary, with other system tables and no charset `filename`."""
        return False

    @property
    def column_compression(self) -> Literal["attribute", "column_format"] | None:
        """How a column is compressed: by MariaDB's COMPRESSED, or by Percona's COLUMN_FORMAT COMPRESSED."""
        return "attribute" if self.has_compressed_columns else None

    @property
    def can_load_key(self) -> bool:
        """Whether the plugin or file is installed with which `encryption_setup` gives the server a key."""
        return self.has(self.encryption.key_provider)

    @property
    def encrypted_count_query(self) -> str:
        """The query that counts this version's encrypted tablespaces."""
        return self.encryption.count_query

    @property
    def has_show_master_status(self) -> bool:
        """Whether it has SHOW MASTER STATUS and its generation's other statements, which old tools send."""
        return False

    @property
    def help_command(self) -> list[str] | None:
        """The command whose output names the groups of a my.cnf that the server reads, if it reads any."""
        return None

    @property
    def name(self) -> str:
        """The value of the axis `server`. It has no version for an image that has not been inspected."""
        return self.product_key if self.capabilities is None else f"{self.product_key}-{self.version}"

    @property
    def title(self) -> str:
        """The server's name for people, which can begin a sentence."""
        return f"{self.product} {self.version}" if self.software.recipe else f"The image {self.software.name}"

    def in_image(self, image: str) -> Self:
        """Return this product as found in a user's image, whose programs and plugins are not known yet."""
        software = Software(image, recipe=None, refuses_root=self.software.refuses_root)
        return replace(self, software=software, capabilities=None)

    def is_at_least(self, version: str) -> bool:
        """Return whether the server has this version or a later one. 10.11 is later than 10.5."""
        actual, required = ([int(part) for part in text.split(".")] for text in (self.version, version))
        return actual >= required

    def has(self, name: str) -> bool:
        """Return whether this program or plugin is installed.

        An image that has not been inspected is assumed to have everything.
        """
        return self.capabilities is None or self.path_of(name) is not None

    def path_of(self, *names: str) -> str | None:
        """Return the path of the first of these programs or plugins that is installed, or None."""
        paths = {PurePosixPath(path).name: path for path in sorted(self.capabilities or ())}
        return next((paths[name] for name in names if name in paths), None)

    def program(self, *names: str) -> str:
        """Return the command for a program that has one of these names.

        Images name their programs differently, and our own servers have the first name on their PATH.
        """
        return self.path_of(*names) or names[0]

    def clock_statements(self, time: datetime | None) -> tuple[str, ...]:
        """Return the statements that fix a session's clock at this UTC time, or for None let it run again."""
        return ()

    def encryption_setup(self, layout: ServerLayout) -> Setup:
        """Return the setup that gives the server a new key in its private folder, and encrypts its log."""
        raise NotImplementedError(f"{self.product} declares no encryption at rest.")

    def replay_seconds(self, log: Iterable[str]) -> float | None:
        """Return how long the server's last recovery replayed its log, if its own messages say that."""
        return None

    def before_listening(self) -> tuple[str, ...]:
        """Return the statements that remove the accounts which anyone could use over TCP."""
        return ()

    def why_not_set(self, name: str, value: Value) -> str | None:
        """Return why a setting has no effect although the server accepts and shows it, or None."""
        return None

    def for_production(self, setup: Setup) -> Setup:
        """Return the setup without those of our defaults that only serve the measurement."""
        ours = self.defaults(1, buffered=False)
        defaults = {
            name: value
            for name, value in setup.defaults.items()
            if name != "max_connections" and ours.get(name) != value
        }
        return replace(setup, defaults=defaults)

    @abstractmethod
    def defaults(self, connections: int, buffered: bool) -> dict[str, Value]:
        """Return the default settings that make variants comparable.

        `connections` is the number of connections that the server must accept. `buffered` is true on a
        filesystem that direct I/O would not suit.
        """

    @abstractmethod
    def launch(self, layout: ServerLayout, setup: Setup) -> LaunchPlan:
        """Return the files and commands that initialise and start the server with this setup.

        The server must listen only on a socket in `layout.private` and on `setup.port`, write its
        process id to `layout.pid_file`, and end up with the accounts ADMIN and CLIENT.
        """

    @abstractmethod
    def configuration(self, setup: Setup) -> str:
        """Return the setup as the text of a configuration file, without what only serves the measurement."""

    @abstractmethod
    def variables(self, query: Query) -> dict[str, str]:
        """Return every server variable by its name. `version` must be among them."""

    @abstractmethod
    def running_threads(self, query: Query) -> int:
        """Return the number of the clients' statements that are running or waiting in the server."""

    @abstractmethod
    def prove(self, settings: dict[str, Value], variables: dict[str, str]) -> dict[str, Setting]:
        """Return each requested setting with the value that the server made of it.

        A rounded value is recorded as such. Any other difference raises Failure.
        """
