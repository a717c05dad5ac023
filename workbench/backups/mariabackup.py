"""MariaDB's copy of a running server's files."""

from workbench.backups import axes
from workbench.backups.base import Commands, Job, Names, Physical, lines
from workbench.datasets.prepared import Dataset
from workbench.servers.mariadb import MariaDB
from workbench.storage.tokudb import TokuDB

_BACKUP = ("mariadb-backup", "mariabackup")


class Mariabackup(Physical):
    name = title = "mariabackup"
    help = "Copies a running MariaDB's files and its redo log. Preparing them counts as restore time."
    axes = (axes.INCREMENTAL, axes.CODEC, axes.LEVEL, axes.THREADS)

    def commands(self, job: Job, dataset: Dataset) -> Commands:
        def backup(file: str, options: str) -> str:
            return (
                f'{job.logged_in(*_BACKUP)} --backup --datadir="$DATADIR" --target-dir="$WORK" \\\n'
                f"  --parallel={job.threads} --stream=mbstream {options} {job.into(file)}"
            )

        def unpack(file: str, folder: str) -> str:
            return job.out_of(
                file, f'{job.program("mbstream")} --extract --parallel={job.threads} -C "{folder}"'
            )

        prepare = f'{job.program(*_BACKUP)} --prepare --target-dir="$DATADIR"'
        full = backup("full.mbstream", '--extra-lsndir="$BACKUP/full"')
        restore = lines(unpack("full.mbstream", "$DATADIR"), prepare)
        if not job.variant["incremental"]:
            return Commands(full, restore)
        return Commands(
            full,
            lines(restore, unpack("increment.mbstream", "$WORK"), f'{prepare} --incremental-dir="$WORK"'),
            increment=backup("increment.mbstream", '--incremental-basedir="$BACKUP/full"'),
        )

    def _why_not(self, job: Job) -> str | None:
        if not isinstance(job.server, MariaDB):
            return "mariabackup is for MariaDB. For MySQL use clone, or XtraBackup as a custom strategy."
        return "mariabackup does not copy TokuDB's files." if isinstance(job.storage, TokuDB) else None

    def _programs(self, job: Job) -> tuple[Names, ...]:
        return _BACKUP, ("mbstream",)
