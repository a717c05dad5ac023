"""Backs up with pg_dump, PostgreSQL's logical dump."""

from workbench.model.dataset import Dataset
from workbench.model.variant import Axis, Variant, one_of
from workbench.options.backups import axes
from workbench.options.backups.base import (
    BackupCommands,
    BackupJob,
    LogicalStrategy,
    ProgramNames,
    join_lines,
)

_FORMATS = ("custom", "plain", "directory")
FORMAT = Axis(
    "backup_format",
    "Format",
    "The plain format is SQL for psql. Several jobs can restore the custom format, "
    "and several can both dump and restore the directory format.",
    one_of(_FORMATS),
    default="custom",
    offered=_FORMATS,
)


class PgDump(LogicalStrategy):
    """A dump of one database in the plain, custom or directory format."""

    name = "pg-dump"
    title = "pg_dump"
    help = "pg_dump, restored by psql or pg_restore. Its jobs work on different tables."
    axes = (FORMAT, axes.CODEC, axes.LEVEL, axes.THREADS, *axes.OF_REPOSITORIES)
    families = ("postgres",)

    def idle_axes(self, variant: Variant) -> set[str]:
        return super().idle_axes(variant) | (
            {"backup_threads"} if variant["backup_format"] == "plain" else set()
        )

    def commands(self, job: BackupJob, dataset: Dataset) -> BackupCommands:
        dump_format = job.variant["backup_format"]
        dump = join_lines(
            "# UNSAFE as your only backup: it holds one database, and neither roles nor owners.",
            "# pg_dumpall --globals-only saves the roles. DDL waits until the dump has ended.",
            f'{job.program("pg_dump")} --dbname="$PGDATABASE" --no-owner',
        )
        # A restore runs the functions of the schema's checks and indexes, so it never runs as a superuser.
        as_owner = '--username="$OWNER" --dbname="$PGDATABASE"'
        if dump_format == "plain":
            client = (
                f"{job.program('psql')} {as_owner} --no-psqlrc --quiet \\\n"
                f"  --set=ON_ERROR_STOP=on --output=/dev/null"
            )
            return BackupCommands(
                f"{dump} {job.compress_into('dump.sql')}", job.decompress_from("dump.sql", client)
            )
        jobs = f" --jobs={job.threads}"
        dump_jobs = jobs if dump_format == "directory" else ""
        return BackupCommands(
            f"{dump} --format={dump_format} --compress={compress_option(job)}{dump_jobs} "
            '--file="$BACKUP/dump"',
            f'{job.program("pg_restore")} {as_owner} --no-owner --exit-on-error{jobs} "$BACKUP/dump"',
        )

    def why_not_supported(self, job: BackupJob) -> str | None:
        if job.variant["backup_format"] == "plain":
            return None
        if job.variant["backup_codec"] == "xz":
            return "pg_dump has no xz of its own. Only its plain format can be piped through xz."
        if job.variant["backup_codec"] in ("lz4", "zstd") and not job.server.is_at_least("16"):
            return f"Before PostgreSQL 16, pg_dump has no {job.variant['backup_codec']}."
        return None

    def uses_external_compressor(self, job: BackupJob) -> bool:
        return job.variant["backup_format"] == "plain"

    def required_programs(self, job: BackupJob) -> tuple[ProgramNames, ...]:
        return ("pg_dump",), ("psql" if job.variant["backup_format"] == "plain" else "pg_restore",)


def compress_option(job: BackupJob) -> str:
    """Return the value of --compress for PostgreSQL's own tools.

    Old versions take only a number, which means gzip.
    """
    if not job.compressor:
        return "0"
    if not job.server.is_at_least("16") and job.compressor.program == "gzip":
        return str(job.level or 6)
    return job.compressor.program + ("" if job.level is None else f":{job.level}")
