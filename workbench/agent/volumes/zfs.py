"""ZFS volumes: a dataset in our own pool under zfs-fuse, or a child dataset in the user's OpenZFS pool."""

import subprocess
import time
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from workbench.agent import files
from workbench.agent.volumes.folder import FolderVolume, block_counters, run_tool
from workbench.agent.volumes.loop_device import LoopDevice

_LOG_BYTES = 1 << 30


class _Dataset(FolderVolume):
    """A volume that is the ZFS dataset `_name`."""

    _name: str

    @property
    def _pool(self) -> str:
        return self._name.partition("/")[0]

    def describe(self) -> dict[str, str]:
        listed = run_tool(
            "zfs", "get", "-H", "-o", "property,value", "compression,recordsize,compressratio", self._name
        )
        has_log = "\tlogs" in run_tool("zpool", "status", self._pool)
        properties = dict(line.split("\t") for line in listed.splitlines())
        return super().describe() | properties | {"slog": "yes" if has_log else "no", "dataset": self._name}

    def remove_datadir(self) -> None:
        run_tool("umount", self.home)
        run_tool("zfs", "destroy", "-r", self._name)

    def _unmount(self) -> None:
        with suppress(ChildProcessError):  # the run may be stopped while the dataset is unmounted
            run_tool("umount", "--lazy", self.home)

    def _create(self, properties: dict[str, str]) -> None:
        options = (word for name, value in properties.items() for word in ("-o", f"{name}={value}"))
        run_tool("zfs", "create", *options, self._name)


class ZfsFuseVolume(_Dataset):
    """A new pool under zfs-fuse.

    It needs a container, because zfs-fuse keeps its socket and its list of pools in fixed places.
    """

    def __init__(
        self,
        scratch: Path,
        stack: ExitStack,
        size_bytes: int,
        properties: dict[str, str],
        log_folder: str = "",
        is_emulated: bool = False,
    ) -> None:
        self.home = scratch / "volume"
        self._name = "workbench/trial"
        # As loop devices, the files have exact counters and stay out of the page cache.
        self._loops = [LoopDevice(scratch / "pool.img", size_bytes, stack, is_emulated)]
        devices: list[str | Path] = [self._loops[0].device]
        if log_folder:
            self._loops.append(LoopDevice(Path(log_folder, "log.img"), _LOG_BYTES, stack, is_emulated))
            devices += ["log", self._loops[1].device]
        self.emulators = [loop.emulator for loop in self._loops if loop.emulator]
        # `zpool import` examines every device in its folder, so that folder holds only ours.
        self._links = Path("/run/pool-devices")
        self._links.mkdir()
        for loop in self._loops:
            (self._links / loop.device.name).symlink_to(loop.device)
        self._start_daemon(stack)
        run_tool("zpool", "create", "-o", "ashift=12", "-m", "none", self._pool, *devices)
        self._create({**properties, "mountpoint": str(self.home)})
        stack.callback(self._unmount)

    def device_counters(self) -> dict[str, int]:
        return block_counters(*self._block_statistics) | self.emulator_counters()

    @cached_property
    def _block_statistics(self) -> list[Path]:
        return [loop.statistics for loop in self._loops]

    def sync(self) -> None:
        """Write out pending data.

        zfs-fuse has no `zpool sync`, but a snapshot closes the transaction group too.
        """
        super().sync()
        run_tool("zfs", "snapshot", f"{self._name}@sync")
        run_tool("zfs", "destroy", f"{self._name}@sync")

    def drop_page_cache(self) -> None:
        run_tool("zpool", "export", self._pool)
        for loop in self._loops:
            loop.drop_page_cache()
        run_tool("zpool", "import", "-d", self._links, self._pool)

    def _start_daemon(self, stack: ExitStack) -> None:
        command = ["zfs-fuse", "--no-daemon", "--no-kstat-mount", "--fuse-attr-timeout=0"]
        quiet = subprocess.DEVNULL
        daemon = stack.enter_context(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))
        stack.callback(daemon.kill)
        while daemon.poll() is None:
            with suppress(ChildProcessError):
                run_tool("zpool", "list")
                return
            time.sleep(0.05)
        raise ChildProcessError(f"zfs-fuse exited with status {daemon.returncode}.")


class OpenZfsVolume(_Dataset):
    """A new dataset in the user's pool. The pool itself is read and synced, but never exported or changed."""

    def __init__(self, scratch: Path, stack: ExitStack, properties: dict[str, str]) -> None:
        self.home = scratch / "volume"
        self.home.mkdir()
        parent = files.mount_of(scratch)[-2]
        self._name = f"{parent}/{scratch.name}"
        self._create({**properties, "mountpoint": "legacy"})  # so only our mount namespace mounts it
        stack.callback(self._destroy)
        self._mount()
        stack.callback(self._unmount)

    def device_counters(self) -> dict[str, int] | None:
        with suppress(ChildProcessError, ValueError):  # OpenZFS has these properties from 2.2 on
            # Only the disks themselves count; mirrors and other groups of disks report 0.
            listed = run_tool(
                "zpool", "get", "-Hp", "-o", "value", "read_bytes,write_bytes", self._pool, "all-vdevs"
            )
            counts = list(map(int, listed.split()))
            return (
                {"read_bytes": sum(counts[::2]), "written_bytes": sum(counts[1::2])} if any(counts) else None
            )
        return None

    def sync(self) -> None:
        super().sync()
        run_tool("zpool", "sync", self._pool)

    def drop_page_cache(self) -> None:
        run_tool("umount", self.home)
        self._mount()

    def _mount(self) -> None:
        run_tool("mount", "-t", "zfs", self._name, self.home)

    def _exists(self) -> bool:
        parent = self._name.rpartition("/")[0]
        return self._name in run_tool("zfs", "list", "-H", "-o", "name", "-d", "1", parent).splitlines()

    def _destroy(self) -> None:
        for _ in range(50):  # the dataset is busy until the last mount namespace that held it is gone
            with suppress(ChildProcessError):
                if self._exists():  # it is missing if a restore was stopped midway
                    run_tool(
                        "zfs", "destroy", "-r", self._name
                    )  # with any snapshot that a scheduler took of it
                return
            time.sleep(0.2)
