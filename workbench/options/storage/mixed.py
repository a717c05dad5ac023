"""The storage of a MySQL or MariaDB variant in which some tables have storages of their own."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import reduce
from itertools import combinations
from operator import or_
from typing import NamedTuple

from workbench.agent.files import Sizes
from workbench.agent.sql import identifier
from workbench.databases.dialects.mysql_definitions import defined_name, foreign_keys_by_table, lines_of
from workbench.databases.servers.base import UNKNOWN_LAYOUT, Server, ServerLayout, Setup
from workbench.databases.servers.instance import Instance
from workbench.model.dataset import Dataset, Table
from workbench.model.records import TableSchema
from workbench.model.variant import Variant, table_axes, without_tables
from workbench.options.storage.base import PageCounts, Storage
from workbench.options.storage.by_table import storage_named_in, storage_title, tables_by_storage
from workbench.options.storage.conversion import TableFormat
from workbench.options.storage.conversion.mysql import drop_foreign_keys
from workbench.options.storage.table_sizes import TableSizes
from workbench.options.storage.table_sizes.file_names import FileNames


def storage_of(variant: Variant) -> Storage:
    """Return the storage that holds the variant's tables. PostgreSQL's handles single tables by itself."""
    storage = storage_named_in(variant)
    return MixedStorage(variant) if storage.family == "mysql" and table_axes(variant) else storage


def conflicting_setting(server: Server, first: Variant, second: Variant) -> str | None:
    """Return a setting of the whole server that two storages need with different values, if there is one."""
    if server.family != "mysql":  # PostgreSQL's setting is only a default, which each column can override
        return None
    own, others = (
        storage_named_in(axes).setup(server, axes, UNKNOWN_LAYOUT).settings for axes in (first, second)
    )
    return next((name for name, value in own.items() if others.get(name, value) != value), None)


class _Part(NamedTuple):
    """The tables that are stored alike, with a variant that would store every table in that way."""

    storage: Storage
    variant: Variant
    titles: frozenset[str]
    """Empty for the variant's own storage, which holds all other tables."""


