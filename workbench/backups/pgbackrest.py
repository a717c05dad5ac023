"""pgBackRest, with a repository in the backup's folder."""

from pathlib import PurePosixPath

from workbench.backups import axes
from workbench.backups.base import Commands, Job, Names, Physical, lines
from workbench.datasets.prepared import Dataset
from workbench.servers.base import Setup

_TYPES = {"none": "none", "gzip": "gz", "lz4": "lz4", "zstd": "zst"}


class PgBackRest(Physical):
    name = "pgbackrest"
    title = "pgBackRest"
    help = "Copies files in parallel into a repository, and archives the WAL there. Increments are by block."
    axes = (
        axes.INCREMENTAL,
        axes.CODEC.narrowed(*_TYPES, help="For the files and the WAL."),
        axes.LEVEL,
        axes.THREADS,
    )
    families = ("postgres",)

    def setup(self, job: Job, backup: PurePosixPath) -> Setup:
        return Setup({"archive_mode": True})

    def commands(self, job: Job, dataset: Dataset) -> Commands:
        tool = f'{job.program("pgbackrest")} --config="$BACKUP/pgbackrest.conf" --stanza=main'
        configuration = lines(
            "[global]",
            "repo1-path=$BACKUP/repository",
            "repo1-bundle=y",
            "repo1-block=y" if job.variant["incremental"] else "",
            "repo1-retention-full=9999999",
            "lock-path=$WORK",
            "spool-path=$WORK",
            "log-level-file=off",
            "start-fast=y",
            f"process-max={job.threads}",
            f"compress-type={_TYPES[str(job.variant['backup_codec'])]}",
            f"compress-level={job.level}" if job.level is not None else "",
            "[main]",
            "pg1-path=$DATADIR",
            "pg1-socket-path=$PGHOST",
        )
        archiving = (
            f"{job.program('pgbackrest')} --config='$BACKUP/pgbackrest.conf' --stanza=main archive-push %p"
        )
        psql = f"{job.program('psql')} --no-psqlrc --set=ON_ERROR_STOP=on"
        return Commands(
            preparation=lines(
                f"archiving=$({psql} -At -c 'SHOW archive_command')",
                "[[ -z $archiving ]] || "
                '{ echo "archive_mode must be on, and archive_command unset." >&2; exit 1; }',
                f'echo "{configuration}" > "$BACKUP/pgbackrest.conf"',
                f"{tool} stanza-create",
                "# UNSAFE if the backup's folder is removed: "
                "the server then keeps all WAL until its disk is full.",
                "# UNDO it first, with: ALTER SYSTEM RESET archive_command, and archive_mode = off",
                "echo \"ALTER SYSTEM SET archive_command = :'command'; SELECT pg_reload_conf()\" |",
                f'  {psql} --set=command="{archiving}"',
                f"{tool} check",
            ),
            backup=f"{tool} --type=full backup",
            increment=f"{tool} --type=incr backup" if job.variant["incremental"] else "",
            restore=f'{tool} --pg1-path="$DATADIR" \\\n'
            f"  --type=immediate --target-action=promote --archive-mode=off restore",
        )

    def _why_not(self, job: Job) -> str | None:
        if job.server.software.conda_packages:
            return f'No pgBackRest that knows {job.server.title} is packaged. Set server = "postgres-17".'
        return None

    def _programs(self, job: Job) -> tuple[Names, ...]:
        return ("pgbackrest",), ("psql",)
