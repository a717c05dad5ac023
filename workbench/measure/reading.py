"""The sizes and counters of a server at one moment, and what lies between two such moments."""

from dataclasses import dataclass

from workbench.servers.instance import Instance
from workbench.storage.base import FileSizes


@dataclass(frozen=True)
class Reading:
    process: dict[str, float]
    device_written_bytes: int | None
    """None unless the trial has the device to itself."""
    files: FileSizes

    @classmethod
    def take(cls, instance: Instance) -> "Reading":
        call = instance.agent.call
        return cls(
            call("process_counters", pid_file=str(instance.pid_file)),
            call("device_written_bytes", scratch_folder=str(instance.site.folder)),
            call("sizes", folder=str(instance.data_folder)),
        )

    def written_since(self, before: "Reading") -> tuple[int, str] | tuple[None, None]:
        """Bytes sent to storage, and who counted them."""
        if self.device_written_bytes is not None and before.device_written_bytes is not None:
            return self.device_written_bytes - before.device_written_bytes, "device"
        written_bytes = self.process_bytes_since(before, "written_bytes")
        return (None, None) if written_bytes is None else (written_bytes, "process")

    def process_bytes_since(self, before: "Reading", counter: str) -> int | None:
        return (
            max(int(self.process[counter] - before.process[counter]), 0) if counter in self.process else None
        )


def allocated_bytes(files: FileSizes) -> int:
    return sum(allocated for allocated, _ in files.values())


def length_bytes(files: FileSizes) -> int:
    return sum(length for _, length in files.values())
