"""Add a conda package's files to a tar archive, as they would be once installed.

Nothing is unpacked onto this machine's disk, which on Windows and macOS can lose the files' links, their
permissions, and names that differ only in case.
"""

import io
import json
import re
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, cast
from zipfile import ZipFile

import pyzstd

_UNUSED = ("info/", "include/", "share/terminfo/")  # the package's description, and files that we never use


def add_package(archive: tarfile.TarFile, package: Path, folder: str, runs_from: PurePosixPath) -> None:
    """Add the package's files below `folder`, readable by all, for programs that run from `runs_from`."""
    placeholders = _placeholders(package)
    with _open_part(package, "pkg") as files:
        for member in files:
            if member.isdir() or member.name.startswith(_UNUSED):
                continue
            content = files.extractfile(member) if member.isfile() else None
            if content and (entry := placeholders.get(member.name)):
                replaced = _with_prefix(content.read(), entry, str(runs_from).encode())
                content, member.size = io.BytesIO(replaced), len(replaced)
            member.name, member.pax_headers = f"{folder}/{member.name}", {}
            member.mode = 0o755 if member.mode & 0o100 else 0o644
            if member.islnk():
                member.linkname = f"{folder}/{member.linkname}"
            archive.addfile(member, content)


def _placeholders(package: Path) -> dict[str, dict[str, Any]]:
    """Return the package's entry for each file that names the folder in which the package was built."""
    with _open_part(package, "info") as files:
        listing = next(files.extractfile(member) for member in files if member.name == "info/paths.json")
        assert listing
        return {
            entry["_path"]: entry for entry in json.load(listing)["paths"] if "prefix_placeholder" in entry
        }


def _with_prefix(content: bytes, entry: dict[str, Any], prefix: bytes) -> bytes:
    placeholder = entry["prefix_placeholder"].encode()
    if entry.get("file_mode") != "binary":
        return content.replace(placeholder, prefix)
    # In a program, each string must keep its length.
    return re.sub(
        re.escape(placeholder) + rb"[^\0]*",
        lambda string: string[0].replace(placeholder, prefix).ljust(len(string[0]), b"\0"),
        content,
    )


@contextmanager
def _open_part(package: Path, part: str) -> Iterator[tarfile.TarFile]:
    """Open the part "info" or "pkg" of a .conda file as a stream. A .tar.bz2 file holds both in one."""
    if package.suffix != ".conda":
        with tarfile.open(package, "r|bz2") as files:
            yield files
        return
    with ZipFile(package) as parts:
        name = next(name for name in parts.namelist() if name.startswith(f"{part}-"))
        with (
            pyzstd.open(cast(BinaryIO, parts.open(name))) as stream,
            tarfile.open(fileobj=stream, mode="r|") as files,
        ):
            yield files
