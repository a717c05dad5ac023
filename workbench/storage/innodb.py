"""InnoDB without compression; the compressed kinds build on it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from workbench.agent.sql import string
from workbench.datasets.prepared import Dataset
from workbench.errors import Failure
from workbench.servers.base import Server
from workbench.servers.instance import Instance
from workbench.storage.base import FileSizes, Storage
from workbench.units import counted, parse_size
from workbench.variant import Axis, Value, Variant, size_among

PAGE_SIZE = Axis(
    "page_size",
    "Page size",
    "InnoDB's unit of reading and writing. Larger pages compress better, and cost more per changed row.",
    size_among(("4k", "8k", "16k", "32k", "64k")),
    default="16k",
    offered=("4k", "8k", "16k", "32k", "64k"),
    label="{} pages",
)


class InnoDB(Storage):
    name = "innodb"
    title = "InnoDB"
    help = "Plain InnoDB tables, with no compression."
    axes: tuple[Axis, ...] = (PAGE_SIZE,)

    def settings(self, server: Server, variant: Variant) -> dict[str, Value]:
        return {"innodb_page_size": variant["page_size"], "innodb_buffer_pool_size": variant["cache"]}

    def table_options(self, server: Server, variant: Variant) -> str:
        return "ENGINE=InnoDB ROW_FORMAT=DYNAMIC"

    def prove_tables(self, instance: Instance, variant: Variant, dataset: Dataset) -> list[str]:
        wanted = _options(self.table_options(instance.server, variant))
        for table in dataset.tables:
            [[engine, row_format, stored]] = instance.query(
                "SELECT engine, row_format, create_options FROM information_schema.tables "
                f"WHERE table_schema = {string(table.database)} AND table_name = {string(table.name)}"
            )
            actual = _options(stored) | _options(f"engine={engine} row_format={row_format}")
            for option, value in wanted.items():
                if actual.get(option) != value:
                    raise Failure(f"The table {table.name} has {option} {actual.get(option)}, not {value}.")
        shown = ", ".join(f"{option} {value}" for option, value in wanted.items())
        return [f"Read back from {counted(len(dataset.tables), 'table')}: {shown}."]

    def prove_files(self, instance: Instance, variant: Variant, files: FileSizes) -> list[str]:
        if not any(path.endswith(".ibd") for path in files):
            raise Failure("The tables have no files of their own to measure. Keep innodb_file_per_table on.")
        return []

    @contextmanager
    def flushing(self, instance: Instance) -> Iterator[None]:
        eager = instance.server.flushing_settings
        [usual] = instance.query("SELECT " + ", ".join(f"@@{name}" for name in eager))
        for name, value in eager.items():
            instance.query(f"SET GLOBAL {name} = {value}")
        yield
        for name, text in reversed(list(zip(eager, usual, strict=True))):
            instance.query(f"SET GLOBAL {name} = {text}")

    def is_flushed(self, instance: Instance) -> bool:
        return (
            instance.server.has_purged(instance.query)
            and instance.query("SHOW GLOBAL STATUS LIKE 'Innodb_buffer_pool_pages_dirty'")[0][1] == "0"
        )

    def is_log(self, path: str) -> bool:
        return path.startswith(("#innodb_redo/", "ib_logfile", "binlog.", "aria_log"))

    def written_by(
        self, server: Server, variant: Variant, moved: dict[str, int], grown_bytes: int
    ) -> dict[str, int]:
        return server.written_by(moved, parse_size(variant["page_size"]), grown_bytes)


def _options(text: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+)=(\w+)", re.sub(r"[`'\"]", "", text.lower())))
