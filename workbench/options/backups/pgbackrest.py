"""Backs up with pgBackRest, into a repository in the backup's folder."""

from pathlib import PurePosixPath

from workbench.databases.servers.base import Setup
from workbench.model.dataset import Dataset
from workbench.options.backups import axes, guards
from workbench.options.backups.base import (
    BackupCommands,
    BackupJob,
    PhysicalStrategy,
    ProgramNames,
    join_lines,
)
from workbench.options.backups.pg_basebackup import TABLESPACES_COMMENT

_COMPRESS_TYPES = {"none": "none", "gzip": "gz", "lz4": "lz4", "zstd": "zst"}


class PgBackRest(PhysicalStrategy):
    """A full or incremental pgBackRest backup, with archived WAL."""

    name = "pgbackrest"
    title = "pgBackRest"
    help = (
        "pgBackRest copies files in parallel into a repository, and archives the WAL there. "
        "An increment holds only the changed blocks."
    )
    axes = (
        *axes.OF_CHAINS,
        axes.CODEC.narrowed(*_COMPRESS_TYPES, help="The codec of the copied files and of the archived WAL."),
        axes.LEVEL,
        axes.THREADS,
    )
    families = ("postgres",)
    marks_unfinished = False
    own_log_folder = "repository/archive/"
    recovery_done_query = "SELECT NOT pg_is_in_recovery()"
    trial_variables = (
        ("PGBACKREST_LOCK_PATH", "{work}"),
        ("PGBACKREST_LOG_LEVEL_FILE", "off"),
    )

    def setup(self, job: BackupJob, backup: PurePosixPath) -> Setup:
        return Setup({"archive_mode": True})

    def commands(self, job: BackupJob, dataset: Dataset) -> BackupCommands:
        tool = f'{job.program("pgbackrest")} --config="$BACKUP/pgbackrest.conf" --stanza=main'
        configuration = join_lines(
            "[global]",
            "repo1-path=$BACKUP/repository",
            "spool-path=$BACKUP/spool",
            "repo1-bundle=y",
            "repo1-block=y" if job.has_increments else "",
            "# UNSAFE as it is: no backup or WAL ever expires, so the disk fills. Set how many to keep.",
            "repo1-retention-full=9999999",
            "# A backup begins with a burst of writes. Without this, it waits for a checkpoint.",
            "start-fast=y",
            f"process-max={job.threads}",
            f"compress-type={_COMPRESS_TYPES[str(job.variant['backup_codec'])]}",
            f"compress-level={job.level}" if job.level is not None else "",
            "[main]",
            "pg1-path=$DATADIR",
            "pg1-socket-path=$PGHOST",
            "pg1-port=${PGPORT:-5432}",
        )
        program = f"$(command -v {job.program('pgbackrest')})"  # the server has a PATH of its own
        archive_command = f"{program} --config='$BACKUP/pgbackrest.conf' --stanza=main archive-push %p"
        psql = f"{job.program('psql')} --no-psqlrc --set=ON_ERROR_STOP=on"
        increment_type = "diff" if job.is_differential else "incr"
        return BackupCommands(
            preparation=join_lines(
                guards.require_plain_path("pgBackRest"),
                f"archiving=$({psql} -At -c 'SHOW archive_command')",
                "[[ -z $archiving ]] "
                + guards.or_exit("archive_mode must be on, and archive_command unset."),
                f'echo "{configuration}" > "$BACKUP/pgbackrest.conf"',
                f"{tool} stanza-create",
                "# UNSAFE if the backup's folder is removed: "
                "the server then keeps all WAL until its disk is full.",
                "# UNDO it first, with: ALTER SYSTEM RESET archive_command, and archive_mode = off",
                "echo \"ALTER SYSTEM SET archive_command = :'command'; SELECT pg_reload_conf()\" |",
                f'  {psql} --set=command="{archive_command}"',
                f"{tool} check",
            ),
            backup=f"{tool} --type=full backup",
            increment=f"{tool} --type={increment_type} backup" if job.has_increments else "",
            expiry=f'{tool} --repo1-retention-full-type=time --repo1-retention-full="$1" expire',
            restore=join_lines(
                "# The server replays all archived WAL, and then archives into the same repository.",
                "# UNSAFE for commits whose WAL was not archived yet. archive_timeout limits their age.",
                "# UNSAFE as a rehearsal beside the source: later restores would follow the copy's timeline.",
                "# For a rehearsal, set ARCHIVE_MODE=off.",
                TABLESPACES_COMMENT,
                f'{tool} --repo1-path="$BACKUP/repository" \\',
                '  --pg1-path="$DATADIR" --archive-mode="${ARCHIVE_MODE:-preserve}" \\',
                '  ${target_time:+--type=time "--target=$target_time"} \\',
                '  ${TABLESPACES:+"--tablespace-map-all=$TABLESPACES"} restore',
            ),
        )

    def why_not_supported(self, job: BackupJob) -> str | None:
        if job.server.software.recipe and not job.server.has("pgbackrest"):
            return f'No packaged pgBackRest supports {job.server.title}. Set server = "postgres-17".'
        return None

    def required_programs(self, job: BackupJob) -> tuple[ProgramNames, ...]:
        return ("pgbackrest",), ("psql",)
