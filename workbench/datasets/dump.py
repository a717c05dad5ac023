"""A user's dump, read by a throwaway server."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from workbench.agent.dumps.base import UNREADABLE, unpacked
from workbench.cancel import Cancel
from workbench.datasets.prepared import Manifest
from workbench.datasets.source import Source, Workshop
from workbench.errors import BadInput
from workbench.runtimes.base import Limits, LineSink
from workbench.servers.base import ADMIN, CLIENT, Server, Setup
from workbench.servers.instance import Instance
from workbench.servers.tool import Tool
from workbench.variant import Value

_LIMIT_SECONDS = 48 * 3600
# Nothing is measured on this server and it is thrown away, so it need not be safe or strict.
_READER_SETTINGS: dict[str, dict[str, Value]] = {
    "mysql": {
        "innodb_buffer_pool_size": "256M",
        "innodb_flush_log_at_trx_commit": 0,
        "innodb_doublewrite": False,
        "innodb_strict_mode": False,
        "event_scheduler": False,
    },
    "postgres": {"fsync": False, "full_page_writes": False},
}
_OF_POSTGRES = re.compile(
    rb"\APGDMP|^(-- PostgreSQL database|SET (standard_conforming_strings|client_encoding|search_path)\b"
    rb"|COPY .* FROM stdin;)",
    re.MULTILINE,
)


def family_of(files: tuple[Path, ...]) -> str:
    """By what only pg_dump writes. A file that cannot be read is reported once a server reads it."""
    for file in files:
        with suppress(*UNREADABLE), unpacked(file) as content:
            if _OF_POSTGRES.search(content.read(1 << 16)):
                return "postgres"
    return "mysql"


@dataclass(frozen=True)
class Dump(Source):
    files: tuple[Path, ...]
    family: str = "mysql"

    @property
    def families(self) -> tuple[str, ...]:
        return (self.family,)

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
                instance.initialise(
                    Setup(_READER_SETTINGS[self.family], reader.defaults(1, buffered=False)), Limits()
                )
                notes = site.agent.call(
                    "read_dump",
                    admin=ADMIN,
                    login=instance.login(CLIENT),
                    paths=[str(site.share(file)) for file in self.files],
                    progress=progress,
                    limit_seconds=_LIMIT_SECONDS,
                )
                exported = _export(instance, progress)
            if not any(table["rows"] for table in exported["tables"]):
                raise BadInput(f"{self.title} holds no rows. List the schema and the data under `files`.")
            site.collect(site.folder / "rows", folder)
        notes = [f"The dump was read by {reader.title}.", *notes, *exported["notes"]]
        TypeAdapter(Manifest).validate_python({**exported, "notes": notes}).save(folder)


def _export(instance: Instance, progress: LineSink) -> Any:
    site = instance.site
    call = partial(
        site.agent.call, folder=str(site.folder / "rows"), progress=progress, limit_seconds=_LIMIT_SECONDS
    )
    if instance.server.family == "mysql":
        return call("export_mysql", login=instance.login(CLIENT, "SET sql_mode = ''"))
    schema_file = str(site.folder / "schema.sql")
    command = [
        *("env", *(f"{name}={value}" for name, value in instance.launch.tool_variables.items())),
        *(
            instance.server.program("pg_dump"),
            "--schema-only",
            "--no-owner",
            "--no-privileges",
            f"--file={schema_file}",
        ),
    ]
    Tool(instance, "Saving the schema", command, partial(site.start, limits=Limits())).wait(_LIMIT_SECONDS)
    return call(
        "export_postgres",
        login=instance.login(CLIENT, "SET row_security = off", "SET search_path = pg_catalog"),
        schema_file=schema_file,
    )
