"""InnoDB without compression, and InnoDB's counters of its writes. The compressed kinds build on it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import ceil

from workbench.agent.files import Sizes
from workbench.databases.dialects import DIALECTS
from workbench.databases.servers.base import Server, ServerLayout, Setup
from workbench.databases.servers.instance import Instance
from workbench.databases.servers.mysql_family import global_status
from workbench.databases.servers.settings import parse_number
from workbench.model.dataset import Dataset, Table
from workbench.model.errors import Failure
from workbench.model.units import MIB, parse_size
from workbench.model.variant import Axis, Variant, one_of_sizes
from workbench.options.storage import innodb_encryption as encryption
from workbench.options.storage.base import PageCounts, StorageContext
from workbench.options.storage.mysql_engine import MySQLEngine
from workbench.options.storage.table_sizes import TableSizes
from workbench.options.storage.table_sizes.innodb import innodb_sizes, leaf_pages

PAGE_SIZE = Axis(
    "page_size",
    "Page size",
    "InnoDB's unit of reading and writing. Larger pages compress better, and cost more per changed row.",
    one_of_sizes(("4k", "8k", "16k", "32k", "64k")),
    default="16k",
    offered=("4k", "8k", "16k", "32k", "64k"),
    label="{} pages",
)
_WHILE_SETTLING = {
    "innodb_io_capacity_max": 200_000,  # at its default pace, MariaDB writes only 3 MiB a second
    "innodb_io_capacity": 100_000,
    "innodb_max_dirty_pages_pct_lwm": 0,
    "innodb_max_dirty_pages_pct": 0,
    "innodb_purge_rseg_truncate_frequency": 1,  # or an idle MySQL keeps purged history for two minutes
}
_LOG_POSITIONS = ("Log sequence number", "Last checkpoint at")
_CACHED_PAGES = """SELECT CAST(table_name AS BINARY), COUNT(*) FROM information_schema.innodb_buffer_page_lru
    WHERE page_type = 'INDEX' GROUP BY 1"""


class InnoDB(MySQLEngine):
    """InnoDB tables without compression. A compressed kind overrides `row_format_options`."""

    name = "innodb"
    title = "InnoDB"
    help = "Plain InnoDB tables, with no compression."
    axes: tuple[Axis, ...] = (PAGE_SIZE, encryption.ENCRYPTED)
    cache_variable = "innodb_buffer_pool_size"
    reports_pending_writes = True
    searched: tuple[Variant, ...] = ({},)

    def why_not(self, server: Server, variant: Variant) -> str | None:
        cache = variant.get(f"settings.{self.cache_variable}", variant.get("cache", "1G"))
        page_size = variant["page_size"]
        minimum_bytes = server.innodb.minimum_pool_pages * parse_size(page_size)
        if minimum_bytes and (parse_number(str(cache)) or minimum_bytes) < minimum_bytes:
            return f"With {page_size} pages, {server.product} needs a cache of {ceil(minimum_bytes / MIB)}M."
        return encryption.why_not(server) if variant["encrypted"] else None

    def least_cache_bytes(self, server: Server, variant: Variant) -> int:
        minimum_bytes = server.innodb.minimum_pool_pages * parse_size(variant["page_size"])
        return max(ceil(minimum_bytes / MIB) * MIB, super().least_cache_bytes(server, variant))

    def can_be_copied(self, variant: Variant) -> bool:
        return super().can_be_copied(variant) and not variant["encrypted"]  # each trial has a key of its own

    def setup(self, server: Server, variant: Variant, layout: ServerLayout) -> Setup:
        setup = encryption.setup(server, layout) if variant["encrypted"] else Setup()
        return replace(setup, settings={**setup.settings, "innodb_page_size": variant["page_size"]})

    def table_options(self, server: Server, variant: Variant, table: Table | None = None) -> str:
        options = ["ENGINE=InnoDB", self.row_format_options(server, variant, table)]
        if variant["encrypted"]:
            options.append(encryption.table_option(server))
        return " ".join(options)

    def row_format_options(self, server: Server, variant: Variant, table: Table | None = None) -> str:
        """Return the table options that choose the row format and compression. Subclasses override this."""
        return "ROW_FORMAT=DYNAMIC"

    def accepts_innodb_options(self, server: Server) -> bool:
        return True

    def conversion_statements(self, instance: Instance, variant: Variant, dataset: Dataset) -> list[str]:
        statements = super().conversion_statements(instance, variant, dataset)
        if variant["page_size"] == PAGE_SIZE.default:
            return statements
        comment = "-- A page size is fixed when the data directory is made: restore a dump into a new one."
        return [comment, *statements]

    def prove_data(self, instance: Instance, variant: Variant, dataset: Dataset, files: Sizes) -> list[str]:
        if not any(path.endswith(".ibd") for path in files):
            raise Failure("The tables have no files of their own to measure. Keep innodb_file_per_table on.")
        return encryption.prove(instance, len(dataset.tables)) if variant["encrypted"] else []

    def uses_system_cache(self, variables: dict[str, str]) -> bool:
        return "DIRECT" not in variables.get("innodb_flush_method", "DIRECT")

    @contextmanager
    def flush_pending_writes(self, instance: Instance) -> Iterator[None]:
        [previous] = instance.query("SELECT " + ", ".join(f"@@{name}" for name in _WHILE_SETTLING))
        for name, value in _WHILE_SETTLING.items():
            instance.query(f"SET GLOBAL {name} = {value}")
        if purge := instance.server.innodb.purge_statement:
            instance.query(purge)
        yield
        for name, text in reversed(list(zip(_WHILE_SETTLING, previous, strict=True))):
            instance.query(f"SET GLOBAL {name} = {text}")

    def is_flushed(self, instance: Instance) -> bool:
        """Return whether purge has ended, as purging writes too, and at most one page is dirty.

        MySQL makes one page dirty again after each checkpoint.
        """
        if self.history_length(instance) and not _has_idle_purge(instance):
            return False
        [[_, dirty]] = instance.query("SHOW GLOBAL STATUS LIKE 'Innodb_buffer_pool_pages_dirty'")
        return int(dirty) <= 1

    def history_length(self, instance: Instance) -> int:
        return int(instance.query(instance.server.innodb.history_length_query)[0][-1])

    def event_counters(self, instance: Instance) -> dict[str, str]:
        name = instance.server.innodb.checkpoint_status_variable
        return {"checkpoint": str(instance.query(f"SHOW GLOBAL STATUS LIKE '{name}'"))}

    def cached_pages(self, instance: Instance) -> PageCounts:
        cached = PageCounts()
        for quoted, pages in instance.query(_CACHED_PAGES):
            names = [name.replace("``", "`") for name in re.findall(r"`((?:[^`]|``)*)`", quoted)]
            if len(names) > 1:  # a partition's name follows its table's name
                cached[names[0], names[1]] += int(pages)
        return cached

    def read_sizes(self, context: StorageContext) -> TableSizes:
        return innodb_sizes(
            context.instance, context.variant, context.dataset, context.files, self.punches_holes
        )

    def table_pages(self, instance: Instance, dataset: Dataset) -> PageCounts:
        DIALECTS[self.family].analyse(instance, dataset)
        totals = PageCounts()
        for partition, pages in leaf_pages(instance).items():
            totals[partition.database, partition.table] += pages.total
        return totals

    def checkpoint_age_bytes(self, instance: Instance) -> int:
        status = instance.query("SHOW ENGINE INNODB STATUS")[0][-1]
        now, checkpoint = (re.findall(rf"(?m)^{name} +(\d+)", status)[-1] for name in _LOG_POSITIONS)
        return int(now) - int(checkpoint)

    def counters(self, instance: Instance) -> dict[str, int]:
        return read_write_counters(instance)

    def written_by(
        self, server: Server, variant: Variant, moved: dict[str, int], grown_bytes: int
    ) -> dict[str, int]:
        return written_bytes_by_kind(server, moved, parse_size(variant["page_size"]), grown_bytes)


_FILE_WRITES = """
    SELECT CASE
        WHEN event_name LIKE '%/innodb_log_file' THEN 'log'
        WHEN event_name LIKE '%/innodb_dblwr_file' THEN 'doublewrite'
        WHEN event_name LIKE '%/binlog' THEN 'binary_log'
        WHEN file_name LIKE '%/undo\\_0__' THEN 'undo'
        WHEN event_name LIKE '%/innodb_data_file' THEN 'data'
        ELSE 'other' END AS kind, SUM(sum_number_of_bytes_write)
    FROM performance_schema.file_summary_by_instance GROUP BY kind"""


def _has_idle_purge(instance: Instance) -> bool:
    """Return whether this is MySQL 5.7, and its purge has ended. Its history can then stay above zero."""
    if instance.server.has_data_dictionary or instance.server.innodb.purge_statement:
        return False
    return "state: running but idle" in instance.query("SHOW ENGINE INNODB STATUS")[0][-1]


def read_write_counters(instance: Instance) -> dict[str, int]:
    """Return InnoDB's status variables, and any counts of the bytes written to each kind of file."""
    counts_by_file = instance.server.innodb.write_counters == "performance_schema"
    by_file = instance.query(_FILE_WRITES) if counts_by_file else []
    return global_status(instance.query, "Innodb_", "Binlog_bytes_written") | {
        f"file_{kind}_written": int(total) for kind, total in by_file
    }


