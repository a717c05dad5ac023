"""One entry of a query log, and the splitting of a large log into its records."""

import re
from collections.abc import Iterator
from typing import IO

from workbench.model.errors import BadInput

Entry = tuple[bytes, int, float | None, bytes, bytes]
"""A statement's SQL, its count, its seconds if they were logged, its database, and its bound parameters.

It is a plain tuple, because a log has millions of entries. The last two are empty if they are not known.
"""
_BLOCK_BYTES, _MOST_RECORD_BYTES = 1 << 20, 64 << 20


def records(stream: IO[bytes], start: re.Pattern[bytes]) -> Iterator[tuple[bytes, ...]]:
    """Yield the groups of each match of `start`, followed by the text up to the next match.

    The pattern must begin with a line feed, and have at least one group.
    """
    rest, width = b"\n", start.groups + 1
    while block := stream.read(max(_BLOCK_BYTES, len(rest))):
        text = (rest + block).replace(b"\r\n", b"\n")
        _, *parts = start.split(text)
        # The last record may go on in the next block.
        last = start.search(text, text.rfind(b"\n", 0, len(text) - len(parts[-1]))) if parts else None
        rest = text[last.start() :] if last else text
        if len(rest) > _MOST_RECORD_BYTES:
            raise BadInput(f"one of its entries is larger than the limit of {_MOST_RECORD_BYTES >> 20} MiB.")
        yield from zip(*[iter(parts[:-width])] * width, strict=True)
    if found := start.match(rest):
        yield *found.groups(), rest[found.end() :]
