"""The base class of storages, whose attributes and hooks are part of the Python interface."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from workbench.agent.dump_import.script import DEFAULT_DATABASE
from workbench.agent.files import Sizes
from workbench.databases.dialects import DIALECTS
from workbench.databases.servers.base import Server, ServerLayout, Setup
from workbench.databases.servers.instance import Instance
from workbench.model.dataset import Dataset, Table
from workbench.model.errors import ImpossibleTables, ImpossibleVariant
from workbench.model.records import TableSchema
from workbench.model.variant import Axis, Option, Variant, one_of
from workbench.options.storage.conversion import TableFormat
from workbench.options.storage.table_sizes import TableSize, TableSizes

LEAST_CACHE_BYTES = 5 << 20
T = TypeVar("T")
PageCounts = Counter[tuple[str, str]]
"""A number of pages for each database and table."""
CODEC = Axis(
    "codec",
    "Codec",
    "How the data is compressed.",
    one_of(("none", "zlib", "lz4", "zstd", "snappy", "lzo", "lzma", "bzip2", "quicklz", "pglz")),
)


class StorageContext:
    """What the per-table hooks of a storage share during one loop over a dataset's tables."""

    def __init__(
        self, instance: Instance, variant: Variant, dataset: Dataset, files: Sizes | None = None
    ) -> None:
        self.instance = instance
        self.variant = variant
        self.dataset = dataset
        self.files = files or {}
        """The allocated bytes and the length of each data file. Only the loop that sizes tables has them."""
        self._results: dict[Callable[[StorageContext], Any], Any] = {}

    def cached(self, read: Callable[["StorageContext"], T]) -> T:
        """Return `read(self)`, which is called only once in this loop.

        A dataset can have thousands of tables, so a hook should ask the server about all of them at once
        and look its own table up in the answer. Pass a function or a method: each new lambda is called again.
        """
        if read not in self._results:
            self._results[read] = read(self)
        return cast(T, self._results[read])


