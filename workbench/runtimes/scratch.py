"""Scratch folders. Each is written down before it is made, so that even a crash loses track of none."""

import json
import secrets
import shutil
import subprocess
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath

import psutil

from workbench.paths import user_cache

SHARED_MEMORY = PurePosixPath("/dev/shm")


@dataclass
class Scratch:
    disk: str
    name: str
    dataset: str | None = None
    """The OpenZFS dataset that is made for it."""
    processes: list[tuple[int, float]] = field(default_factory=list)
    """The id and start time of each local process that works in it."""

    @classmethod
    def reserve(cls, disk: Path, parent_dataset: str | None = None) -> "Scratch":
        name = f"workbench-{secrets.token_hex(6)}"
        scratch = cls(str(disk), name, parent_dataset and f"{parent_dataset}/{name}")
        scratch._save()
        return scratch

    @classmethod
    def outstanding(cls) -> list["Scratch"]:
        return [cls(**json.loads(entry.read_text())) for entry in sorted(_ledger().glob("*.json"))]

    def __enter__(self) -> "Scratch":
        return self

    def __exit__(self, *exception: object) -> None:
        self.sweep()

    @property
    def path(self) -> Path:
        return Path(self.disk, self.name)

    def remember(self, pid: int) -> None:
        self.processes.append((pid, psutil.Process(pid).create_time()))
        self._save()

    def sweep(self) -> None:
        """End its processes and remove what the agent has not. It stays on the list until it is gone."""
        for pid, started in self.processes:
            with suppress(psutil.Error):
                # The start time tells our process from a later one with the same id.
                if (process := psutil.Process(pid)).create_time() == started:
                    process.kill()
                    process.wait(5)
        for folder in (self.path, Path(SHARED_MEMORY, self.name)):
            shutil.rmtree(folder, ignore_errors=True)
        if self.dataset_remains():
            subprocess.run(["zfs", "destroy", "-r", str(self.dataset)], capture_output=True, check=False)
        if not self.path.exists() and not self.dataset_remains():
            self._entry.unlink(missing_ok=True)

    def dataset_remains(self) -> bool:
        if not self.dataset or not shutil.which("zfs"):
            return False
        return not subprocess.run(["zfs", "list", self.dataset], capture_output=True, check=False).returncode

    @property
    def _entry(self) -> Path:
        return _ledger() / f"{self.name}.json"

    def _save(self) -> None:
        draft = self._entry.with_suffix(".draft")
        draft.write_text(json.dumps(asdict(self)))
        draft.replace(self._entry)


def _ledger() -> Path:
    folder = user_cache() / "scratch-folders"
    folder.mkdir(exist_ok=True)
    return folder
