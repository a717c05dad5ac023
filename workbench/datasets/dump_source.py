"""Prepares a dataset from a user's dump: a temporary server runs its statements and exports its rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter

from workbench.agent.dump_import.exported import ExportedDataset
from workbench.agent.dump_import.reader import DumpNotes, SampledTable
from workbench.databases.servers.base import ADMIN, CLIENT, Server, Setup
from workbench.databases.servers.instance import Instance
from workbench.databases.servers.tool_process import ToolProcess
from workbench.datasets.downsampling import downsample
from workbench.datasets.dumps.parts import Remarks
from workbench.datasets.dumps.script_writer import ScriptJob
from workbench.datasets.file_source import FileSource, sample_note
from workbench.datasets.inputs.contents import inspect_files
from workbench.datasets.joins import make_joinable
from workbench.datasets.progress import ProgressSink, run_with_progress
from workbench.datasets.source import PreparationContext
from workbench.model.dataset import Dataset, Manifest, Table
from workbench.model.errors import BadInput
from workbench.model.variant import Value
from workbench.runtimes.base import Limits, with_environment

_LIMIT_SECONDS = 48 * 3600
_MAX_NOTES = 40
# Nothing is measured on this server and it is discarded, so it need not be durable or strict.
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


def detect_dump_family(files: tuple[Path, ...]) -> str:
    """Return the family of the server that wrote the dump."""
    origin = inspect_files(files).origin
    return origin.family if origin else "mysql"


@dataclass(frozen=True)
class DumpSource(FileSource):
    """A dataset that comes from SQL scripts, pg_dump's archives, or the folder of a dump tool."""

    family: str = "mysql"
    product: str | None = field(default=None, kw_only=True)
    """The product that wrote the dump, such as "mariadb", if the dump shows it."""
    version: str | None = field(default=None, kw_only=True)
    encoding: str | None = field(default=None, kw_only=True)
    tables: tuple[str, ...] = field(default=(), kw_only=True)
    """The tables to read. If it is empty, all are read."""
    most_bytes: int | None = field(default=None, kw_only=True)
    """The size at which a sample gets fewer than `rows` rows."""

    @property
    def reader_family(self) -> str:
        return self.family

    def choose_reader(self, planned: Sequence[Server], others: Sequence[Server]) -> Server:
        """Return the server that is nearest to the one that wrote the dump, whatever the variants' order.

        Among equals, a user's image comes first for its extensions, and then a server that is needed anyway.
        """

        def distance(server: Server) -> tuple[object, ...]:
            is_image = not server.software.recipe
            is_new_enough = is_image or not self.version or server.is_at_least(self.version)
            newest_first = [] if is_image else [-int(part) for part in server.version.split(".")]
            return (
                self.product not in (None, server.product_key),
                [] if is_new_enough else newest_first,
                not is_image,
                server not in planned,
                others.index(server) if server in others else len(others),
                server.software.name,
            )

        return min((server for server in (*planned, *others) if server.family == self.family), key=distance)

    def _reading_key(self, reader: Server) -> str:
        # With version comments (/*!80000 ... */), one dump can give different servers different columns.
        key = f"{reader.software.name} {self.encoding} {self.tables}"
        return f"{key} {self.most_bytes}" if self.most_bytes else key

    def _write(self, folder: Path, context: PreparationContext) -> None:
        with TemporaryDirectory(dir=folder) as scratch:
            job = ScriptJob(
                self.files, self.family, Path(scratch), self.encoding, self.tables, self.rows, self.most_bytes
            )
            run_with_progress(f"Reading {self.title}", job.write, context.progress, context.cancel)
            remarks, reader = job.remarks(), context.obtain_reader()
            target = job.folder if remarks.awaits_sampling else folder
            manifest = _manifest(*self._run_script(job.script, reader, target, context), remarks, reader)
            if self.rows and remarks.awaits_sampling:
                downsample(Dataset(target, manifest), self.rows, folder, context.cancel)
            else:
                make_joinable(manifest, folder).save(folder)

    def _run_script(
        self, script: Path, reader: Server, folder: Path, context: PreparationContext
    ) -> tuple[DumpNotes, ExportedDataset]:
        """Run the script in a temporary server, and bring its tables into the folder as row files."""
        progress, runtime = context.progress, context.runtime
        progress(f"Starting {reader.title} to read {self.title}")
        disk = runtime.default_disk(context.workspace)
        with runtime.sandbox(reader.software, disk, context.cancel) as sandbox:
            instance = Instance(reader, sandbox, context.cancel, log=lambda line: None)
            with instance.reporting_crashes():
                setup = Setup(_READER_SETTINGS[self.family], reader.defaults(1, buffered=False))
                instance.initialise(setup, Limits())
                if reader.has_data_dictionary:
                    self._imitate_older_server(instance)
                read = sandbox.agent.using(_LIMIT_SECONDS, progress).read_dump(
                    admin=ADMIN, login=instance.login(CLIENT), script=str(sandbox.share(script))
                )
                exported = _export(instance, progress)
            if not any(table["rows"] for table in exported["tables"]):
                raise BadInput(f"{self.title} holds no rows. List the schema and the data under `files`.")
            sandbox.collect(sandbox.folder / "rows", folder)
        return read, exported

    def _imitate_older_server(self, instance: Instance) -> None:
        """Make MySQL 8 accept what MySQL 5 and MariaDB do, and give their tables the same collation."""
        instance.query("/*!80400 SET GLOBAL restrict_fk_on_non_standard_key = OFF */")
        if self.product == "mariadb" or (self.version or "").startswith("5."):
            instance.query("SET GLOBAL default_collation_for_utf8mb4 = utf8mb4_general_ci")


