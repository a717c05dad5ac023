"""A user's MySQL dump, read by a throwaway server."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from workbench.cancel import Cancel
from workbench.datasets.prepared import Manifest
from workbench.datasets.source import Source, Workshop
from workbench.errors import BadInput
from workbench.runtimes.base import Limits
from workbench.servers.base import ADMIN, CLIENT, Server, Setup
from workbench.servers.instance import Instance
from workbench.variant import Value

_LIMIT_SECONDS = 48 * 3600
_READER_SETTINGS: dict[str, Value] = {
    # Nothing is measured on this server and it is thrown away, so it need not be safe or strict.
    "innodb_buffer_pool_size": "256M",
    "innodb_flush_log_at_trx_commit": 0,
    "innodb_doublewrite": False,
    "innodb_strict_mode": False,
    "event_scheduler": False,
}


@dataclass(frozen=True)
class Dump(Source):
    files: tuple[Path, ...]

    @property
    def title(self) -> str:
        return ", ".join(file.name for file in self.files)

    def rough_bytes(self) -> int:
        return sum(file.stat().st_size * (1 if file.suffix.lower() == ".sql" else 5) for file in self.files)

    def _identity(self, reader: Server, cancel: Cancel) -> str:
        digests = []
        for file in self.files:
            digest = hashlib.sha256()
            with file.open("rb") as content:
                while chunk := content.read(1 << 22):
                    cancel.check()
                    digest.update(chunk)
            digests.append(digest.hexdigest())
        # The reader counts: version comments let one dump give each server other columns.
        return f"{reader.software.name} {digests}"

    def _write(self, folder: Path, workshop: Workshop) -> None:
        reader, progress = workshop.obtain_reader(), workshop.progress
        progress(f"Starting {reader.title} to read {self.title}")
        with workshop.runtime.site(reader.software, workshop.workspace.default_disk, workshop.cancel) as site:
            instance = Instance(reader, site, workshop.cancel, log=lambda line: None)
            with instance.watched():
                instance.initialise(Setup(_READER_SETTINGS, reader.defaults(1, buffered=False)), Limits())
                notes = site.agent.call(
                    "read_dump",
                    admin=ADMIN,
                    login=instance.login(CLIENT),
                    paths=[str(site.share(file)) for file in self.files],
                    progress=progress,
                    limit_seconds=_LIMIT_SECONDS,
                )
                exported = site.agent.call(
                    "export",
                    login=instance.login(CLIENT, "SET sql_mode = ''"),
                    folder=str(site.folder / "rows"),
                    progress=progress,
                    limit_seconds=_LIMIT_SECONDS,
                )
            if not any(table["rows"] for table in exported["tables"]):
                raise BadInput(f"{self.title} holds no rows. List the schema and the data under `files`.")
            site.collect(site.folder / "rows", folder)
        notes = [f"The dump was read by {reader.title}.", *notes, *exported["notes"]]
        TypeAdapter(Manifest).validate_python({**exported, "notes": notes}).save(folder)
