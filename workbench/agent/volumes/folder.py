"""The simplest volume, which is the scratch folder itself, and the base class of the others."""

import shutil
import subprocess
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

from workbench.agent import files
from workbench.agent.protocol import ExpectedError
from workbench.agent.volumes.disk_model import DiskFigures
from workbench.agent.volumes.emulated_disk import EmulatedDisk

DATADIR_NAME = "data"
"""The name of the server's data directory in a volume's `home`."""


class VolumeOptions(TypedDict, total=False):
    """The keyword arguments of the volume classes. Each class takes some of them."""

    size_bytes: int
    formatting: Sequence[str]
    """The mkfs command, without the device."""
    options: str
    """The mount options."""
    properties: dict[str, str]
    """The properties of a ZFS dataset."""
    log_folder: str
    """The folder for the file that backs a ZFS pool's separate log device."""
    is_emulated: bool
    """Whether each of the volume's devices lies behind a disk emulator."""


class FolderVolume:
    """The scratch folder on whatever filesystem its disk has.

    The app calls these methods as `agent.volume`.
    """

    emulators: Sequence[EmulatedDisk] = ()

    def __init__(self, scratch: Path, stack: ExitStack, **options: Any) -> None:
        """Make the volume in `scratch`, and register its clean-up on `stack`."""
        self.home = scratch

    def describe(self) -> dict[str, str]:
        """Return the `filesystem`, `device` and mount `options`, and any facts that a subclass adds."""
        return files.describe_mount(self.home)

    def sizes(self, folder: str) -> files.Sizes:
        return files.sizes(folder)

    def bytes_by_codec(self, folder: str, names: list[str]) -> dict[str, int]:
        """Return the bytes that these files take on disk, by codec, or an empty dict if that is unknown."""
        return {}

    def device_counters(self) -> dict[str, int] | None:
        """Return the block device's `read_bytes` and `written_bytes`.

        The result is None unless the filesystem holds nothing but this folder.
        """
        disk = self.home.parent
        _, _, device_number, root, *_ = files.mount_of(disk)
        statistics = Path("/sys/dev/block", device_number, "stat")
        if root != "/" or not disk.is_mount() or not statistics.exists():
            return None
        if {entry.name for entry in disk.iterdir()} - {self.home.name, "lost+found"}:
            return None
        return block_counters(statistics)

    def emulate(self, figures: DiskFigures, overhead_seconds: float) -> None:
        """Make the volume's emulated devices follow these figures from now on."""
        if not self.emulators:
            raise ExpectedError("This filesystem's volume cannot be put on an emulated disk.")
        self.sync()  # what was written so far must not take the emulated disk's time
        for emulator in self.emulators:
            emulator.emulate(figures, overhead_seconds)

    def emulator_counters(self) -> dict[str, int]:
        """Return the sums of the emulators' counters, which are none for a real disk."""
        total = Counter[str]()
        for emulator in self.emulators:
            total.update(emulator.counters())
        return total

    def io_operations(self) -> int | None:
        """Return how many reads and writes the volume's block devices have completed for all programs."""
        lines = [file.read_text().split() for file in self._block_statistics]
        return sum(int(fields[0]) + int(fields[4]) for fields in lines) if lines else None

    @cached_property
    def _block_statistics(self) -> list[Path]:
        statistics = Path("/sys/dev/block", files.mount_of(self.home)[2], "stat")
        return [statistics] if statistics.exists() else []

    def sync(self) -> None:
        files.sync(self.home)

    def remove_datadir(self) -> None:
        """Remove the data directory, so that a snapshot can be received in its place."""
        shutil.rmtree(self.home / DATADIR_NAME)

    def drop_page_cache(self) -> None:
        """Drop the stopped server's files from every cache."""
        files.evict_from_page_cache(str(self.home))


def block_counters(*statistics: Path) -> dict[str, int]:
    """Return the sums of the bytes read and written, from block devices' stat files in /sys."""
    sectors = [file.read_text().split() for file in statistics]
    return {
        "read_bytes": sum(int(fields[2]) for fields in sectors) * 512,
        "written_bytes": sum(int(fields[6]) for fields in sectors) * 512,
    }


def run_tool(*command: str | Path) -> str:
    """Run a program and return its output. Raise ChildProcessError with its message if it fails."""
    completed = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if completed.returncode:
        raise ChildProcessError(f"{command[0]} failed: {(completed.stderr or completed.stdout).strip()}")
    return completed.stdout