def _export(instance: Instance, progress: ProgressSink) -> ExportedDataset:
    """Export the server's tables into the sandbox's folder `rows`, and return the manifest's fields."""
    sandbox = instance.sandbox
    service = sandbox.agent.using(_LIMIT_SECONDS, progress)
    folder = str(sandbox.folder / "rows")
    if instance.server.family == "mysql":
        return service.export_mysql(instance.login(CLIENT), folder)
    schema_file = str(sandbox.folder / "schema.sql")
    flags = ("--schema-only", "--no-owner", "--no-privileges", "--no-comments", f"--file={schema_file}")
    command = with_environment(instance.launch.tool_variables, [instance.server.program("pg_dump"), *flags])
    ToolProcess(instance, "Saving the schema", command, partial(sandbox.start, limits=Limits())).wait(
        _LIMIT_SECONDS
    )
    return service.export_postgres(instance.login(CLIENT), schema_file, folder)


def _manifest(read: DumpNotes, exported: ExportedDataset, remarks: Remarks, reader: Server) -> Manifest:
    """Return the exported manifest with the tables' full sizes, and with all that the reading has noted."""
    manifest = TypeAdapter(Manifest).validate_python(exported)
    tables = _with_full_sizes(manifest.tables, read["sampled"]) if read["sampled"] else manifest.tables
    warnings = list(dict.fromkeys([*remarks.warnings, *read["warnings"]]))
    notes = [*warnings, *remarks.notes, *read["notes"], *manifest.notes, *_trigger_notes(manifest)]
    return replace(
        manifest,
        tables=tables,
        notes=(f"The dump was read by {reader.title}.", *sample_note(tables), *_limited(notes)),
        warnings=tuple(warnings[:_MAX_NOTES]),
        encodings=tuple(dict.fromkeys(remarks.encodings)),
    )


def _with_full_sizes(tables: Sequence[Table], sampled: Sequence[SampledTable]) -> tuple[Table, ...]:
    """Return the tables with the rows and bytes that they have in the whole dump."""
    factors = {
        (table["database"], table["name"]): (table["row_factor"], table["size_factor"]) for table in sampled
    }
    return tuple(
        replace(
            table, full_rows=round(table.rows * rows), full_logical_bytes=round(table.logical_bytes * size)
        )
        for table in tables
        for rows, size in [factors.get((table.database, table.name), (1, 1))]
    )


def _trigger_notes(manifest: Manifest) -> Iterator[str]:
    """Yield a note for each empty table into which a trigger inserts, as a script may count on that."""
    triggers = [program.sql for program in manifest.programs if program.kind == "trigger"]
    code = "\n".join([*triggers, *manifest.definitions]) if triggers else ""
    for table in manifest.tables:
        insert = rf"""INSERT\s+INTO\s+(?:\S+\.)?[`"]?{re.escape(table.name)}(?!\w)"""
        if not table.rows and re.search(insert, code, re.IGNORECASE):
            yield (
                f"The table {table.name} is empty. A trigger would fill it, but no trigger fires while a "
                "dump is read. If it should have rows, run the script in a server of your own, and dump that."
            )


def _limited(notes: list[str]) -> list[str]:
    notes = list(dict.fromkeys(notes))
    rest = len(notes) - _MAX_NOTES
    return [*notes[:_MAX_NOTES], f"There are {rest:,} more notes of these kinds."] if rest > 1 else notes
