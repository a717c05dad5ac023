"""InnoDB's transparent page compression."""

from workbench.errors import Failure
from workbench.servers.base import Server
from workbench.servers.instance import Instance
from workbench.servers.mariadb import MariaDB
from workbench.storage.base import FileSizes
from workbench.storage.innodb import PAGE_SIZE, InnoDB
from workbench.units import format_bytes, parse_size
from workbench.variant import Axis, Value, Variant, one_of

_CODECS = ("zlib", "lz4", "lzo", "lzma", "bzip2", "snappy")  # in the order that files number them, from 1
_MYSQL_CODECS = _CODECS[:2]
_MYSQL_COMPRESSED_PAGE = 14

CODEC = Axis(
    "codec",
    "Codec",
    "lz4, lzo and snappy are fast; zlib is smaller; lzma and bzip2 are slow. MySQL has only zlib and lz4.",
    one_of((*_CODECS, "zstd", "none")),
    default="zlib",
    offered=_CODECS,
)


class PageCompressed(InnoDB):
    name = "page-compressed"
    title = "Page-compressed"
    help = "Each page is compressed as it is written, and the space that it saves is punched out of the file."
    axes = (CODEC, PAGE_SIZE)

    def why_not(self, server: Server, variant: Variant) -> str | None:
        codecs = _CODECS if isinstance(server, MariaDB) else _MYSQL_CODECS
        if variant["codec"] not in codecs:
            return (
                f"{server.title} cannot compress pages with {variant['codec']}; it has {', '.join(codecs)}."
            )
        if variant["page_size"] == "4k":
            return "Space is saved in whole 4k filesystem blocks, so a 4k page cannot shrink."
        return None

    def settings(self, server: Server, variant: Variant) -> dict[str, Value]:
        codec = {"innodb_compression_algorithm": variant["codec"]} if isinstance(server, MariaDB) else {}
        return super().settings(server, variant) | codec

    def server_options(self, server: Server, variant: Variant) -> list[str]:
        needs_provider = isinstance(server, MariaDB) and variant["codec"] != "zlib"
        return [f"--plugin-load-add=provider_{variant['codec']}"] if needs_provider else []

    def table_options(self, server: Server, variant: Variant) -> str:
        compression = (
            "PAGE_COMPRESSED=1" if isinstance(server, MariaDB) else f"COMPRESSION='{variant['codec']}'"
        )
        return f"{super().table_options(server, variant)} {compression}"

    def prove_files(self, instance: Instance, variant: Variant, files: FileSizes) -> list[str]:
        proof = super().prove_files(instance, variant, files)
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
            raise Failure(f"{largest} has no holes: this filesystem cannot punch them, so nothing is saved.")
        holes = f"{format_bytes(allocated_bytes)} allocated of {format_bytes(length_bytes)}"
        return [*proof, f"On disk, {largest} has {codec} pages and holes: {holes}."]

    def written_by(
        self, server: Server, variant: Variant, moved: dict[str, int], grown_bytes: int
    ) -> dict[str, int]:
        account = super().written_by(server, variant, moved, grown_bytes)
        if not isinstance(server, MariaDB):
            account.pop("data", None)  # MySQL counts these pages before it compresses them
        return account


def _codec_on_disk(instance: Instance, path: str, page_bytes: int) -> str | None:
    offsets = [page * page_bytes for page in range(8)]
    read = instance.agent.call("read_at", path=str(instance.data_folder / path), offsets=offsets, length=58)
    first, *others = (bytes.fromhex(header) for header in read if header)
    if isinstance(instance.server, MariaDB):  # the first page names the codec; the others flag its use
        numbers = [first[57] >> 5 for header in others if header[24] & 0x80]
    else:
        numbers = [header[27] for header in others if int.from_bytes(header[24:26]) == _MYSQL_COMPRESSED_PAGE]
    return _CODECS[numbers[0] - 1] if numbers else None
