"""Lists the files in a folder or an archive, and reads each one without its compression."""

import bz2
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

import lz4.frame
import pyzstd
from zlib_ng import gzip_ng, zlib_ng

from workbench.model.errors import BadInput

READ_ERRORS: tuple[type[Exception], ...] = (
    *(OSError, EOFError, lzma.LZMAError, zlib.error, pyzstd.ZstdError),
    cast(type[Exception], zlib_ng.error),  # its stub declares an instance
    *(tarfile.TarError, zipfile.BadZipFile),
    RuntimeError,  # from lz4, and from a zip file that is encrypted or has an unknown compression
)
"""The exceptions that reading a missing or damaged file can raise, compressed or not."""
DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip_ng.open,  # the standard library's is too slow for a dump of many gigabytes
    ".zst": pyzstd.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
    ".lz4": lz4.frame.open,
}
"""The function that opens a compressed file, by the usual suffix of such a file."""
_SUFFIXES_BY_MAGIC = {
    b"\x1f\x8b": ".gz",
    b"\x28\xb5\x2f\xfd": ".zst",
    b"\x50\x2a\x4d\x18": ".zst",  # pzstd begins with a frame that can be skipped
    b"\xfd7zXZ\0": ".xz",
    **{b"BZh%d1AY" % level: ".bz2" for level in range(1, 10)},
    b"\x04\x22\x4d\x18": ".lz4",
}
HEAD_BYTES = 1 << 16
_BLOCK_BYTES = 1 << 20
_QUICK_LISTING_BYTES = 16 << 20


def decompressed(stored: Any) -> IO[bytes]:
    """Return a buffered stream's contents without the compression that its first bytes show, if any."""
    start = stored.peek(8)
    suffix = next((suffix for magic, suffix in _SUFFIXES_BY_MAGIC.items() if start.startswith(magic)), None)
    content: IO[bytes] = DECOMPRESSORS[suffix](stored, "rb") if suffix else stored
    return content


@contextmanager
def open_decompressed(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for reading bytes, and decompress it if it is compressed."""
    with path.open("rb") as stored, decompressed(stored) as content:
        yield content


def unpacked_name(file: Path) -> Path:
    """Return the path without the suffix of its compression, such as `.gz`."""
    return file.with_suffix("") if file.suffix.lower() in DECOMPRESSORS else file


@contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Turn an error from reading a file into a BadInput that names the file."""
    try:
        yield
    except READ_ERRORS as error:
        raise BadInput(f"{name} cannot be read: {error}") from None


@dataclass(eq=False)
class DataFile:
    """One of the user's files, which may be a member of an archive."""

    name: str
    size_bytes: int
    """The size as it is stored."""
    open_stored: Callable[[], Any]
    folder: str = ""
    """The folder within the archive or folder that the user named."""
    path: Path | None = None
    """The file itself, unless it is in an archive."""
    read_bytes: int = 0
    """How many of the stored bytes `blocks` has read."""

    @classmethod
    def at(cls, path: Path, folder: str = "") -> "DataFile":
        return cls(path.name, path.stat().st_size, partial(path.open, "rb"), folder, path)

    @property
    def plain_name(self) -> str:
        """The name without the suffix of its compression."""
        return unpacked_name(Path(self.name)).name

    @cached_property
    def head(self) -> bytes:
        """The first 64 KiB of the contents."""
        with self.open() as content:
            return content.read(HEAD_BYTES)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with naming_file(self.name), self.open_stored() as stored, decompressed(stored) as content:
            yield content

    def blocks(self) -> Iterator[bytes]:
        """Yield the contents in blocks, and keep `read_bytes` up to date."""
        with naming_file(self.name), self.open_stored() as stored, decompressed(stored) as content:
            while block := content.read(_BLOCK_BYTES):
                self.read_bytes = stored.tell()
                yield block


def list_files(path: Path, stack: ExitStack, is_quick: bool = False) -> list[DataFile] | None:
    """Return the files in a folder or an archive, or None for any other file. `stack` closes the archive.

    A tar archive can only be listed by reading all of it. With `is_quick`, only its first files are.
    """
    with naming_file(path.name):
        if path.is_dir():
            found = (file for file in sorted(path.rglob("*"), key=lambda one: one.parts) if file.is_file())
            return _visible(
                DataFile.at(file, _folder_of(file.relative_to(path).as_posix())) for file in found
            )
        head = DataFile.at(path).head
        if head.startswith((b"PK\3\4", b"PK\5\6")):
            return _zip_members(stack.enter_context(zipfile.ZipFile(path)))
        if head[257:262] == b"ustar":
            content = stack.enter_context(open_decompressed(path))
            return _visible(_tar_members(stack.enter_context(tarfile.TarFile(fileobj=content)), is_quick))
    return None


def _zip_members(archive: zipfile.ZipFile) -> list[DataFile] | None:
    if {"[Content_Types].xml", "META-INF/manifest.xml"} & set(archive.namelist()):
        return None  # a workbook
    return _visible(
        _member(entry.filename, entry.file_size, partial(archive.open, entry))
        for entry in archive.infolist()
        if not entry.is_dir()
    )


def _tar_members(archive: tarfile.TarFile, is_quick: bool) -> Iterator[DataFile]:
    for entry in archive:
        if entry.isfile():
            file = _member(entry.name, entry.size, partial(archive.extractfile, entry))
            _ = file.head  # read now, because going back in a compressed archive means starting again
            yield file
        if is_quick and entry.offset_data + entry.size > _QUICK_LISTING_BYTES:
            return


def _member(name: str, size_bytes: int, open_stored: Callable[[], Any]) -> DataFile:
    name = name.replace("\\", "/")  # as PowerShell's Compress-Archive writes it
    return DataFile(PurePosixPath(name).name, size_bytes, open_stored, _folder_of(name))


def _folder_of(name: str) -> str:
    return "/".join(PurePosixPath(name).parent.parts)


def _visible(files: Iterable[DataFile]) -> list[DataFile]:
    """Return the files without those that the system or a version control keeps beside them."""
    return [
        file
        for file in files
        if not any(part.startswith((".", "__MACOSX")) for part in (*file.folder.split("/"), file.name))
    ]