class MixedStorage(Storage):
    """Passes each table to its own storage, and adds up what the engines report.

    It belongs to one variant, so its hooks ignore the variant that they are given.
    """

    family = "mysql"

    def __init__(self, variant: Variant) -> None:
        groups = [(without_tables(variant), list[str]()), *tables_by_storage(variant)]
        self._parts = [_Part(storage_named_in(axes), axes, frozenset(titles)) for axes, titles in groups]
        self._general = self._parts[0]
        self._by_title = {title: part for part in self._parts for title in part.titles}
        # An engine's counters cover all its tables, and mean something else if some of them have holes.
        by_holes = sorted(self._parts, key=lambda part: part.storage.punches_holes)
        self._engines = list({part.storage.cache_variable: part for part in by_holes}.values())
        general, members = self._general.storage, self.members
        self.name, self.help, self.axes = general.name, general.help, general.axes
        self.title = " with ".join(dict.fromkeys(member.title for member in members))
        self.cache_variable = general.cache_variable
        self.punches_holes = any(member.punches_holes for member in members)
        self.compacts_in_background = any(member.compacts_in_background for member in members)
        self.reports_pending_writes = all(member.reports_pending_writes for member in members)
        self.has_transactions = all(member.has_transactions for member in members)
        self.read_only_reason = next(filter(None, (member.read_only_reason for member in members)), None)
        self.cpu_architectures = next(filter(None, (member.cpu_architectures for member in members)), None)
        self.limitations, self.measurement_only_settings, self.durability_statements = (
            tuple(dict.fromkeys(text for member in members for text in getattr(member, name)))
            for name in ("limitations", "measurement_only_settings", "durability_statements")
        )

    @property
    def members(self) -> tuple[Storage, ...]:
        return tuple(dict.fromkeys(part.storage for part in self._parts))

    def why_not(self, server: Server, variant: Variant) -> str | None:
        for part in self._parts:
            if reason := part.storage.why_not(server, part.variant):
                return reason
        if self.read_only_reason:
            return f"{self.read_only_reason} They cannot be combined with other storages."
        for first, second in combinations((part.variant for part in self._parts), 2):
            if setting := conflicting_setting(server, first, second):
                return (
                    f"{storage_title(first)} and {storage_title(second)} cannot share a server, because "
                    f"{setting} holds for all tables."
                )
        return None

    def least_cache_bytes(self, server: Server, variant: Variant) -> int:
        return len(self._engines) * max(
            part.storage.least_cache_bytes(server, part.variant) for part in self._parts
        )

    def can_be_copied(self, variant: Variant) -> bool:
        return all(part.storage.can_be_copied(part.variant) for part in self._parts)

    def setup(self, server: Server, variant: Variant, layout: ServerLayout) -> Setup:
        setup = reduce(or_, (part.storage.setup(server, part.variant, layout) for part in self._parts))
        return replace(setup, options=tuple(dict.fromkeys(setup.options)))

    def table_options(self, server: Server, variant: Variant, table: Table | None = None) -> str:
        return self._general.storage.table_options(server, self._general.variant, table)

    def table_format(self, server: Server, variant: Variant, table: Table | None = None) -> TableFormat:
        return self._general.storage.table_format(server, self._general.variant, table)

    def create_tables(self, instance: Instance, variant: Variant, dataset: Dataset) -> list[str]:
        notes = [
            note
            for part, tables in self._divide(dataset)
            for note in part.storage.create_tables(instance, part.variant, tables)
        ]
        if crossing := self._keys_between_engines(dataset):
            notes.append(
                "A foreign key cannot join tables of two engines, so such keys of "
                f"{', '.join(crossing)} were left out."
            )
        if len(self._engines) > 1:
            notes.append(f"The cache is divided equally between {' and '.join(self.cache_variables)}.")
        return list(dict.fromkeys(notes))

    def prove_tables(self, instance: Instance, variant: Variant, dataset: Dataset) -> list[str]:
        return [
            sentence
            for part, tables in self._divide(dataset)
            for sentence in part.storage.prove_tables(instance, part.variant, tables)
        ]

    def describe_tables(
        self, instance: Instance, variant: Variant, dataset: Dataset
    ) -> dict[str, TableSchema]:
        schemas: dict[str, TableSchema] = {}
        for part, tables in self._divide(dataset):
            schemas |= part.storage.describe_tables(instance, part.variant, tables)
        # A part knows only its own tables, so the keys between tables are added here.
        crossing, parents = self._keys_between_engines(dataset), foreign_keys_by_table(dataset)
        referenced = set()
        for title, keys in parents.items():
            changed = schemas[title].changed | {line.strip(): "" for line in crossing.get(title, ())}
            referenced |= {parent for line, parent in keys.items() if line.strip() not in changed}
            refers_to = {defined_name(line): parent for line, parent in keys.items()}
            schemas[title] = replace(schemas[title], changed=changed, refers_to=refers_to)
        return {title: replace(schemas[title], is_referenced=title in referenced) for title in parents}

    def conversion_statements(self, instance: Instance, variant: Variant, dataset: Dataset) -> list[str]:
        schemas = self.describe_tables(instance, variant, dataset)
        drops = [
            f"{drop_foreign_keys(identifier(*schemas[title].names), keys)};"
            for title, keys in self._keys_between_engines(dataset).items()
        ]
        conversions = [
            statement
            for part, tables in self._divide(dataset)
            for statement in part.storage.conversion_statements(instance, part.variant, tables)
        ]
        return sorted(drops + conversions, key=lambda statement: " DROP FOREIGN KEY " not in statement)

    def table_sizes(self, instance: Instance, variant: Variant, dataset: Dataset, files: Sizes) -> TableSizes:
        sizes = TableSizes()
        for part, tables, own_files in self._divide_files(instance, dataset, files):
            sizes.update(part.storage.table_sizes(instance, part.variant, tables, own_files))
        return sizes

    def prove_data(self, instance: Instance, variant: Variant, dataset: Dataset, files: Sizes) -> list[str]:
        return [
            sentence
            for part, tables, own_files in self._divide_files(instance, dataset, files)
            if tables.rows
            for sentence in part.storage.prove_data(instance, part.variant, tables, own_files)
        ]

    def load_notes(self, instance: Instance, variant: Variant, dataset: Dataset) -> list[str]:
        return [
            note
            for part, tables in self._divide(dataset)
            for note in part.storage.load_notes(instance, part.variant, tables)
        ]

    def uses_system_cache(self, variables: dict[str, str]) -> bool:
        return any(member.uses_system_cache(variables) for member in self.members)

    @contextmanager
    def flush_pending_writes(self, instance: Instance) -> Iterator[None]:
        with ExitStack() as stack:
            for engine in self._engines:
                stack.enter_context(engine.storage.flush_pending_writes(instance))
            yield

    def is_flushed(self, instance: Instance) -> bool:
        return all(engine.storage.is_flushed(instance) for engine in self._engines)

    def is_data(self, path: str, system_folders: set[str]) -> bool:
        return any(engine.storage.is_data(path, system_folders) for engine in self._engines)

    def is_log(self, path: str) -> bool:
        return any(engine.storage.is_log(path) for engine in self._engines)

    def checkpoint_age_bytes(self, instance: Instance) -> int | None:
        ages = [engine.storage.checkpoint_age_bytes(instance) for engine in self._engines]
        return None if None in ages else sum(filter(None, ages))

    def history_length(self, instance: Instance) -> int | None:
        lengths = (engine.storage.history_length(instance) for engine in self._engines)
        return next((length for length in lengths if length is not None), None)

    def event_counters(self, instance: Instance) -> dict[str, str]:
        return reduce(or_, (engine.storage.event_counters(instance) for engine in self._engines))

    def cached_pages(self, instance: Instance) -> PageCounts | None:
        counts = (engine.storage.cached_pages(instance) for engine in self._engines)
        return next((pages for pages in counts if pages is not None), None)

    def table_pages(self, instance: Instance, dataset: Dataset) -> PageCounts:
        return reduce(or_, (engine.storage.table_pages(instance, dataset) for engine in self._engines))

    def counters(self, instance: Instance) -> dict[str, int]:
        return reduce(or_, (engine.storage.counters(instance) for engine in self._engines))

    def written_by(
        self, server: Server, variant: Variant, moved: dict[str, int], grown_bytes: int
    ) -> dict[str, int] | None:
        total = Counter[str]()
        for engine in self._engines:
            if (written := engine.storage.written_by(server, engine.variant, moved, grown_bytes)) is None:
                return None
            # Each engine reports the server's one binary log.
            total.update(
                {kind: size for kind, size in written.items() if kind != "binary_log" or kind not in total}
            )
        return dict(total)

    def _part_of(self, title: str) -> _Part:
        return self._by_title.get(title, self._general)

    def _keys_between_engines(self, dataset: Dataset) -> dict[str, list[str]]:
        """Return the foreign keys whose own engine has such keys, and whose parent is in another engine."""
        crossing: dict[str, list[str]] = {}
        for title, keys in foreign_keys_by_table(dataset).items():
            storage = self._part_of(title).storage
            for line, parent in keys.items():
                is_crossing = (
                    parent and self._part_of(parent).storage.cache_variable != storage.cache_variable
                )
                if is_crossing and "foreign key" not in getattr(storage, "unsupported_features", ()):
                    crossing.setdefault(title, []).append(line)
        return crossing

    def _divide(self, dataset: Dataset) -> Iterator[tuple[_Part, Dataset]]:
        """Yield each part that has tables, with a dataset of those tables."""
        crossing = self._keys_between_engines(dataset)
        for part in self._parts:
            tables = [
                replace(table, definitions=",\n".join(kept))
                for table in dataset.tables
                if self._part_of(title := dataset.title_of(table)) is part
                for kept in [[line for line in lines_of(table) if line not in crossing.get(title, ())]]
            ]
            if tables:
                yield part, dataset.with_tables(tables)

    def _divide_files(
        self, instance: Instance, dataset: Dataset, files: Sizes
    ) -> Iterator[tuple[_Part, Dataset, Sizes]]:
        """Yield each part with its tables and their files.

        A file that bears no table's name, such as an SST file, goes to every part whose engine may own it.
        """
        names = FileNames(instance)
        owners = {
            (table.database, table.name): self._part_of(dataset.title_of(table)) for table in dataset.tables
        }
        # With `lower_case_table_names` the server changes the names' case.
        owners = {
            (database.lower(), name.lower()): part for (database, name), part in owners.items()
        } | owners
        by_path = {path: owners.get(names.partition_of(path)[:2]) for path in files if "/" in path}
        for part, tables in self._divide(dataset):
            own = (path for path in files if by_path.get(path) in (None, part))
            yield part, tables, {path: files[path] for path in own if part.storage.is_data(path, set())}
