"""The base class of the storage engines of MySQL and MariaDB."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from workbench.agent.sql import string
from workbench.databases.dialects.mysql import Collations, MySQLDialect
from workbench.databases.dialects.mysql_definitions import (
    collation_of,
    defined_name,
    foreign_keys_by_table,
    indexed_text,
    lines_of,
    with_collation,
)
from workbench.databases.servers.base import Server
from workbench.databases.servers.instance import Instance
from workbench.databases.servers.mysql_family import global_status
from workbench.model.dataset import Dataset, Table
from workbench.model.errors import Failure
from workbench.model.records import TableSchema
from workbench.model.units import format_count
from workbench.model.variant import Variant
from workbench.options.storage.base import Storage, StorageContext
from workbench.options.storage.conversion import TableFormat
from workbench.options.storage.conversion.mysql import TABLE_COLLATION, AlterTable, drop_foreign_keys

_FEATURES = {
    "foreign key": re.compile(r"  CONSTRAINT `(?:[^`]|``)*` FOREIGN KEY "),
    "FULLTEXT key": re.compile(r"  FULLTEXT KEY "),
    "spatial key": re.compile(r"  SPATIAL KEY "),
}
_GEOMETRY = re.compile(r"  (`(?:[^`]|``)*`) (?:geom\w+|(?:multi)?(?:point|linestring|polygon))\b")
OPTIONAL_FEATURES = tuple(_FEATURES)
_DIALECT = MySQLDialect()


class MySQLEngine(Storage):
    """A storage of the MySQL family.

    It creates each table with its `table_options`, which must begin with ENGINE=, and reads those options
    back. A subclass implements `table_options` and `prove_data`.
    """

    family = "mysql"
    durability_statements: tuple[str, ...] = ("FLUSH LOCAL ENGINE LOGS",)
    unsupported_features: tuple[str, ...] = ()
    """The features of a schema that the engine cannot hold, from OPTIONAL_FEATURES. They are left out."""
    counter_prefixes: tuple[str, ...] = ()
    """The beginnings of the names of the status variables that `counters` returns, in lower case."""

    def prepare_schema(self, context: StorageContext) -> list[str]:
        notes = self._adaptation_notes(context)
        _DIALECT.relax_checks(context.instance)
        return notes

    def adapt_table(self, context: StorageContext, table: Table) -> Table:
        server, collations = context.instance.server, context.cached(self._replaced_collations)
        lines = filter(None, (self._adapt_line(server, line, table, collations) for line in lines_of(table)))
        collation = collations.get(table.collation, table.collation)
        return replace(table, definitions=",\n".join(lines), collation=collation)

    def create_table(self, context: StorageContext, table: Table) -> list[str]:
        options = self.table_options(context.instance.server, context.variant, table)
        return _DIALECT.create_table(context.instance, table, options, context.cached(_server_collations))

    def finish_schema(self, context: StorageContext) -> list[str]:
        return context.cached(_server_collations).notes

    def prove_table(self, context: StorageContext, table: Table) -> None:
        options = self.table_options(context.instance.server, context.variant, table)
        _check_options(context.instance, table, options)

    def summarise_proof(self, context: StorageContext) -> list[str]:
        server, variant = context.instance.server, context.variant
        counts = Counter(self.table_options(server, variant, table) for table in context.dataset.tables)
        return [_evidence(options, tables) for options, tables in counts.items()]

    def conversion_statements(self, instance: Instance, variant: Variant, dataset: Dataset) -> list[str]:
        """Return statements that clear every compression option, as the present storage is unknown."""
        schemas = self.describe_tables(instance, variant, dataset)
        alters = []
        for table in dataset.tables:
            schema, target = (
                schemas[dataset.title_of(table)],
                self.table_format(instance.server, variant, table),
            )
            alters.append(AlterTable(TableFormat("unknown"), target, TableSchema(schema.names), schema))
        statements = [
            drop_foreign_keys(alter.name, keys) for alter in alters if (keys := alter.dropped_foreign_keys)
        ]
        if any(alter.target.sorted_load_variable for alter in alters):
            statements.append("SET SESSION sql_log_bin = 0")
        statements += [statement for alter in alters for statement in alter.statements(None)]
        return [f"{statement};" for statement in statements]

    def table_format(self, server: Server, variant: Variant, table: Table | None = None) -> TableFormat:
        engine, *options = self.table_options(server, variant, table).split()
        resets = ["ROW_FORMAT=DEFAULT", "KEY_BLOCK_SIZE=0"]
        encryption_reset = None
        if self.accepts_innodb_options(server):
            resets.append(server.page_compression.reset_option)
            encryption_reset = server.encryption.reset_option
        return replace(
            super().table_format(server, variant, table),
            engine=engine.removeprefix("ENGINE="),
            options=tuple(options),
            resets=tuple(resets),
            encryption_reset=encryption_reset,
        )

    def accepts_innodb_options(self, server: Server) -> bool:
        """Return whether this engine's tables may name InnoDB's page compression and encryption options."""
        return server.innodb.other_engines_accept_options

    def describe_table(self, context: StorageContext, table: Table) -> TableSchema:
        collations = context.cached(self._replaced_collations)
        available = context.cached(_server_collations)
        title = context.dataset.title_of(table)
        server = context.instance.server
        lines = {line: self._adapt_line(server, line, table, collations) or "" for line in lines_of(table)}
        if table.collation in collations:
            lines[TABLE_COLLATION + table.collation] = TABLE_COLLATION + collations[table.collation]
        indexed = indexed_text(table).values() if collations else ()
        return replace(
            super().describe_table(context, table),
            changed={
                available.adapt(old.strip()): available.adapt(new.strip())
                for old, new in lines.items()
                if old != new
            },
            key_collations={name: collations[name] for name in indexed if name in collations},
            refers_to=context.cached(_parent_tables)[title],
            is_referenced=title in context.cached(_referenced_tables)
            and "foreign key" not in self.unsupported_features,
        )

    def is_data(self, path: str, system_folders: set[str]) -> bool:
        folder, _, name = path.partition("/")
        return bool(name) and folder not in system_folders and not folder.startswith("#")  # such as #clone

    def is_log(self, path: str) -> bool:
        return path.startswith(("#innodb_redo/", "ib_logfile", "binlog.", "aria_log"))

    def counters(self, instance: Instance) -> dict[str, int]:
        totals = global_status(instance.query, *self.counter_prefixes)
        return {name.lower(): total for name, total in totals.items()}

    def collation_replacements(self, instance: Instance, dataset: Dataset) -> dict[str, str]:
        """Return a replacement for each of the dataset's collations that the engine refuses."""
        return {}

    def _replaced_collations(self, context: StorageContext) -> dict[str, str]:
        return self.collation_replacements(context.instance, context.dataset)

    def _adaptation_notes(self, context: StorageContext) -> list[str]:
        """Return what `adapt_table` changes or leaves out, with one note for all tables where possible."""
        notes = []
        left_out: dict[str, list[str]] = defaultdict(list)
        for table in context.dataset.tables:
            for line in lines_of(table):
                if feature := self._unsupported_feature(line):
                    left_out[feature].append(context.dataset.title_of(table))
                elif "spatial key" in self.unsupported_features and (column := _GEOMETRY.match(line)):
                    notes.append(
                        f"The engine has no geometry, so {column[1]} of {table.name} is stored as a BLOB."
                    )
        notes += [
            f"The engine has no {feature}s, so those of {', '.join(dict.fromkeys(titles))} were left out."
            for feature, titles in left_out.items()
        ]
        notes += [
            f"{self.title} cannot index text in the collation {refused}, so {used} was used throughout. "
            "It ignores trailing spaces in comparisons and in unique keys."
            for refused, used in context.cached(self._replaced_collations).items()
        ]
        return notes

    def _unsupported_feature(self, line: str) -> str | None:
        return next(
            (feature for feature in self.unsupported_features if _FEATURES[feature].match(line)), None
        )

    def _adapt_line(self, server: Server, line: str, table: Table, collations: dict[str, str]) -> str | None:
        """Return one line of a table's definition as the engine can hold it, or None if it cannot."""
        if self._unsupported_feature(line):
            return None
        if "spatial key" in self.unsupported_features and (column := _GEOMETRY.match(line)):
            return f"  {column[1]} longblob{' NOT NULL' if ' NOT NULL' in line else ''}"
        if collations and (collation := collation_of(line, table)) in collations:
            line = with_collation(line, collations[collation])
        return self.rewrite_definition_for(server, line, table)

    def rewrite_definition_for(self, server: Server, line: str, table: Table) -> str:
        """Return `rewrite_definition` of the line. Override this instead where servers need different SQL."""
        return self.rewrite_definition(line, table)

    def rewrite_definition(self, line: str, table: Table) -> str:
        """Return one line of a table's definition as this storage wants it, such as a compressed column."""
        return line


