"""The disk probe: what a disk does without a database on it."""

import hashlib
import json
import os
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter

from workbench.cancel import Cancel
from workbench.errors import BadInput
from workbench.filesystems.disks import Disk
from workbench.helper import python_command, run_helper
from workbench.paths import user_cache
from workbench.records import DiskProbe
from workbench.runtimes.base import LineSink
from workbench.runtimes.scratch import Scratch

_PROBE = TypeAdapter(DiskProbe)


def probe_disk(disk: Disk, progress: LineSink, cancel: Cancel) -> DiskProbe:
    """Measure it now, and remember the result for later runs on that disk."""
    if refusal := disk.refusal:
        raise BadInput(f"{disk.folder} {refusal}")
    disk.folder.mkdir(parents=True, exist_ok=True)  # a new workspace
    figures = {}

    def take(line: str) -> None:
        if line.startswith("{"):
            figures.update(json.loads(line))
        else:
            progress(line)

    with Scratch.reserve(disk.folder) as scratch:
        scratch.path.mkdir(mode=0o700)
        run_helper(
            "Probing the disk",
            python_command("workbench.probe.measuring", str(scratch.path)),
            take,
            cancel,
            600,
        )
    found = _PROBE.validate_python(
        {**asdict(disk), "folder": str(disk.folder), "taken": datetime.now(UTC), **figures}
    )
    draft = _entry(disk).with_suffix(".draft")
    draft.write_bytes(_PROBE.dump_json(found))
    draft.replace(_entry(disk))
    return found


def last_probe(disk: Disk) -> DiskProbe | None:
    return (
        _PROBE.validate_json(_entry(disk).read_bytes())
        if disk.folder.exists() and _entry(disk).exists()
        else None
    )


def _entry(disk: Disk) -> Path:
    folder = user_cache() / "disk-probes"
    folder.mkdir(exist_ok=True)
    identity = (disk.device, disk.model, disk.options, os.statvfs(disk.folder).f_fsid)
    return folder / f"{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}.json"
