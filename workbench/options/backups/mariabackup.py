"""Backs up with mariabackup, which copies a running MariaDB's files."""

from workbench.model.dataset import Dataset
from workbench.options.backups import axes, chain
from workbench.options.backups.base import (
    BackupCommands,
    BackupJob,
    PhysicalStrategy,
    ProgramNames,
    join_lines,
)
from workbench.options.storage.tokudb import TokuDB

_PROGRAM = ("mariadb-backup", "mariabackup")


class Mariabackup(PhysicalStrategy):
    """A full or incremental copy of a running server's files, streamed through mbstream."""

    name = title = "mariabackup"
    help = "Copies a running MariaDB's files and its redo log. Preparing them counts as restore time."
    axes = (*axes.OF_CHAINS, axes.CODEC, axes.LEVEL, axes.THREADS, *axes.OF_REPOSITORIES)

    def commands(self, job: BackupJob, dataset: Dataset) -> BackupCommands:
        def backup(file: str, options: str) -> str:
            return (
                f'{job.program_with_login(*_PROGRAM)} --backup --datadir="$DATADIR" --target-dir="$WORK" \\\n'
                f"  --parallel={job.threads} --stream=mbstream {options} {job.compress_into(file)}"
            )

        def unpack(file: str, folder: str) -> str:
            return job.decompress_from(
                file, f'{job.program("mbstream")} --extract --parallel={job.threads} -C "{folder}"'
            )

        def prepare(folder: str) -> str:
            return f'{job.program(*_PROGRAM)} --prepare --target-dir="{folder}"'

        full = backup("full.mbstream", '--extra-lsndir="$BACKUP/full"')
        if not job.has_increments:
            return BackupCommands(full, join_lines(unpack("full.mbstream", "$DATADIR"), prepare("$DATADIR")))
        changes = f'--incremental-basedir="$base" \\\n  --extra-lsndir="$BACKUP/{chain.PART}"'
        return BackupCommands(
            full,
            join_lines(
                chain.choose_increments(job),
                "# All backups are unpacked on one filesystem, because new tables are moved by renaming.",
                'mkdir "$DATADIR/.full"',
                unpack("full.mbstream", "$DATADIR/.full"),
                prepare("$DATADIR/.full"),
                chain.for_each_increment(
                    'mkdir "$DATADIR/.increment"',
                    unpack("increment-$number/files.mbstream", "$DATADIR/.increment"),
                    f'{prepare("$DATADIR/.full")} --incremental-dir="$DATADIR/.increment"',
                    'rm -r "$DATADIR/.increment"',
                ),
                'find "$DATADIR/.full" -mindepth 1 -maxdepth 1 -exec mv -t "$DATADIR" {} +',
                'rmdir "$DATADIR/.full"',
            ),
            increment=chain.add_increment(
                job,
                join_lines(f'mkdir "$BACKUP/{chain.PART}"', backup(f"{chain.PART}/files.mbstream", changes)),
            ),
        )

    def log_position(self, job: BackupJob) -> str:
        return 'read -r log_file log_position _ < <(cat "$DATADIR"/*backup_binlog_info) || true'

    def why_not_supported(self, job: BackupJob) -> str | None:
        if not job.server.supports_mariabackup:
            return "mariabackup is for MariaDB. For MySQL use clone, or XtraBackup as a custom strategy."
        has_tokudb = any(isinstance(member, TokuDB) for member in job.storage.members)
        return "mariabackup does not copy TokuDB's files." if has_tokudb else None

    def required_programs(self, job: BackupJob) -> tuple[ProgramNames, ...]:
        return _PROGRAM, ("mbstream",)
