"""Write, check and read the files that hold a dump's rows."""

import os
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from workbench.agent.compressors import COMPRESSORS
from workbench.chunked.columns import escape_lines
from workbench.chunked.manifest import ChunkedError, ManifestTable, checksum

_FILE_BYTES = 32 << 20  # so that a table of few, long rows is restored in parallel too
_READ_BYTES = 1 << 20


class ChunkFiles:
    """The chunks in one dump's folder. They go by their names without the codec's suffix."""

    def __init__(self, folder: Path, codec: str | None, level: int | None = None) -> None:
        self._folder, self._level = folder, level
        self._compressor = COMPRESSORS.get(codec or "")

    def path(self, name: str) -> Path:
        return self._folder / (name + (self._compressor.suffix if self._compressor else ""))

    def write(
        self, stem: str, batches: Iterator[list[bytes]], most_rows: int
    ) -> Iterator[tuple[str, int, int]]:
        """Write the server's lines into as many chunks as they need.

        Yield each chunk's name, its rows and its checksum.
        """
        batches, part = filter(None, batches), 0
        lines = next(batches, [])
        while lines:
            name, rows, size_bytes, crc = f"{stem}-{part:05}.tsv", 0, 0, 0
            with self._created(name) as file:
                while lines and rows < most_rows and size_bytes < _FILE_BYTES:
                    taken, rest = lines[: most_rows - rows], lines[most_rows - rows :]
                    size_bytes += file.write(text := escape_lines(b"".join(taken)))
                    rows, crc = rows + len(taken), zlib.crc32(text, crc)
                    lines = rest or next(batches, [])
            yield name, rows, checksum(self.path(name)) if self._compressor else crc
            part += 1

    def size_of(self, table: ManifestTable) -> int:
        """Return the bytes of a table's chunks. Raise ChunkedError if one is missing."""
        return sum(self._existing(table, name).stat().st_size for name in table.chunks)

    def check(self, table: ManifestTable, name: str) -> None:
        """Raise ChunkedError unless the chunk is there, and has its recorded checksum."""
        if checksum(self._existing(table, name)) != table.chunks[name][1]:
            raise ChunkedError(f"The chunk {self.path(name).name} of the table {table.name} is damaged.")

    def count_rows(self, name: str) -> int:
        with self.plain(name) as path, Path(path).open("rb") as file:
            return sum(block.count(b"\n") for block in iter(lambda: file.read(_READ_BYTES), b""))

    @contextmanager
    def plain(self, name: str) -> Iterator[str]:
        """Yield a path from which the chunk's plain content can be read once."""
        path = self.path(name)
        if not self._compressor:
            yield str(path)
            return
        with (
            path.open("rb") as compressed,
            subprocess.Popen(
                self._compressor.decompress, stdin=compressed, stdout=subprocess.PIPE
            ) as process,
        ):
            assert process.stdout
            if sys.platform == "win32":  # where a pipe has no path
                with tempfile.TemporaryDirectory() as folder:
                    with (copy := Path(folder, "rows")).open("wb") as file:
                        shutil.copyfileobj(process.stdout, file)
                    yield copy.as_posix()
            else:
                yield f"/dev/fd/{process.stdout.fileno()}"
        if process.returncode:
            raise ChunkedError(f"{path.name} is damaged.")

    def _existing(self, table: ManifestTable, name: str) -> Path:
        if not (path := self.path(name)).is_file():
            raise ChunkedError(f"The chunk {self.path(name).name} of the table {table.name} is missing.")
        return path

    @contextmanager
    def _created(self, name: str) -> Iterator[IO[bytes]]:
        """Open a new chunk for writing, through the compressor if there is one."""
        with self.path(name).open("wb") as file:
            if not (compressor := self._compressor):
                yield file
            else:
                command = compressor.compress(self._level)
                with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=file) as process:
                    assert process.stdin
                    yield process.stdin
                if process.returncode:
                    raise ChunkedError(f"{compressor.program} could not write {self.path(name).name}.")
            if sys.platform == "linux":  # the disk then writes this file while we read the next rows
                file.flush()
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
