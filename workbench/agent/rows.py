r"""The row files of a prepared dataset: one line a row, tabs between values, `\N` for NULL.

Text is UTF-8 with backslash escapes that SQL strings share, so a line becomes SQL without being parsed.
Binary values are hexadecimal.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

NULL = b"\\N"
STATEMENT_BYTES = 1 << 20  # what mysqldump writes by default
_ESCAPES = {b"\\": b"\\\\", b"\t": b"\\t", b"\n": b"\\n", b"\r": b"\\r", b"\0": b"\\0"}
_LITERALS = {"mysql": (b"'%b'", b"X'%b'"), "postgres": (b"E'%b'", b"decode('%b','hex')")}
_SPECIAL = re.compile(rb"[\\\t\n\r\0]")


def encode(value: bytes | None, binary: bool) -> bytes:
    if value is None:
        return NULL
    return value.hex().encode() if binary else _SPECIAL.sub(lambda match: _ESCAPES[match[0]], value)


def as_sql(lines: bytes, binary: Sequence[bool], family: str) -> bytes:
    """Whole lines as the list that follows VALUES."""
    text, raw = _LITERALS[family]
    row = b"(" + b",".join(raw if is_binary else text for is_binary in binary) + b")"
    values = lines[:-1].replace(b"'", b"''").replace(b"\n", b"\t").split(b"\t")
    filled = b",".join([row] * lines.count(b"\n")) % tuple(values)
    # A backslash in text is doubled, so these can only be whole NULL values.
    return filled.replace(raw % NULL, b"NULL").replace(text % NULL, b"NULL")


def seek_line(file: BinaryIO, offset: int) -> None:
    """Move to the first line that starts at or after the offset."""
    file.seek(max(offset - 1, 0))
    if offset:
        file.readline()


def batches(path: Path, part: int, parts: int) -> Iterator[bytes]:
    """One of several equal stretches of a file, a statement's worth of whole lines at a time."""
    size = path.stat().st_size
    end = size * (part + 1) // parts
    with path.open("rb") as file:
        seek_line(file, size * part // parts)
        while (left := end - file.tell()) > 0:
            lines = file.read(min(left, STATEMENT_BYTES))
            yield lines if lines.endswith(b"\n") else lines + file.readline()
