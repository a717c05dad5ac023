"""Readings of a server's file sizes and counters, and the differences between two readings."""

from dataclasses import dataclass

from workbench.agent.files import Sizes
from workbench.agent.load_generator.stats import LoadStats
from workbench.databases.servers.instance import Instance
from workbench.model.histogram import encode
from workbench.model.records import Sample
from workbench.options.filesystems.base import MountPlan

_IDLE_BYTES = 16 << 10  # an idle server still marks its checkpoints


@dataclass(frozen=True)
class Reading:
    """A server's counters and file sizes at one moment."""

    process: dict[str, float]
    device: dict[str, int] | None
    """The counters below the filesystem, if the trial has a device or pool of its own."""
    files: Sizes
    mounting: MountPlan

    @classmethod
    def take(cls, instance: Instance, mounting: MountPlan) -> "Reading":
        process, device = instance.counters(), instance.agent.volume.device_counters()
        return cls(process, device, instance.agent.volume.sizes(folder=str(instance.layout.data)), mounting)

    def since(self, before: "Reading", counter: str) -> tuple[int, str] | tuple[None, None]:
        """Return the growth of `written_bytes` or `read_bytes`, and where it was counted."""
        if self.device and before.device:
            return self.device[counter] - before.device[counter], self.mounting.counted_at
        if counter not in self.process or self.mounting.hides_process_writes:
            return None, None
        return max(int(self.process[counter] - before.process[counter]), 0), "process"

    def emulation_since(self, before: "Reading") -> tuple[float, float] | None:
        """Return the disk emulator's processor seconds and its share of late replies. None on a real disk."""
        if not self.device or not before.device or "emulated_requests" not in self.device:
            return None
        moved = {name: total - before.device[name] for name, total in self.device.items()}
        return moved["emulator_cpu_microseconds"] / 1e6, moved["late_requests"] / (
            moved["emulated_requests"] or 1
        )

    def is_idle_since(self, before: "Reading") -> bool:
        """Return whether next to nothing was written since the earlier reading.

        The process counts too, because what it wrote to the page cache has yet to reach the device.
        """
        by_process = self.process.get("written_bytes", 0) - before.process.get("written_bytes", 0)
        # Other work may keep a whole pool from ever being idle.
        below = 0 if self.mounting.counted_at == "pool" else self.since(before, "written_bytes")[0] or 0
        return max(by_process, below) <= _IDLE_BYTES


def allocated_bytes(files: Sizes) -> int:
    return sum(allocated for allocated, _ in files.values())


def length_bytes(files: Sizes) -> int:
    return sum(length for _, length in files.values())


class Activity:
    """Derives the fields of a step's samples that are counted from its earlier samples."""

    def __init__(self, instance: Instance, step: str, first: Reading) -> None:
        self.step, self._instance, self._first = step, instance, first
        self._origins = self._totals(first)
        self._stats = LoadStats()

    def complete(self, sample: Sample, now: Reading, stats: LoadStats, tool_read_bytes: float) -> Sample:
        """Add the reads, I/O operations and CPU time so far, and the latencies since the last call."""
        read_bytes, source = now.since(self._first, "read_bytes")
        if read_bytes is not None and source == "process":
            read_bytes += int(tool_read_bytes)
        io_operations, cpu_seconds = (
            None if total is None or origin is None else max(total - origin, 0)
            for total, origin in zip(self._totals(now), self._origins, strict=True)
        )
        # A step may connect its clients more than once, and they then count from zero again.
        recent = stats.since(self._stats) if stats.statements >= self._stats.statements else stats
        self._stats = stats
        return sample._replace(
            read_bytes=read_bytes,
            io_operations=None if io_operations is None else int(io_operations),
            cpu_seconds=cpu_seconds,
            p99_seconds=recent.percentile_seconds(99) if recent.buckets else None,
            latencies=encode(recent.buckets),
        )

    def _totals(self, now: Reading) -> tuple[int | None, float]:
        server_cpu_seconds = now.process.get("cpu_seconds", 0) - self._instance.tool_cpu_seconds
        return self._instance.agent.volume.io_operations(), server_cpu_seconds
