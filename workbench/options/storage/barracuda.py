"""InnoDB's compressed row format, ROW_FORMAT=COMPRESSED."""

from workbench.databases.servers.base import Server
from workbench.model.dataset import Table
from workbench.model.units import KIB, parse_size
from workbench.model.variant import Axis, Variant, one_of_sizes
from workbench.options.storage.innodb import InnoDB

KEY_BLOCK_SIZE = Axis(
    "key_block_size",
    "Key block",
    "The size that each page must compress to. A page that does not fit is split, which costs time.",
    one_of_sizes(("1k", "2k", "4k", "8k", "16k")),
    default="8k",
    offered=("1k", "2k", "4k", "8k", "16k"),
)


class Barracuda(InnoDB):
    """InnoDB tables whose pages are compressed with zlib into blocks of a fixed size."""

    name = "barracuda"
    title = "Barracuda"
    help = "ROW_FORMAT=COMPRESSED: pages are packed with zlib into blocks of a fixed size."
    axes = (KEY_BLOCK_SIZE, *InnoDB.axes)
    searched = ({"key_block_size": "8k"}, {"key_block_size": "4k"})

    def why_not(self, server: Server, variant: Variant) -> str | None:
        page, block = variant["page_size"], variant["key_block_size"]
        if parse_size(page) > 16 * KIB:
            return f"Barracuda needs pages of 16k or less, not {page}."
        if parse_size(block) > parse_size(page):
            return f"A key block of {block} cannot be larger than the page of {page}."
        return super().why_not(server, variant)

    def relative_duration(self, variant: Variant) -> float:
        return 1.9 if parse_size(variant["key_block_size"]) >= 8 * KIB else 3.2

    def row_format_options(self, server: Server, variant: Variant, table: Table | None = None) -> str:
        block_kib = parse_size(variant["key_block_size"]) // KIB
        return f"ROW_FORMAT=COMPRESSED KEY_BLOCK_SIZE={block_kib}"
