"""Describes the disk under a folder, and whether figures that are measured on it can be trusted."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import psutil

from workbench.model.paths import nearest_existing
from workbench.model.units import format_bytes

_IN_MEMORY = ("tmpfs", "ramfs", "devtmpfs")
_VIRTUAL = re.compile("virtual|qemu|vbox|elastic block|persistentdisk", re.IGNORECASE)
_SHARED = ("virtiofs", "9p", "vboxsf", "fakeowner", "fuse.grpcfuse", "fuse.sshfs", "nfs", "nfs4", "cifs")


@dataclass(frozen=True)
class Disk:
    """A folder, and the device and filesystem that hold it."""

    folder: Path
    device: str
    filesystem: str
    options: str
    model: str | None
    kind: str
    free_bytes: int | None
    """The free space, or None for a disk that only a Docker engine can see."""

    @classmethod
    def remote(cls, folder: Path, machine: str) -> "Disk":
        """Return the disk of a folder on another machine, about which nothing is known."""
        return cls(folder, machine, "unknown", "", None, "seen only by Docker", None)

    @classmethod
    def under(cls, folder: Path) -> "Disk":
        """Return the disk that holds this folder of this machine. The folder need not exist yet."""
        existing = nearest_existing(folder).resolve()
        mounts = [
            mount for mount in psutil.disk_partitions(all=True) if existing.is_relative_to(mount.mountpoint)
        ]
        # Of several mounts on one folder, the last hides those before it.
        mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
        if not mount:  # a network share of Windows that has no drive letter
            return cls(
                folder, existing.drive, "cifs", "", None, "network share", shutil.disk_usage(existing).free
            )
        block = _whole_disk(mount.device)
        model = _read(block / "device/model") or _read(block / "device/name")
        kind = "ZFS pool" if mount.fstype == "zfs" else _kind(block, model)
        return cls(
            folder, mount.device, mount.fstype, mount.opts, model, kind, shutil.disk_usage(existing).free
        )

    @property
    def is_local(self) -> bool:
        return self.free_bytes is not None

    @property
    def is_in_memory(self) -> bool:
        return self.filesystem in _IN_MEMORY or self.device.startswith(("/dev/zram", "/dev/ram"))

    @property
    def why_not_usable(self) -> str | None:
        """Why the disk cannot be measured, as the rest of a sentence that begins with its name.

        None if it can.
        """
        if self.is_in_memory:
            return f"is in memory ({self.filesystem}), so nothing would reach a disk. Name another folder."
        if self.is_local and self.folder.exists() and not os.access(self.folder, os.W_OK | os.X_OK):
            return "is not writable for you. Name a folder of your own on that disk."
        return None

    def __str__(self) -> str:
        if self.free_bytes is None:
            return f"on {self.device}, {self.kind}"
        free = format_bytes(self.free_bytes)
        return f"{self.model or self.device}, {self.kind}, {self.filesystem}, {free} free"


def machine_disks() -> list[Disk]:
    """Return one disk for each mounted device of this machine that could hold a database."""
    disks: dict[str, Disk] = {}
    for mount in sorted(psutil.disk_partitions(all=True), key=lambda mount: len(mount.mountpoint)):
        folder = Path(mount.mountpoint)
        is_storage = mount.device.startswith("/dev/") or folder.drive or mount.fstype in ("zfs", *_SHARED)
        is_usable = "rw" in mount.opts.split(",") and not folder.is_relative_to("/boot")
        is_usable = is_usable and os.access(folder, os.X_OK) and folder.is_dir()
        if (
            is_storage
            and is_usable
            and mount.device not in disks
            and not (disk := Disk.under(folder)).is_in_memory
        ):
            disks[mount.device] = disk
    return list(disks.values())


def is_sharing_layer(filesystem: str) -> bool:
    """Return whether this type of filesystem shares files over a network or into a virtual machine."""
    return filesystem in _SHARED or (filesystem.startswith("fuse.") and filesystem != "fuse.zfs")


def filesystem_warning(filesystem: str, options: str) -> str | None:
    """Return a warning if this filesystem or its mount options would distort the figures."""
    if filesystem == "zfs":
        return (
            "The disk's filesystem (zfs) may compress by itself, and reports sizes some seconds late. "
            'Set filesystem = "zfs" to measure on it, or choose another disk.'
        )
    if "compress" in options:
        return (
            f"The disk's filesystem ({filesystem}) may compress by itself, which blurs sizes and writes. "
            "Choose a disk that does not compress."
        )
    if is_sharing_layer(filesystem):
        return (
            f"The disk is reached through a sharing layer ({filesystem}), which slows every step. "
            "Choose a disk of the machine that runs the server."
        )
    return None


def _whole_disk(device: str) -> Path:
    """Return the folder in /sys of the disk below any partition, LVM, encryption or RAID.

    The first member of an array stands for all.
    """
    block = Path("/sys/class/block", Path(device).resolve().name).resolve()
    while members := sorted(block.glob("slaves/*")):
        block = members[0].resolve()
    return block.parent if (block / "partition").exists() else block


def _kind(block: Path, model: str | None) -> str:
    # A virtual disk claims to spin whatever lies beneath it.
    if block.name.startswith(("vd", "xvd", "loop", "nbd", "rbd")) or _VIRTUAL.search(model or ""):
        return "virtual disk"
    if block.name.startswith("nvme"):
        return "NVMe SSD"
    return {"1": "HDD", "0": "SSD"}.get(_read(block / "queue/rotational") or "", "unknown kind")


def _read(file: Path) -> str | None:
    return file.read_text(encoding="utf-8").strip() if file.is_file() else None
