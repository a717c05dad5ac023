"""Scratch folders. Each is recorded before it is made, so that even a crash loses track of none.

A folder's owner holds a lock on its record. A folder is therefore left over exactly when that lock is free.
"""

import json
import os
import secrets
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from shlex import quote

import psutil
from filelock import BaseFileLock, FileLock, Timeout

from workbench.model.paths import user_cache

SHARED_MEMORY = PurePosixPath("/dev/shm")
_EXIT_WAIT_SECONDS = 1.5


@dataclass
class Scratch:
    """The record of one scratch folder and of what was made for it. As a context, it cleans up on exit."""

    disk: str
    name: str
    dataset: str | None = None
    """The OpenZFS dataset that is made for the folder."""
    engine: str | None = None
    """The address of a Docker engine, while that engine may still hold containers or files of the folder."""
    is_here: bool = True
    """Whether the app sees the folder's disk. Otherwise only the Docker engine does."""
    mountpoint: str = "/"
    processes: list[tuple[int, float]] = field(default_factory=list)
    """The id and start time of each local process that works in the folder."""

    @classmethod
    def reserve(
        cls, disk: Path, parent_dataset: str | None = None, engine: str | None = None, is_here: bool = True
    ) -> "Scratch":
        """Choose a new folder name on the disk, then record and lock it. The folder itself is not made."""
        name = f"workbench-{secrets.token_hex(6)}"
        dataset = f"{parent_dataset}/{name}" if parent_dataset else None
        scratch = cls(disk.as_posix(), name, dataset, engine, is_here)
        if is_here:
            scratch.mountpoint = str(
                next(
                    folder
                    for folder in (disk.absolute(), *disk.absolute().parents)
                    if os.path.ismount(folder)
                )
            )
        scratch._lock.acquire(timeout=10)
        scratch._save()
        return scratch

    @classmethod
    def all_recorded(cls) -> list["Scratch"]:
        """Return every recorded scratch folder, whether it is in use or left over."""
        found = []
        for record_file in sorted(_records_folder().glob("*.json")):
            with suppress(FileNotFoundError, ValueError):  # just removed, or emptied by a power cut
                found.append(cls(**json.loads(record_file.read_bytes())))
        return found

    @classmethod
    def abandoned(cls) -> Iterator["Scratch"]:
        """Lock and yield each scratch folder that has no owner. The caller must clean it up."""
        for scratch in cls.all_recorded():
            with suppress(Timeout):
                scratch._lock.acquire(timeout=0)
                yield scratch

    def __enter__(self) -> "Scratch":
        return self

    def __exit__(self, *exception: object) -> None:
        self.clean_up()

    @property
    def path(self) -> Path:
        return Path(self.disk, self.name)

    def record_process(self, pid: int) -> None:
        """Record a local process, so that the clean-up ends it."""
        self.processes.append((pid, psutil.Process(pid).create_time()))
        self._save()

    def clean_up(self) -> None:
        """End the folder's processes and remove what the agent has left.

        The record stays until all is gone.
        """
        self._end_processes()
        if self.is_here:
            for folder in (self.path, Path(SHARED_MEMORY, self.name)):
                shutil.rmtree(folder, ignore_errors=True)
        if self._dataset_remains():
            subprocess.run(["zfs", "destroy", "-r", str(self.dataset)], capture_output=True, check=False)
        if not self.describe_leftovers():
            for suffix in (".draft", ".json", ".lock"):
                with suppress(PermissionError):  # on Windows, the lock's file goes only as it is released
                    self._record_file.with_suffix(suffix).unlink(missing_ok=True)
        self._lock.release()

    def describe_leftovers(self) -> str | None:
        """Return a message on what the clean-up has left and how to remove it, or None if nothing is left."""
        if self.engine:
            return f"The Docker engine {self.engine} may still hold parts of {self.name}. Start it."
        if self.is_here and not os.path.ismount(self.mountpoint):
            return (
                f"{self.path} may be left on a disk that is not mounted. "
                f"Mount it, or delete {self._record_file}."
            )
        if self.is_here and self.path.exists():
            return f"{self.path} cannot be removed. Check its permissions."
        if self._dataset_remains():
            return f"A dataset is left. Remove it with: sudo zfs destroy -r {quote(str(self.dataset))}"
        return None

    def _end_processes(self) -> None:
        """Wait for the processes to exit, then send SIGTERM, and only then SIGKILL.

        The agent may still be cleaning up, and a killed PostgreSQL would leave its shared memory behind.
        """
        for action in (psutil.Process.is_running, psutil.Process.terminate, psutil.Process.kill):
            for process in self._living_processes():
                with suppress(psutil.Error):
                    action(process)
            deadline = time.monotonic() + _EXIT_WAIT_SECONDS
            while any(self._living_processes()) and time.monotonic() < deadline:
                time.sleep(0.02)

    def _living_processes(self) -> Iterator[psutil.Process]:
        for pid, started in self.processes:
            with suppress(psutil.Error):
                # The start time tells our process from a later one with the same id.
                process = psutil.Process(pid)
                if process.create_time() == started and process.status() != psutil.STATUS_ZOMBIE:
                    yield process

    def _dataset_remains(self) -> bool:
        if not self.dataset or not shutil.which("zfs"):
            return False
        return not subprocess.run(["zfs", "list", self.dataset], capture_output=True, check=False).returncode

    @cached_property
    def _record_file(self) -> Path:
        return _records_folder() / f"{self.name}.json"

    @cached_property
    def _lock(self) -> BaseFileLock:
        return FileLock(self._record_file.with_suffix(".lock"), thread_local=False)

    def _save(self) -> None:
        draft = self._record_file.with_suffix(".draft")
        draft.write_text(json.dumps(asdict(self)), encoding="utf-8")
        draft.replace(self._record_file)


def _records_folder() -> Path:
    folder = user_cache() / "scratch-folders"
    folder.mkdir(exist_ok=True)
    return folder