def written_bytes_by_kind(
    server: Server, changes: dict[str, int], page_bytes: int, grown_bytes: int
) -> dict[str, int]:
    """Return a step's written bytes by kind, from the change of each counter.

    MySQL and MariaDB count them differently.
    """
    if server.innodb.write_counters == "global_status":
        doublewrite = changes["Innodb_dblwr_pages_written"] * page_bytes
        return {
            "log": changes["Innodb_os_log_written"],
            "data": max(changes["Innodb_data_written"] - doublewrite, 0),  # undo pages are not counted apart
            "doublewrite": doublewrite,
            "binary_log": changes["Binlog_bytes_written"],
        }
    if "file_data_written" not in changes:  # the experiment switched performance_schema off
        return {"log": changes["Innodb_os_log_written"]}
    kinds = ("log", "data", "doublewrite", "undo", "binary_log")
    written = {kind: changes.get(f"file_{kind}_written", 0) for kind in kinds}
    if (
        not server.has_data_dictionary
    ):  # before MySQL 8, these are in the system tablespace, and count as data
        del written["doublewrite"], written["undo"]
    # MySQL fills new extents with zeros, and counts that among its data writes.
    zeros = min(max(grown_bytes, 0), written["data"])
    return written | {"data": written["data"] - zeros, "file_growth": zeros}
