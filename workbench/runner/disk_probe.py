"""Measure a disk's syncs and random I/O without a database, and cache the result for later runs."""

import hashlib
import os
import sys
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from workbench.model.cancel import CancelToken
from workbench.model.errors import BadInput, Failure
from workbench.model.paths import user_cache
from workbench.model.records import DiskProbe
from workbench.options.filesystems.disks import Disk
from workbench.runtimes.base import AGENT, LineSink, Runtime

_PROBE = TypeAdapter(DiskProbe)
_FIGURES = TypeAdapter(dict[str, Any])


def probe_disk(disk: Disk, runtime: Runtime, progress: LineSink, cancel: CancelToken) -> DiskProbe:
    """Measure the disk, and cache the result for later runs on it."""
    if refusal := disk.why_not_usable:
        raise BadInput(f"{disk.folder} {refusal}")
    if disk.is_local:
        disk.folder.mkdir(parents=True, exist_ok=True)  # a new workspace has no folder yet
    lines: list[str] = []
    figures: dict[str, Any] = {}

    def on_line(line: str) -> None:
        """The program prints its figures as one JSON object. Every other line is for people."""
        lines.append(line)
        try:
            figures.update(_FIGURES.validate_json(line))
        except ValueError:
            progress(line)

    waiting = partial(progress, "Waiting for the disk")
    with (
        runtime.sandbox(AGENT, disk.folder, cancel, waiting=waiting) as sandbox,
        sandbox.agent.detect_sleep(),
    ):
        command = [sandbox.python, "-P", "-u", "-m", "workbench.agent.disk_benchmark", str(sandbox.folder)]
        program = sandbox.start_as_agent(command, on_line)
        for _ in cancel.polling("Probing the disk", 600):
            if ending := program.poll():
                break
        mount = sandbox.agent.service.describe_mount(str(sandbox.folder))
        if ending and ending.exit_status:
            raise Failure(f"The probe {ending}. {''.join(lines[-1:])}")
    remote_facts = {} if disk.is_local else mount
    facts = {**asdict(disk), **remote_facts, "folder": disk.folder.as_posix(), "taken": datetime.now(UTC)}
    probe = _PROBE.validate_python(facts | figures)
    partial_file = _cache_file(disk).with_suffix(f".{os.getpid()}")
    partial_file.write_bytes(_PROBE.dump_json(probe))
    partial_file.replace(_cache_file(disk))
    return probe


def last_probe(disk: Disk) -> DiskProbe | None:
    """Return the cached probe of this disk, if there is one."""
    with suppress(OSError, ValueError):  # there is none, or a power cut has emptied it
        return _PROBE.validate_json(_cache_file(disk).read_bytes())
    return None


def _cache_file(disk: Disk) -> Path:
    folder = user_cache() / "disk-probes"
    folder.mkdir(exist_ok=True)
    filesystem_id: object = disk.folder.as_posix()
    if sys.platform != "win32" and disk.is_local:
        filesystem_id = os.statvfs(disk.folder).f_fsid
    identity = (disk.device, disk.model, disk.options, filesystem_id)
    return folder / f"{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}.json"
