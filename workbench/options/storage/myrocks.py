"""MyRocks: tables in RocksDB's log-structured merge tree."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from workbench.agent.files import Sizes
from workbench.agent.sql import identifier, nearest_collation, string
from workbench.databases.dialects import DIALECTS
from workbench.databases.dialects.mysql_definitions import indexed_text
from workbench.databases.servers.base import Server, ServerLayout, Setup
from workbench.databases.servers.instance import Instance
from workbench.model.dataset import Dataset, Table
from workbench.model.errors import Failure
from workbench.model.units import format_bytes, format_count
from workbench.model.variant import Variant
from workbench.options.storage.base import CODEC, StorageContext
from workbench.options.storage.conversion import TableFormat
from workbench.options.storage.mysql_engine import OPTIONAL_FEATURES, MySQLEngine
from workbench.options.storage.table_sizes import TableSize, TableSizes

# Each codec's name in RocksDB's options, and its name in an SST file's properties.
_CODECS = {
    "lz4": ("kLZ4Compression", "LZ4"),
    "zstd": ("kZSTD", "ZSTD"),
    "zlib": ("kZlibCompression", "Zlib"),
    "snappy": ("kSnappyCompression", "Snappy"),
    "none": ("kNoCompression", "NoCompression"),
}
# Percona's default options, with bloom filters. They are repeated because setting a codec replaces them all.
_CF_OPTIONS = (
    "block_based_table_factory={cache_index_and_filter_blocks=1;filter_policy=bloomfilter:10:false;"
    "whole_key_filtering=1};level_compaction_dynamic_level_bytes=true;optimize_filters_for_hits=true;"
    "compaction_pri=kMinOverlappingRatio"
)
_PENDING = """SELECT SUM(value) FROM information_schema.rocksdb_cfstats
    WHERE stat_type IN ('COMPACTION_PENDING', 'MEM_TABLE_FLUSH_PENDING', 'NUM_IMMUTABLE_MEM_TABLE')"""
_COMPACTING = """SELECT SUM(value) FROM information_schema.rocksdb_compaction_stats
    WHERE type = 'CompactedFiles'"""
_ANY_TABLE = "SELECT table_schema, table_name FROM information_schema.tables WHERE engine = 'ROCKSDB' LIMIT 1"
_SST_CODECS = """SELECT compression_algo, COUNT(*) FROM information_schema.rocksdb_sst_props
    WHERE column_family = 0 GROUP BY compression_algo"""
_TABLE_OPTIONS = (
    "SELECT option_type, value FROM information_schema.rocksdb_cf_options WHERE cf_name = 'default'"
)
_EVENTS = {"rocksdb_compact_write_bytes": "compaction", "rocksdb_flush_write_bytes": "memtable flush"}
_ALIAS = "Alias for "
_FILE = re.compile(r"[#.]rocksdb/\d+\.(sst|log)")


class MyRocks(MySQLEngine):
    """Tables in RocksDB, with one codec for every level."""

    name = "myrocks"
    title = "MyRocks"
    help = "RocksDB writes sorted, compressed files and merges them later. Its blocks are 16k here."
    axes = (CODEC.narrowed(*_CODECS, help="The codec of every level of the tree, the last one included."),)
    cache_variable = "rocksdb_block_cache_size"
    unsupported_features = OPTIONAL_FEATURES
    counter_prefixes = ("rocksdb_", "binlog_bytes")
    compacts_in_background = True
    searched = ({"codec": "lz4"}, {"codec": "zstd"})
    limitations = (
        "MyRocks has no gap locks: SELECT ... FOR UPDATE does not keep others from inserting into a range.",
        "MyRocks needs row-based replication, and has no SERIALIZABLE isolation level.",
        "MyRocks holds a transaction in memory until it commits, so very large ones must be split.",
    )
    measurement_only_settings = ("rocksdb_max_row_locks",)
    durability_statements = ("SET GLOBAL rocksdb_force_flush_memtable_now = 1",)

    def why_not(self, server: Server, variant: Variant) -> str | None:
        if not server.has("ha_rocksdb.so"):
            return f"{server.title} has no MyRocks."
        lacks_snappy = variant["codec"] == "snappy" and not server.plugin_engines.myrocks_has_snappy
        return "Only MariaDB's MyRocks has snappy." if lacks_snappy else None

    def setup(self, server: Server, variant: Variant, layout: ServerLayout) -> Setup:
        codec = _CODECS[str(variant["codec"])][0]
        cf_options = f"{_CF_OPTIONS};compression={codec};bottommost_compression={codec}"
        return Setup(
            # Percona's and MariaDB's defaults differ in all of these.
            settings={
                "rocksdb_default_cf_options": cf_options,
                "rocksdb_block_size": "16k",
                "rocksdb_flush_log_at_trx_commit": 1,
            },
            # Otherwise MyRocks refuses long keys, keys in most collations, and statements on a million rows.
            defaults={
                "rocksdb_strict_collation_check": False,
                "rocksdb_error_on_suboptimal_collation": False,
                "rocksdb_large_prefix": True,
                "rocksdb_max_row_locks": 1 << 30,
                "binlog_format": "ROW",  # MyRocks refuses writes under any other format
            },
            options=("--plugin-load-add=ha_rocksdb.so",),
        )

    def table_options(self, server: Server, variant: Variant, table: Table | None = None) -> str:
        return "ENGINE=RocksDB"

    def table_format(self, server: Server, variant: Variant, table: Table | None = None) -> TableFormat:
        return replace(
            super().table_format(server, variant, table),
            sorted_load_variable="rocksdb_bulk_load",
            unsorted_load_variable="rocksdb_commit_in_the_middle",
            recompress_statement="SET GLOBAL rocksdb_compact_cf = 'default'",
        )

    def prove_data(self, instance: Instance, variant: Variant, dataset: Dataset, files: Sizes) -> list[str]:
        found = {row[0]: row[1] for row in instance.query(_SST_CODECS)}
        wanted = _CODECS[str(variant["codec"])][1]
        if list(found) != [wanted]:
            raise Failure(f"The SST files are compressed with {', '.join(found) or 'nothing'}, not {wanted}.")
        options = {row[0]: row[1] for row in instance.query(_TABLE_OPTIONS)}
        block, policy = (options.get(f"TABLE_FACTORY::{name}") for name in ("BLOCK_SIZE", "FILTER_POLICY"))
        proof = [f"The properties of {format_count(int(found[wanted]), 'SST file')} name {wanted}."]
        if block:
            proof.append(f"MyRocks's blocks hold {format_bytes(int(block))}, and its filter is {policy}.")
        return proof

    def read_sizes(self, context: StorageContext) -> TableSizes:
        return myrocks_sizes(context.instance, context.dataset, context.files)

    def uses_system_cache(self, variables: dict[str, str]) -> bool:
        return variables.get("rocksdb_use_direct_reads") != "ON"

    @contextmanager
    def flush_pending_writes(self, instance: Instance) -> Iterator[None]:
        """Flush the memtables.

        Never force a full compaction, which would charge the whole table's rewrite to this step.
        """
        instance.query(*self.durability_statements)
        # A file of the last level is rewritten, about a tenth smaller, once any newer write exists.
        # ANALYZE is such a write, and changes no row. Without it the size would depend on a race.
        for names in instance.query(_ANY_TABLE):
            instance.query(f"ANALYZE LOCAL TABLE {identifier(*names)}")
        yield

    def is_flushed(self, instance: Instance) -> bool:
        # Some compactions fall due only when a snapshot is released, as the next step's first read would.
        instance.query("START TRANSACTION WITH CONSISTENT SNAPSHOT; COMMIT")
        # A compaction that has begun is no longer pending.
        return all(float(instance.query(sql)[0][0]) == 0 for sql in (_PENDING, _COMPACTING))

    def event_counters(self, instance: Instance) -> dict[str, str]:
        totals = instance.query("SHOW GLOBAL STATUS LIKE 'rocksdb_%_write_bytes'")
        return {event: total for name, total in totals if (event := _EVENTS.get(name.lower()))}

    def is_data(self, path: str, system_folders: set[str]) -> bool:
        return _file_kind(path) == "sst"

    def is_log(self, path: str) -> bool:
        return _file_kind(path) == "log" or super().is_log(path)

    def written_by(
        self, server: Server, variant: Variant, moved: dict[str, int], grown_bytes: int
    ) -> dict[str, int]:
        return {
            "log": moved["rocksdb_wal_bytes"],
            "flush": moved["rocksdb_flush_write_bytes"],
            "compaction": moved["rocksdb_compact_write_bytes"],
            "binary_log": moved.get("binlog_bytes_written", 0),
        }

    def collation_replacements(self, instance: Instance, dataset: Dataset) -> dict[str, str]:
        """Return a padding collation for each indexed NO PAD collation, if this MyRocks refuses such keys.

        MariaDB's MyRocks refuses them, and MySQL's default collation is one. Columns outside keys change too,
        because the server refuses to compare two different collations.
        """
        if instance.server.plugin_engines.myrocks_indexes_no_pad_collations:
            return {}
        indexed = {collation for table in dataset.tables for collation in indexed_text(table).values()}
        return {
            name: _padding_collation(instance, name) for name in sorted(indexed) if _is_no_pad(instance, name)
        }


def _is_no_pad(instance: Instance, collation: str) -> bool:
    charset = collation.partition("_")[0]
    try:
        [[is_equal]] = instance.query(
            f"SELECT CONVERT('a' USING {charset}) COLLATE {collation} = CONVERT('a ' USING {charset})"
        )
    except Failure:  # the server lacks it, and the dialect replaces it with one that pads
        return False
    return is_equal == "0" and collation != "binary"


def _padding_collation(instance: Instance, collation: str) -> str:
    """Return the collation that has the same order but ignores trailing spaces."""
    described = instance.query(
        f"SELECT * FROM information_schema.collations WHERE collation_name = {string(collation)}"
    )
    aliases = (text.removeprefix(_ALIAS) for row in described for text in row if text.startswith(_ALIAS))
    real_name = next(aliases, collation)
    return real_name.replace("_nopad", "") if "_nopad" in real_name else nearest_collation(collation)


def _file_kind(path: str) -> str | None:
    return match[1] if (match := _FILE.fullmatch(path)) else None


def myrocks_sizes(instance: Instance, dataset: Dataset, files: Sizes) -> TableSizes:
    """Return each table's share of the SST files.

    MyRocks mixes all tables in those files, and notes in each how much of it every index fills. The files'
    own indexes and footers, and any compression by the filesystem, are shared in proportion.
    """
    DIALECTS["mysql"].analyse(instance, dataset)
    listed = instance.query(
        "SELECT table_schema, table_name, data_length + index_length, index_length "
        f"FROM information_schema.tables WHERE engine = 'ROCKSDB' "
        f"AND table_schema IN ({', '.join(map(string, dataset.databases))})"
    )
    allocated = sum(allocated for allocated, _ in files.values())
    sizes = TableSizes()
    scale = allocated / (sum(int(row[2]) for row in listed) or 1)
    for database, name, whole, indexes in listed:
        size = round(int(whole) * scale)
        sizes[database, name] = TableSize(size, size, round(int(indexes) * scale))
    return sizes