class Storage(Option, ABC):
    """A way to store tables: an engine, or one kind of compression within an engine.

    A subclass sets `name`, `title`, `help`, `family`, `cache_variable` and `durability_statements`, and lists
    its own axes in `axes`. For MySQL and MariaDB, subclass `MySQLEngine` or `InnoDB`, which implement most
    hooks. One object serves all trials, so it must keep no state.

    A trial calls `setup`, starts the server, and calls `create_tables` and `prove_tables`. After the load it
    calls `finish_load`, waits for `is_flushed`, and calls `prove_data`, `load_notes` and `table_sizes`.
    """

    family: str
    """The server family that has this storage: "mysql" or "postgres"."""
    cache_variable: str
    """The server variable that the axis `cache` sets."""
    cpu_architectures: tuple[str, ...] | None = None
    """The processor architectures that the engine runs on, such as "x86_64". None means all."""
    punches_holes = False
    """Whether it saves space by punching holes into its files, which the filesystem must support."""
    compacts_in_background = False
    """Whether it may compute for long between two writes, so that it is idle only once its processor is."""
    reports_pending_writes = False
    """Whether `is_flushed` knows of all pending writes, so that the engine writes nothing once it is true."""
    log_segment_folder: str | None = None
    """The folder in which it fills new log files with zeros, through the operating system's page cache."""
    read_only_reason: str | None = None
    """A sentence on why its tables cannot be changed after the load. None if they can be changed."""
    has_transactions = True
    """Whether it has transactions. Crash recovery, long reads and backups under writes all need them."""
    limitations: tuple[str, ...] = ()
    """Sentences on what an application must cope with once its tables have moved to this storage."""
    measurement_only_settings: tuple[str, ...] = ()
    """The defaults in its `setup` that serve only the measurement. Plans and scripts leave them out."""
    searched: tuple[Variant, ...] = ()
    """The values of its axes that `workbench recommend` tries. It has none if it is unfit for production."""
    durability_statements: tuple[str, ...]
    """Statements after which everything committed is in the engine's files, however lax its settings."""

    @property
    def members(self) -> tuple["Storage", ...]:
        """The storages that the tables are in. There are several if tables have storages of their own."""
        return (self,)

    @property
    def cache_variables(self) -> list[str]:
        """The variable of each engine's cache. The axis `cache` is divided equally among them."""
        return list(dict.fromkeys(member.cache_variable for member in self.members))

    def why_not(self, server: Server, variant: Variant) -> str | None:
        """Return a sentence on why this variant cannot run on this server, or None if it can.

        The server is of the storage's family. Decide by its capabilities, such as
        `server.has("ha_rocksdb.so")`. The variant is then skipped with this reason.
        """
        return None

    def relative_duration(self, variant: Variant) -> float:
        """Return roughly how long its steps take, as a multiple of plain InnoDB's.

        This only serves to estimate the time left.
        """
        return 1

    def least_cache_bytes(self, server: Server, variant: Variant) -> int:
        """Return the smallest cache with which the server starts."""
        return LEAST_CACHE_BYTES

    def can_be_copied(self, variant: Variant) -> bool:
        """Return whether a copy of the loaded data directory is as good as the original for a later trial."""
        return not self.punches_holes

    def setup(self, server: Server, variant: Variant, layout: ServerLayout) -> Setup:
        """Return the settings, start-up options and files that the server needs for this variant."""
        return Setup()

    # Hooks for one table.

    @abstractmethod
    def table_options(self, server: Server, variant: Variant, table: Table | None = None) -> str:
        """Return the text that follows the closing bracket of a table's CREATE TABLE, like `ENGINE=MyISAM`.

        Without a table, return the variant's general options. The trial's record shows those, and the
        workbench's own tables get them.
        """

    def table_format(self, server: Server, variant: Variant, table: Table | None = None) -> TableFormat:
        """Return how a table is stored, for a conversion. Without a table, return the general format."""
        return TableFormat(self.title, codec=str(variant["codec"]) if "codec" in variant else None)

    def adapt_table(self, context: StorageContext, table: Table) -> Table:
        """Return the table with a definition that the engine can hold. `create_table` receives the result."""
        return table

    def create_table(self, context: StorageContext, table: Table) -> list[str]:
        """Create one empty table with its `table_options`. Return notes on what the server changed."""
        options = self.table_options(context.instance.server, context.variant, table)
        return DIALECTS[self.family].create_tables(context.instance, [table], options)

    def prove_table(self, context: StorageContext, table: Table) -> None:
        """Read one table's options back from the server, and raise Failure unless they are as requested.

        A storage implements this hook, or else the whole of `prove_tables`.
        """
        raise NotImplementedError(f"{type(self).__name__} implements neither prove_table nor prove_tables.")

    def describe_table(self, context: StorageContext, table: Table) -> TableSchema:
        """Return what a migration plan needs to know about one loaded table."""
        return TableSchema(
            # A dump may name no database, and the one that we gave it is not the user's.
            (table.name,) if table.database == DEFAULT_DATABASE else (table.database, table.name),
            has_key=bool(table.key),
            has_triggers=(table.database, table.name) in context.cached(_tables_with_triggers),
            is_partitioned=bool(table.partitioning),
        )

    def table_size(self, context: StorageContext, table: Table) -> TableSize | None:
        """Return what one table takes on disk, or None if that is unknown. By default `read_sizes` knows."""
        return context.cached(self.read_sizes).of(table)

    # Hooks that run once for all tables.

    def prepare_schema(self, context: StorageContext) -> list[str]:
        """Do what must precede the first `create_table`. Return notes on what is changed or left out."""
        return []

    def finish_schema(self, context: StorageContext) -> list[str]:
        """Do what must follow the last `create_table`. Return notes on what was changed or left out."""
        return []

    def summarise_proof(self, context: StorageContext) -> list[str]:
        """Return the sentences of evidence for the trial's record, after `prove_table` passed every table."""
        return []

    def read_sizes(self, context: StorageContext) -> TableSizes:
        """Attribute `context.files` to the tables that they hold. Without this, no table has a size."""
        return TableSizes()

    @abstractmethod
    def conversion_statements(self, instance: Instance, variant: Variant, dataset: Dataset) -> list[str]:
        """Return the SQL statements and comments that would convert the user's own tables to this storage."""

    # The loops over a dataset, which a trial calls. A storage rarely needs to override them.

    def create_tables(self, instance: Instance, variant: Variant, dataset: Dataset) -> list[str]:
        """Create every table, empty. Return notes on what had to be changed or left out."""
        context = StorageContext(instance, variant, dataset)
        notes = list(self.prepare_schema(context))
        refused = {}
        for table in dataset.tables:
            try:
                notes += self.create_table(context, self.adapt_table(context, table))
            except ImpossibleVariant as impossible:
                refused[dataset.title_of(table)] = str(impossible)
        if refused:
            raise ImpossibleTables(refused)
        return notes + self.finish_schema(context)

    def prove_tables(self, instance: Instance, variant: Variant, dataset: Dataset) -> list[str]:
        """Check that every table has the requested options. Return the evidence, or raise Failure."""
        context = StorageContext(instance, variant, dataset)
        for table in dataset.tables:
            self.prove_table(context, table)
        return self.summarise_proof(context)

    def describe_tables(
        self, instance: Instance, variant: Variant, dataset: Dataset
    ) -> dict[str, TableSchema]:
        """Return what a migration plan needs to know about each table, by the table's title."""
        context = StorageContext(instance, variant, dataset)
        return {dataset.title_of(table): self.describe_table(context, table) for table in dataset.tables}

    def table_sizes(self, instance: Instance, variant: Variant, dataset: Dataset, files: Sizes) -> TableSizes:
        """Return what each table takes on disk, once the load has settled."""
        context = StorageContext(instance, variant, dataset, files)
        sizes = TableSizes()
        for table in dataset.tables:
            if size := self.table_size(context, table):
                sizes[table.database, table.name] = size
        return sizes

    # Hooks for measuring.

    def finish_load(self, instance: Instance, files: Sizes, limit_seconds: float) -> float:
        """Do the work that belongs to the load and follows its last row, such as packing. Return its seconds.

        `files` holds the dataset's files. The work must end within `limit_seconds`.
        """
        return 0

    @abstractmethod
    def prove_data(self, instance: Instance, variant: Variant, dataset: Dataset, files: Sizes) -> list[str]:
        """Check in the loaded data that the variant took effect. Return the evidence, or raise Failure.

        It is called once the load has settled. `files` holds the allocated bytes and the length of each file
        that `is_data` accepts, by its path in the data directory.
        """

    def load_notes(self, instance: Instance, variant: Variant, dataset: Dataset) -> list[str]:
        """Return the notes that a reader needs beside the figures. It is called once the load has settled."""
        return []

    def uses_system_cache(self, variables: dict[str, str]) -> bool:
        """Return whether, with these variables, it reads through the operating system's page cache."""
        return True

    @contextmanager
    def flush_pending_writes(self, instance: Instance) -> Iterator[None]:
        """Make the engine write out what a step left pending, for as long as this context lasts.

        The trial polls `is_flushed` inside the context. Put back any changed setting after the `yield`.
        """
        yield

    def is_flushed(self, instance: Instance) -> bool:
        """Return whether the engine has no writes pending, as far as it can tell."""
        return True

    @abstractmethod
    def is_data(self, path: str, system_folders: set[str]) -> bool:
        """Return whether a file holds the dataset's tables or indexes, and so counts toward their size.

        The path starts at the data directory. `system_folders` names what that directory held before the
        dataset's tables were created.
        """

    @abstractmethod
    def is_log(self, path: str) -> bool:
        """Return whether a file is a log, such as the redo log. The path starts at the data directory."""

    def checkpoint_age_bytes(self, instance: Instance) -> int | None:
        """Return the bytes of log since the last checkpoint, which recovery would replay. None if unknown."""
        return None

    def history_length(self, instance: Instance) -> int | None:
        """Return how many old row versions or undo logs the engine has not purged yet. None if unknown."""
        return None

    def event_counters(self, instance: Instance) -> dict[str, str]:
        """Return a value for each kind of background work, such as "checkpoint", that changes with it."""
        return {}

    def cached_pages(self, instance: Instance) -> PageCounts | None:
        """Return the pages of each table and its indexes in the engine's own cache. None if unknown."""
        return None

    def table_pages(self, instance: Instance, dataset: Dataset) -> PageCounts:
        """Return the total pages of each table and its indexes.

        Counting may read pages into the cache, so it is called after `cached_pages`.
        """
        return Counter()

    def counters(self, instance: Instance) -> dict[str, int]:
        """Return the server's running totals by name. `written_by` receives their change during a step."""
        return {}

    def written_by(
        self, server: Server, variant: Variant, moved: dict[str, int], grown_bytes: int
    ) -> dict[str, int] | None:
        """Return a step's written bytes by kind, such as "log" and "data", or None if the engine cannot tell.

        `moved` holds the change of each of `counters` during the step, and `grown_bytes` is the growth of the
        dataset's files.
        """
        return None


def _tables_with_triggers(context: StorageContext) -> set[tuple[str, str]]:
    sql = "SELECT event_object_schema, event_object_table FROM information_schema.triggers"
    return {(database, table) for database, table in context.instance.query(sql)}