def read_back_tables(instance: Instance, dataset: Dataset, options: str) -> list[str]:
    """Check that all of a dataset's tables have these options. Return the evidence, or raise Failure."""
    for table in dataset.tables:
        _check_options(instance, table, options)
    return [_evidence(options, len(dataset.tables))]


def _check_options(instance: Instance, table: Table, options: str) -> None:
    [[engine, row_format, create_options]] = instance.query(
        "SELECT engine, row_format, create_options FROM information_schema.tables "
        f"WHERE table_schema = {string(table.database)} AND table_name = {string(table.name)}"
    )
    actual = _parse_options(create_options) | _parse_options(f"engine={engine} row_format={row_format}")
    for option, value in _parse_options(options).items():
        if actual.get(option) != value:
            raise Failure(f"The table {table.name} has {option} {actual.get(option)}, not {value}.")


def _evidence(options: str, tables: int) -> str:
    shown = ", ".join(f"{option} {value}" for option, value in _parse_options(options).items())
    return f"Read back from {format_count(tables, 'table')}: {shown}."


def _server_collations(context: StorageContext) -> Collations:
    return Collations(context.instance)


def _parent_tables(context: StorageContext) -> dict[str, dict[str, str]]:
    """Return, for each table's title, the title of the table that each of its foreign keys refers to."""
    return {
        title: {defined_name(line): parent for line, parent in keys.items()}
        for title, keys in foreign_keys_by_table(context.dataset).items()
    }


def _referenced_tables(context: StorageContext) -> set[str]:
    return {parent for parents in context.cached(_parent_tables).values() for parent in parents.values()}


def _parse_options(options: str) -> dict[str, str]:
    """Return the values of table options by name, in lower case and without quotes."""
    return dict(re.findall(r"(\w+)=(\w+)", re.sub(r"[`'\"]", "", options.lower())))
