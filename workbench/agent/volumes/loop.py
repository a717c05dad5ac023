"""A new file as a block device. It detaches itself with its last user, so a crash leaves none behind."""

import errno
import fcntl
import os
import stat
import struct
from contextlib import ExitStack
from pathlib import Path

from workbench.agent import files

_GET_FREE, _CONFIGURE = 0x4C82, 0x4C0A
_AUTOCLEAR, _DIRECT_IO = 4, 16
_CONFIG = struct.Struct("I 56x I 240x")  # struct loop_config: the file, and lo_flags


class Loop:
    def __init__(self, file: Path, size_bytes: int, stack: ExitStack) -> None:
        self.file = file
        with files.opened(file, os.O_RDWR | os.O_CREAT | os.O_EXCL) as backing:
            os.ftruncate(backing, size_bytes)
            while not self._attach(backing, stack):
                pass
        self.statistics = self._facts / "stat"
        if (self._facts / "loop/dio").read_text().strip() != "1":
            raise OSError("This disk allows no direct I/O, so a volume on it would be read from memory.")

    def chill(self) -> None:
        for path in (self.device, self.file):
            files.evict(str(path.parent), [path.name])

    def _attach(self, backing: int, stack: ExitStack) -> bool:
        with files.opened(Path("/dev/loop-control")) as control:
            name = f"loop{fcntl.ioctl(control, _GET_FREE)}"
        self.device, self._facts = Path("/dev", name), Path("/sys/block", name)
        if not self.device.exists():  # a container's /dev does not follow the machine's
            major, minor = map(int, (self._facts / "dev").read_text().split(":"))
            os.mknod(self.device, stat.S_IFBLK | 0o600, os.makedev(major, minor))
        descriptor = stack.enter_context(files.opened(self.device, os.O_RDWR))
        try:
            fcntl.ioctl(descriptor, _CONFIGURE, _CONFIG.pack(backing, _AUTOCLEAR | _DIRECT_IO))
        except OSError as error:
            if error.errno != errno.EBUSY:  # somebody else was quicker
                raise
            return False
        return True
