"""InnoDB's transparent page compression."""

from dataclasses import replace

from workbench.agent.files import Sizes
from workbench.databases.servers.base import Server, ServerLayout, Setup
from workbench.databases.servers.instance import Instance
from workbench.databases.servers.settings import format_setting, is_equivalent
from workbench.model.dataset import Dataset, Table
from workbench.model.errors import Failure
from workbench.model.units import format_bytes, parse_size
from workbench.model.variant import Variant
from workbench.options.storage.base import CODEC
from workbench.options.storage.innodb import InnoDB

_CODECS = ("zlib", "lz4", "lzo", "lzma", "bzip2", "snappy")  # in the order that files number them, from 1
_MYSQL_COMPRESSED_PAGES = (14, 16)  # plain and encrypted
_HELP = "lz4, lzo and snappy are fast; zlib is smaller; lzma and bzip2 are slow. MySQL has only zlib and lz4."


class PageCompressed(InnoDB):
    """InnoDB tables whose pages are compressed as they are written, which leaves holes in their files."""

    name = "page-compressed"
    title = "Page-compressed"
    help = "Each page is compressed as it is written, and the space that it saves is punched out of the file."
    axes = (CODEC.narrowed(*_CODECS, help=_HELP), *InnoDB.axes)
    punches_holes = True
    searched = ({"codec": "lz4"}, {"codec": "zlib"})

    def why_not(self, server: Server, variant: Variant) -> str | None:
        codecs = _available_codecs(server)
        if variant["codec"] not in codecs:
            return (
                f"{server.title} cannot compress pages with {variant['codec']}; it has {', '.join(codecs)}."
            )
        if variant["page_size"] == "4k":
            return "Space is saved in whole 4k filesystem blocks, so a 4k page cannot shrink."
        doublewrite = format_setting(variant.get("settings.innodb_doublewrite", True))
        if (
            variant["encrypted"]
            and server.page_compression.doublewrite_fills_encrypted_pages
            and not is_equivalent(doublewrite, "off")
        ):
            return f"{server.product} punches no holes into encrypted pages unless innodb_doublewrite is off."
        return super().why_not(server, variant)

    def relative_duration(self, variant: Variant) -> float:
        return {"zlib": 1.25, "bzip2": 3, "lzma": 4}.get(str(variant["codec"]), 1)

    def setup(self, server: Server, variant: Variant, layout: ServerLayout) -> Setup:
        setup = super().setup(server, variant, layout)
        compression, codec = server.page_compression, variant["codec"]
        if compression.codec_variable:
            setup = replace(setup, settings=setup.settings | {compression.codec_variable: codec})
        if compression.codec_plugin and codec not in compression.built_in_codecs:
            plugin = compression.codec_plugin.format(codec=codec)
            setup = replace(setup, options=(*setup.options, f"--plugin-load-add={plugin}"))
        return setup

    def prove_data(self, instance: Instance, variant: Variant, dataset: Dataset, files: Sizes) -> list[str]:
        proof = super().prove_data(instance, variant, dataset, files)
        # The helper tables of a FULLTEXT index do not inherit the codec.
        tables = (path for path in files if path.endswith(".ibd") and "/fts_0" not in path.lower())
        largest = max(tables, key=lambda path: files[path][1])
        codec = _codec_on_disk(instance, largest, parse_size(variant["page_size"]))
        if codec != variant["codec"]:
            raise Failure(
                f"The pages of {largest} are compressed with {codec or 'nothing'}, not {variant['codec']}."
            )
        allocated_bytes, length_bytes = files[largest]
        if allocated_bytes >= length_bytes:
            raise Failure(f"{largest} has no holes, so nothing is saved. Can this filesystem punch holes?")
        holes = f"{format_bytes(allocated_bytes)} allocated of {format_bytes(length_bytes)}"
        return [*proof, f"On disk, {largest} has {codec} pages and holes: {holes}."]

    def written_by(
        self, server: Server, variant: Variant, moved: dict[str, int], grown_bytes: int
    ) -> dict[str, int]:
        written = super().written_by(server, variant, moved, grown_bytes)
        if server.page_compression.counts_writes_before_compression:
            written.pop("data", None)
        return written

    def row_format_options(self, server: Server, variant: Variant, table: Table | None = None) -> str:
        compression = server.page_compression.table_option.format(codec=variant["codec"])
        return f"{super().row_format_options(server, variant, table)} {compression}"


def _available_codecs(server: Server) -> list[str]:
    """Return the page codecs that are built into the server, or that an installed plugin adds."""
    built_in, plugin = server.page_compression.built_in_codecs, server.page_compression.codec_plugin
    return [
        codec
        for codec in _CODECS
        if codec in built_in or (plugin and server.has(f"{plugin.format(codec=codec)}.so"))
    ]


def _codec_on_disk(instance: Instance, path: str, page_bytes: int) -> str | None:
    """Return the codec that the first pages of a data file are compressed with, or None if they are not."""
    first, *others = filter(None, (instance.read(path, page * page_bytes, 58) for page in range(8)))
    if instance.server.page_compression.codec_recorded_in == "tablespace_flags":
        # The first page names the codec, and each other page has a flag that says whether it is compressed.
        numbers = [first[57] >> 5 for header in others if header[24] & 0x80]
    else:
        numbers = [
            header[27] for header in others if int.from_bytes(header[24:26]) in _MYSQL_COMPRESSED_PAGES
        ]
    return _CODECS[numbers[0] - 1] if numbers else None
