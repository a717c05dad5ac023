"""PostgreSQL's heap tables, in which TOAST compresses only long values."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from workbench.agent.dump_import.postgres_export import postgres_identifier
from workbench.agent.files import Sizes
from workbench.databases.dialects.postgres import PostgresDialect
from workbench.databases.servers.base import CLIENT, Server, ServerLayout, Setup
from workbench.databases.servers.instance import Instance
from workbench.model.dataset import Dataset, Table
from workbench.model.records import LongColumn, TableSchema
from workbench.model.units import format_count
from workbench.model.variant import Variant
from workbench.options.storage.base import CODEC, PageCounts, Storage, StorageContext
from workbench.options.storage.table_sizes import TableSizes
from workbench.options.storage.toast import (
    ToastColumn,
    check_strategies,
    count_compressed_values,
    toast_columns,
)

_FIRST_USER_FILE = 16384
_PAGE_BYTES = 8192
_REWRITABLE_COLUMNS = """SELECT schemaname, relname, attname, format_type(atttypid, atttypmod), typstorage
    FROM pg_stat_user_tables JOIN pg_attribute ON attrelid = relid JOIN pg_type t ON t.oid = atttypid
    WHERE attlen = -1 AND attnum > 0 AND typstorage != 'p' AND attgenerated = '' ORDER BY attnum"""
_STRATEGIES = {"x": "EXTENDED", "m": "MAIN", "e": "EXTERNAL"}
# The tables that are due by autovacuum's own thresholds. Autovacuum would process them within a minute,
# in the middle of another step.
_TABLES_DUE_FOR_VACUUM = """SELECT relid::regclass FROM pg_stat_user_tables JOIN pg_class ON oid = relid
    WHERE current_setting('autovacuum')::bool AND ({} OR {} OR {})""".format(
    *(
        f"{count} > current_setting('autovacuum_{kind}_threshold')::float "
        f"+ current_setting('autovacuum_{kind}_scale_factor')::float * GREATEST(reltuples, 0) AND {count} > 0"
        for count, kind in (
            ("n_dead_tup", "vacuum"),
            ("n_ins_since_vacuum", "vacuum_insert"),
            ("n_mod_since_analyze", "analyze"),
        )
    )
)
# Each table's relations: the table itself, its TOAST table, and the indexes of both.
_PARTS = """(SELECT schemaname, t.relname, part FROM pg_stat_user_tables t JOIN pg_class ON oid = relid,
    LATERAL (SELECT relid UNION SELECT NULLIF(reltoastrelid, 0)
    UNION SELECT indexrelid FROM pg_index WHERE indrelid IN (relid, reltoastrelid)) p (part)) parts"""
_BUFFERS = """SELECT relfilenode, COUNT(*) AS pages FROM workbench_cache.pg_buffercache
    WHERE relforknumber = 0 GROUP BY 1"""


class Heap(Storage):
    """PostgreSQL's own table storage."""

    name = "heap"
    title = "Heap"
    help = "PostgreSQL's tables. TOAST compresses a value only where its row exceeds about 2 kB."
    axes = (CODEC.narrowed("pglz", "lz4", "none", help="The codec of long values. lz4 is the faster."),)
    family = "postgres"
    log_segment_folder = "pg_wal"
    durability_statements = ("CHECKPOINT",)
    cache_variable = "shared_buffers"
    searched = ({"codec": "pglz"}, {"codec": "lz4"}, {"codec": "none"})

    def relative_duration(self, variant: Variant) -> float:
        return 0.7

    def setup(self, server: Server, variant: Variant, layout: ServerLayout) -> Setup:
        return Setup({} if variant["codec"] == "none" else {"default_toast_compression": variant["codec"]})

    def table_options(self, server: Server, variant: Variant, table: Table | None = None) -> str:
        return "USING heap"

    def prepare_schema(self, context: StorageContext) -> list[str]:
        if context.dataset.manifest.definitions:
            return PostgresDialect().run_definitions(context.instance, context.dataset)
        return []

    def create_table(self, context: StorageContext, table: Table) -> list[str]:
        if context.dataset.manifest.definitions:  # the dump's own statements have created it
            return []
        return super().create_table(context, table)

    def finish_schema(self, context: StorageContext) -> list[str]:
        """Give each column its codec unless that is the server's, also in relations outside the dataset."""
        for column in toast_columns(context.instance, context.variant, context.dataset):
            if column.codec == "none" or column.codec != context.variant["codec"]:
                change = "STORAGE EXTERNAL" if column.codec == "none" else f"COMPRESSION {column.codec}"
                context.instance.query(f"ALTER TABLE {column.table} ALTER {column.name} SET {change}", CLIENT)
        return []

    def conversion_statements(self, instance: Instance, variant: Variant, dataset: Dataset) -> list[str]:
        """Return statements that always name the storage strategy, as EXTERNAL would rule out any codec."""
        statements = ["-- This applies only to new values. Restore a dump to change the stored values."]
        for column in toast_columns(instance, variant, dataset):
            codec = "" if column.codec == "none" else f", ALTER {column.name} SET COMPRESSION {column.codec}"
            statements.append(
                f"ALTER TABLE {column.table} ALTER {column.name} "
                f"SET STORAGE {_STRATEGIES[column.strategy]}{codec};"
            )
        return statements

    def describe_table(self, context: StorageContext, table: Table) -> TableSchema:
        columns = {}
        for name, column_type, strategy in context.cached(_rewritable_columns)[table.database, table.name]:
            compressed = context.instance.query(
                f"SELECT 1 FROM ONLY {postgres_identifier(table.database, table.name)} "
                f"WHERE pg_column_compression({postgres_identifier(name)}) IS NOT NULL LIMIT 1"
            )
            columns[name] = LongColumn(column_type, _STRATEGIES[strategy], bool(compressed))
        return replace(super().describe_table(context, table), long_columns=columns)

    def prove_table(self, context: StorageContext, table: Table) -> None:
        check_strategies(context.cached(_toast_columns_by_table).get((table.database, table.name), []))

    def summarise_proof(self, context: StorageContext) -> list[str]:
        """Check the relations that the dataset does not list too, such as materialised views."""
        listed = {(table.database, table.name) for table in context.dataset.tables}
        relations = context.cached(_toast_columns_by_table)
        for relation, columns in relations.items():
            if relation not in listed:
                check_strategies(columns)
        return [
            f"Read back the TOAST strategy of {format_count(sum(map(len, relations.values())), 'column')}."
        ]

    def prove_data(self, instance: Instance, variant: Variant, dataset: Dataset, files: Sizes) -> list[str]:
        found = count_compressed_values(instance, variant, dataset)
        proof = [f"{format_count(count, 'value')} compressed with {codec}." for codec, count in found.items()]
        return proof or ["0 values compressed."]

    def read_sizes(self, context: StorageContext) -> TableSizes:
        return heap_sizes(context.instance, context.dataset, context.files)

    def load_notes(self, instance: Instance, variant: Variant, dataset: Dataset) -> list[str]:
        if variant["codec"] == "none" or count_compressed_values(instance, variant, dataset):
            return []
        return ["No value is large enough for PostgreSQL to compress, so the codec changes nothing."]

    @contextmanager
    def flush_pending_writes(self, instance: Instance) -> Iterator[None]:
        if self.is_flushed(instance):
            instance.query("CHECKPOINT")
        yield

    def is_flushed(self, instance: Instance) -> bool:
        """Vacuum the tables that autovacuum would soon process. Return whether there were none."""
        if due := ", ".join(table for [table] in instance.query(_TABLES_DUE_FOR_VACUUM)):
            instance.query(f"VACUUM (ANALYZE) {due}")
            can_force_statistics = instance.server.is_at_least("15")
            instance.query("SELECT pg_stat_force_next_flush()" if can_force_statistics else "SELECT 1")
            instance.query("CHECKPOINT")
        return not due

    def is_data(self, path: str, system_folders: set[str]) -> bool:
        file = re.match(r"base/\d+/(\d+)", path)
        return file is not None and int(file[1]) >= _FIRST_USER_FILE

    def is_log(self, path: str) -> bool:
        return path.startswith("pg_wal/")

    def checkpoint_age_bytes(self, instance: Instance) -> int:
        return int(
            instance.query("SELECT pg_current_wal_lsn() - redo_lsn FROM pg_control_checkpoint()")[0][0]
        )

    def history_length(self, instance: Instance) -> int:
        return int(instance.query("SELECT COALESCE(SUM(n_dead_tup), 0) FROM pg_stat_user_tables")[0][0])

    def event_counters(self, instance: Instance) -> dict[str, str]:
        return {"checkpoint": instance.query("SELECT checkpoint_lsn FROM pg_control_checkpoint()")[0][0]}

    def cached_pages(self, instance: Instance) -> PageCounts | None:
        if not instance.query("SELECT 1 FROM pg_available_extensions WHERE name = 'pg_buffercache'"):
            return None
        instance.query(
            "BEGIN; CREATE SCHEMA workbench_cache; CREATE EXTENSION pg_buffercache SCHEMA workbench_cache"
        )
        cached = _sum_pages(
            instance,
            f"{_PARTS} JOIN ({_BUFFERS}) b ON relfilenode = pg_relation_filenode(part)",
            "pages",
        )
        instance.query("ROLLBACK")  # or the extension would be in every backup
        return cached

    def table_pages(self, instance: Instance, dataset: Dataset) -> PageCounts:
        return _sum_pages(instance, _PARTS, f"COALESCE(pg_relation_size(part), 0) / {_PAGE_BYTES}")

    def counters(self, instance: Instance) -> dict[str, int]:
        totals = {
            "wal_bytes": "pg_current_wal_insert_lsn() - '0/0'",
            "wal_file_bytes": "(SELECT SUM(size) FROM pg_ls_waldir())",
        }
        if instance.server.is_at_least("16"):
            totals["pages_written"] = "(SELECT SUM(writes) FROM pg_stat_io WHERE object = 'relation')"
        [row] = instance.query(f"SELECT {', '.join(totals.values())}")
        return dict(zip(totals, map(int, row), strict=True))

    def written_by(
        self, server: Server, variant: Variant, moved: dict[str, int], grown_bytes: int
    ) -> dict[str, int]:
        pages = {"data": moved["pages_written"] * _PAGE_BYTES} if "pages_written" in moved else {}
        return {"log": moved["wal_bytes"], **pages, "file_growth": max(moved["wal_file_bytes"], 0)}


