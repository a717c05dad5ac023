"""The programs that compress backups. All of them read and write streams."""

from typing import NamedTuple


class Compressor(NamedTuple):
    program: str
    suffix: str
    levels: range
    is_threaded: bool = False

    def compress(self, level: int | None, threads: int = 1) -> list[str]:
        """Without a level, the program's own."""
        strength = [] if level is None else [f"-{level}"]
        return [self.program, "-c", *strength, *([f"-T{threads}"] if self.is_threaded else [])]

    @property
    def decompress(self) -> list[str]:
        return [self.program, "-dc"]


COMPRESSORS = {
    "gzip": Compressor("gzip", ".gz", range(1, 10)),
    "lz4": Compressor("lz4", ".lz4", range(1, 13)),
    "zstd": Compressor("zstd", ".zst", range(1, 20), is_threaded=True),
    "xz": Compressor("xz", ".xz", range(10), is_threaded=True),
}
