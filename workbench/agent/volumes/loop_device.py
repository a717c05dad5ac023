"""Loop devices, and the volume that is a kernel filesystem on one."""

import errno
import fcntl
import os
import stat
import struct
from contextlib import ExitStack, nullcontext, suppress
from functools import cached_property
from pathlib import Path

from workbench.agent import files
from workbench.agent.volumes.emulated_disk import EmulatedDisk
from workbench.agent.volumes.folder import FolderVolume, block_counters, run_tool

_GET_FREE, _CONFIGURE = 0x4C82, 0x4C0A
_AUTOCLEAR, _DIRECT_IO = 4, 16
_CONFIG = struct.Struct("I 56x I 240x")  # struct loop_config: the file, and lo_flags


class LoopDevice:
    """A new file as a block device. The device detaches with its last user, so a crash leaves none behind."""

    def __init__(self, file: Path, size_bytes: int, stack: ExitStack, is_emulated: bool = False) -> None:
        self.file = file
        self.emulator = EmulatedDisk(stack) if is_emulated else None
        with files.open_descriptor(file, os.O_RDWR | os.O_CREAT | os.O_EXCL) as backing:
            os.ftruncate(backing, size_bytes)
            if not is_emulated:
                # Only with this flag does the device take its disk's sector size, as direct I/O needs.
                with suppress(OSError):  # a disk without direct I/O is refused below
                    fcntl.fcntl(backing, fcntl.F_SETFL, os.O_DIRECT)
            served = self.emulator.serving(backing, file.with_suffix(".fuse")) if self.emulator else None
            with served or nullcontext(backing) as descriptor:
                while not self._attach(descriptor, stack):
                    pass
        self.statistics = self._sysfs_folder / "stat"
        if (self._sysfs_folder / "loop/dio").read_text().strip() != "1":
            raise OSError("This disk allows no direct I/O, so a volume on it would be read from memory.")

    def drop_page_cache(self) -> None:
        # An emulated disk takes its time anyway, and keeps it better if it need not wait for the real one.
        for path in (self.device,) if self.emulator else (self.device, self.file):
            files.evict_from_page_cache(str(path.parent), [path.name])

    def _attach(self, backing: int, stack: ExitStack) -> bool:
        """Attach the file to a free loop device. Return False if another program took that device first."""
        with files.open_descriptor(Path("/dev/loop-control")) as control:
            name = f"loop{fcntl.ioctl(control, _GET_FREE)}"
        self.device, self._sysfs_folder = Path("/dev", name), Path("/sys/block", name)
        if not self.device.exists():  # a container's /dev lacks devices that were added later
            major, minor = map(int, (self._sysfs_folder / "dev").read_text().split(":"))
            os.mknod(self.device, stat.S_IFBLK | 0o600, os.makedev(major, minor))
        descriptor = stack.enter_context(files.open_descriptor(self.device, os.O_RDWR))
        try:
            fcntl.ioctl(descriptor, _CONFIGURE, _CONFIG.pack(backing, _AUTOCLEAR | _DIRECT_IO))
        except OSError as error:
            if error.errno != errno.EBUSY:  # EBUSY means that another program took the device
                raise
            return False
        return True


class LoopVolume(FolderVolume):
    """A new filesystem, such as ext4 or XFS, in a file of the scratch folder."""

    def __init__(
        self,
        scratch: Path,
        stack: ExitStack,
        size_bytes: int,
        formatting: list[str],
        options: str,
        is_emulated: bool = False,
    ) -> None:
        self.home = scratch / "volume"
        self.home.mkdir()
        self._loop = LoopDevice(scratch / "volume.img", size_bytes, stack, is_emulated)
        self.emulators = [self._loop.emulator] if self._loop.emulator else []
        run_tool(*formatting, self._loop.device)
        run_tool("mount", "-o", options, self._loop.device, self.home)
        stack.callback(run_tool, "umount", "--lazy", self.home)

    def device_counters(self) -> dict[str, int]:
        return block_counters(*self._block_statistics) | self.emulator_counters()

    @cached_property
    def _block_statistics(self) -> list[Path]:
        return [self._loop.statistics]

    def drop_page_cache(self) -> None:
        super().drop_page_cache()
        self._loop.drop_page_cache()