def _toast_columns_by_table(context: StorageContext) -> dict[tuple[str, str], list[ToastColumn]]:
    columns = defaultdict(list)
    for column in toast_columns(context.instance, context.variant, context.dataset):
        columns[column.relation].append(column)
    return columns


def _rewritable_columns(context: StorageContext) -> defaultdict[tuple[str, str], list[list[str]]]:
    """Return the name, type and default strategy of each long column that an UPDATE can set, by table."""
    columns = defaultdict(list)
    for schema, table, *column in context.instance.query(_REWRITABLE_COLUMNS):
        columns[schema, table].append(column)
    return columns


def _sum_pages(instance: Instance, source: str, pages: str) -> PageCounts:
    listed = instance.query(f"SELECT schemaname, relname, SUM({pages}) FROM {source} GROUP BY 1, 2")
    return PageCounts({(schema, name): int(count) for schema, name, count in listed})


_RELATIONS = """SELECT pg_relation_filepath(part), is_index, t.schemaname, t.relname, r.schemaname, r.relname
    FROM pg_stat_user_tables t JOIN pg_class c ON c.oid = t.relid
    JOIN pg_stat_user_tables r ON r.relid = COALESCE(pg_partition_root(t.relid), t.relid),
    LATERAL (SELECT t.relid, 0 UNION SELECT c.reltoastrelid, 0 UNION
        SELECT indexrelid, (indrelid = t.relid)::int FROM pg_index
        WHERE indrelid IN (t.relid, c.reltoastrelid)
    ) p (part, is_index)"""
_FORK_AND_SEGMENT = re.compile(r"(_[a-z]+)?(\.\d+)?$")


def heap_sizes(instance: Instance, dataset: Dataset, files: Sizes) -> TableSizes:
    """Return each table's size. PostgreSQL keeps each table, index and TOAST table in files of its own.

    A partition counts toward its partitioned table, unless the dataset lists the partition as a table.
    """
    listed = {(table.database, table.name) for table in dataset.tables}
    sizes = TableSizes()
    relations = {
        path: ((schema, name) if (schema, name) in listed else (root_schema, root), is_index == "1")
        for path, is_index, schema, name, root_schema, root in instance.query(_RELATIONS)
    }
    for path, (allocated, _) in files.items():
        if relation := relations.get(_FORK_AND_SEGMENT.sub("", path)):
            table, is_of_index = relation
            sizes[table].add_file(allocated, allocated, allocated if is_of_index else 0)
    return sizes
