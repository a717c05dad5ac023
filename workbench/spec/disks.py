"""The filesystem under a folder, and whether figures taken on it mean what they seem to."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import psutil

_IN_MEMORY = ("tmpfs", "ramfs", "devtmpfs")
_SHARED = ("virtiofs", "9p", "vboxsf", "fakeowner", "fuse.grpcfuse", "fuse.sshfs", "nfs", "nfs4", "cifs")


@dataclass(frozen=True)
class Disk:
    folder: Path
    device: str
    filesystem: str
    options: str
    model: str | None
    free_bytes: int

    @classmethod
    def under(cls, folder: Path) -> "Disk":
        existing = next(path for path in (folder, *folder.parents) if path.exists())
        mounts = [
            mount for mount in psutil.disk_partitions(all=True) if existing.is_relative_to(mount.mountpoint)
        ]
        mount = max(
            reversed(mounts), key=lambda mount: len(mount.mountpoint)
        )  # the last covers those before it
        free_bytes = shutil.disk_usage(existing).free
        return cls(folder, mount.device, mount.fstype, mount.opts, _model(mount.device), free_bytes)

    @property
    def is_in_memory(self) -> bool:
        return self.filesystem in _IN_MEMORY or self.device.startswith(("/dev/zram", "/dev/ram"))


def concern(filesystem: str, options: str) -> str | None:
    if filesystem == "zfs" or "compress" in options:
        return (
            f"The disk's filesystem ({filesystem}) may compress by itself, which blurs sizes and writes. "
            "Choose a disk that does not."
        )
    if filesystem in _SHARED:
        return (
            f"The disk is reached through a sharing layer ({filesystem}), whose cost is in every time. "
            "Choose a disk of the machine that runs the server."
        )
    return None


def _model(device: str) -> str | None:
    block = Path("/sys/class/block", Path(device).name).resolve()
    files = (folder / "device" / "model" for folder in (block, block.parent))  # a partition's is its disk's
    return next((file.read_text().strip() for file in files if file.exists()), None)
