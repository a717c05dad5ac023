"""Measures an emulated disk from the inside, to show that this machine holds its figures."""

import math
import mmap
import os
import random
import time
from pathlib import Path
from statistics import median
from typing import TypedDict

from workbench.agent.files import open_descriptor
from workbench.agent.volumes.disk_model import IO_BYTES, DiskFigures

SMALL_BYTES = 4 << 10
_FILE_BYTES = 128 << 20
_SECONDS = 0.6
_LEAST_REQUESTS = 20


class MeasuredFigures(TypedDict):
    """What a probe found."""

    iops: float
    bytes_per_second: float
    latency_seconds: float


def write_probe_file(file: Path) -> None:
    with file.open("wb") as output:
        for _ in range(_FILE_BYTES >> 20):
            output.write(random.randbytes(1 << 20))  # so that no layer below can compress it
        output.flush()
        os.fsync(output.fileno())


def measure_latency(file: Path, figures: DiskFigures) -> float:
    """Return the median time of small random reads that each find the disk idle."""
    block, times, end = mmap.mmap(-1, SMALL_BYTES), list[float](), time.monotonic() + _SECONDS
    slot_seconds = 1 / small_requests_per_second(figures)
    with open_descriptor(file, os.O_RDONLY | os.O_DIRECT) as descriptor:
        while len(times) < 5 or time.monotonic() < end:
            began = time.monotonic()
            os.preadv(descriptor, [block], random.randrange(0, _FILE_BYTES, SMALL_BYTES))
            times.append(time.monotonic() - began)
            time.sleep(max(began + slot_seconds - time.monotonic(), 0))
    return median(times)


def measure(file: Path, figures: DiskFigures) -> MeasuredFigures:
    """Measure the latency, the rate of small random reads, and the throughput of a long read.

    The kernel queues each batch of requests, so that the disk stays busy without any threads here.
    """
    latency_seconds = measure_latency(file, figures)
    apart = range(0, _FILE_BYTES, 2 * SMALL_BYTES)  # adjacent requests would merge
    count = min(max(round(small_requests_per_second(figures) * _SECONDS), _LEAST_REQUESTS), len(apart))
    # The last reply comes one latency after its request began.
    seconds = _time_reads(file, random.sample(apart, count)) - figures["latency_seconds"]
    return MeasuredFigures(
        iops=(count - 1) / seconds,
        bytes_per_second=_throughput(file, figures),
        latency_seconds=latency_seconds,
    )


def small_requests_per_second(figures: DiskFigures) -> float:
    """Return the rate that the probe's small requests should reach."""
    return min(figures["iops"], figures["bytes_per_second"] / SMALL_BYTES)


def _time_reads(file: Path, offsets: list[int]) -> float:
    with open_descriptor(file) as descriptor:
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_RANDOM)
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        began = time.monotonic()
        for offset in offsets:
            os.posix_fadvise(descriptor, offset, SMALL_BYTES, os.POSIX_FADV_WILLNEED)
        for offset in offsets:
            os.pread(descriptor, 1, offset)
        return time.monotonic() - began


def _throughput(file: Path, figures: DiskFigures) -> float:
    requests = min(figures["bytes_per_second"] / IO_BYTES, math.inf if figures["spins"] else figures["iops"])
    size = min(max(round(requests * _SECONDS), _LEAST_REQUESTS) * IO_BYTES, _FILE_BYTES)
    block = mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_POPULATE)  # aligned, as direct I/O demands
    with open_descriptor(file, os.O_RDONLY | os.O_DIRECT) as descriptor:
        began = time.monotonic()
        return os.preadv(descriptor, [block], 0) / (time.monotonic() - began)
