"""The model of an emulated disk, which tells when each request is answered."""

import math
from typing import TypedDict

IO_BYTES = 256 << 10
"""The most that counts as one I/O operation, as on cloud volumes."""


class DiskFigures(TypedDict):
    """The figures of an emulated disk."""

    iops: float
    bytes_per_second: float
    latency_seconds: float
    spins: bool
    """Whether the latency is that of a seek, which a request avoids if it continues the previous one."""


class DiskModel:
    """A disk that serves one request after another, and saves up no credit while it is idle."""

    def __init__(self, figures: DiskFigures) -> None:
        self._figures = figures
        self._free_at = 0.0
        self._began_at = 0.0
        self._continuation = (-1, False)
        """The offset and direction of a request that would continue the previous one."""
        self._merged_bytes = 0

    def transfer(self, now: float, offset: int, size: int, is_write: bool) -> float:
        """Take a read or write that arrives now, and return the time of its reply."""
        figures, start = self._figures, max(now, self._free_at)
        transfer_seconds = size / figures["bytes_per_second"]
        continues = self._continuation == (offset, is_write)
        self._continuation = (offset + size, is_write)
        if continues and figures["spins"]:
            self._free_at = start + transfer_seconds
            return self._free_at
        # Adjacent requests that wait together merge into one operation.
        if continues and now < self._free_at and self._merged_bytes + size <= IO_BYTES:
            self._merged_bytes += size
        else:
            self._began_at, self._merged_bytes = start, size
        operations = 1 if figures["spins"] else math.ceil(self._merged_bytes / IO_BYTES)
        transfer_seconds = self._merged_bytes / figures["bytes_per_second"]
        self._free_at = self._began_at + max(operations / figures["iops"], transfer_seconds)
        return max(max(now, self._began_at) + figures["latency_seconds"], self._began_at + transfer_seconds)

    def flush(self, now: float) -> float:
        """Take a flush, and return the time of its reply.

        Writes are durable once they are answered. Only a spinning disk must wait for its platter.
        """
        if not self._figures["spins"]:
            return now
        self._free_at = max(now, self._free_at) + self._figures["latency_seconds"]
        return self._free_at
