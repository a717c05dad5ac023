"""Backs up with MySQL's clone plugin."""

from pathlib import PurePosixPath

from workbench.databases.servers.base import Setup
from workbench.model.dataset import Dataset
from workbench.options.backups import axes
from workbench.options.backups.base import (
    MYSQL_CLIENT,
    BackupCommands,
    BackupJob,
    PhysicalStrategy,
    ProgramNames,
    join_lines,
)
from workbench.options.backups.cold_copy import copy_from_backup, copy_to_backup
from workbench.options.storage.innodb import InnoDB


class Clone(PhysicalStrategy):
    """A copy of a running server's InnoDB files, made by CLONE LOCAL."""

    name = "clone"
    title = "Clone"
    help = "MySQL's clone plugin copies its InnoDB files while it runs, and keeps their holes."
    axes = (axes.CODEC, axes.LEVEL, axes.THREADS, *axes.OF_REPOSITORIES)

    def setup(self, job: BackupJob, backup: PurePosixPath) -> Setup:
        return Setup(
            {"clone_autotune_concurrency": False, "clone_max_concurrency": job.threads},
            options=("--plugin-load-add=mysql_clone.so",),
        )

    def commands(self, job: BackupJob, dataset: Dataset) -> BackupCommands:
        folder = "$WORK/data" if job.compressor else "$BACKUP/data"  # CLONE cannot write to a pipe
        clone = join_lines(
            "# The server writes the copy itself, so its user must be allowed to write into that folder.",
            "# UNSAFE for tables of other engines than InnoDB, which come back empty.",
            "# It fails if a table or tablespace lies outside the data directory.",
            f'folder={folder}; quote="\'"',
            f'{job.program_with_login(*MYSQL_CLIENT)} --init-command="SET '
            "sql_mode = 'NO_BACKSLASH_ESCAPES'\" \\\n"
            "  -e \"CLONE LOCAL DATA DIRECTORY = '${folder//$quote/$quote$quote}'\"",
        )
        compress = join_lines(copy_to_backup(job, "$folder"), 'rm -r "$folder"') if job.compressor else ""
        return BackupCommands(join_lines(clone, compress), copy_from_backup(job))

    def log_position(self, job: BackupJob) -> str:
        status = "SELECT binlog_file, binlog_position FROM performance_schema.clone_status"
        return join_lines(
            "# A cloned server tells its position only if performance_schema is on.",
            f'read -r log_file log_position < <({job.query} "{status}") || true',
        )

    def why_not_supported(self, job: BackupJob) -> str | None:
        if not job.server.can_clone:
            return "Only MySQL can clone itself. For MariaDB use mariabackup."
        is_innodb = all(isinstance(member, InnoDB) for member in job.storage.members)
        return None if is_innodb else "A clone holds only InnoDB's rows."

    def required_programs(self, job: BackupJob) -> tuple[ProgramNames, ...]:
        return ("mysql_clone.so",), MYSQL_CLIENT, *([("tar",)] if job.compressor else [])
