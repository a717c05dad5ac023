"""Starts the disk emulator for one file, and talks to it."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from workbench.agent import files
from workbench.agent.volumes.disk_model import DiskFigures

_MNT_DETACH = 2


class EmulatedDisk:
    """An emulator's process. Its disk is as fast as it can be until `emulate` gives it figures."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._lock = threading.Lock()

    @contextmanager
    def serving(self, data: int, mount_point: Path) -> Iterator[int]:
        """Start the emulator on an open file, and yield a descriptor of the file as the emulator serves it.

        The mount is detached afterwards, so it ends with whatever has kept that descriptor.
        """
        mount_point.touch()
        with files.open_descriptor("/dev/fuse", os.O_RDWR) as fuse:
            options = f"fd={fuse},rootmode=100000,user_id=0,group_id=0,allow_other"
            files.libc("mount", b"emulated-disk", bytes(mount_point), b"fuse", 0, options.encode())
            command = [
                sys.executable,
                "-P",
                "-m",
                "workbench.agent.volumes.disk_emulator",
                str(fuse),
                str(data),
            ]
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, text=True, pass_fds=(fuse, data)
            )
        self._stack.callback(self._process.wait)
        self._stack.callback(self._process.kill)
        try:
            self.counters()  # it answers once it has a mount namespace of its own
            with files.open_descriptor(mount_point, os.O_RDWR) as served:
                yield served
        finally:
            files.libc("umount2", bytes(mount_point), _MNT_DETACH)

    def emulate(self, figures: DiskFigures, overhead_seconds: float) -> None:
        """Follow these figures from now on. Replies come earlier by the time that they take to arrive."""
        self._ask({"figures": figures, "overhead_seconds": overhead_seconds})

    def lift_limits(self) -> None:
        """Answer as fast as possible again, so that cleaning up takes no emulated time."""
        with suppress(OSError):  # the emulator has been killed
            self._ask({"figures": None, "overhead_seconds": 0})

    @property
    def pid(self) -> int:
        return self._process.pid

    def counters(self) -> dict[str, int]:
        """Return `emulator_cpu_microseconds`, `emulated_requests` and `late_requests`."""
        return self._ask(None)

    def _ask(self, settings: object) -> dict[str, int]:
        assert self._process.stdout
        with self._lock:
            print(json.dumps(settings), file=self._process.stdin, flush=True)
            if not (line := self._process.stdout.readline()):
                raise ChildProcessError("The disk emulator has ended.")
        counters: dict[str, int] = json.loads(line)
        return counters
