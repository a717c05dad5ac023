"""One SQL file, written and read by one connection."""

import shlex

from workbench.backups import axes
from workbench.backups.base import MYSQL_CLIENT, MYSQL_DUMP, Commands, Job, Logical, Names
from workbench.datasets.prepared import Dataset


class Mysqldump(Logical):
    name = title = "mysqldump"
    help = "One SQL file from mysqldump or mariadb-dump, restored by the command-line client."
    axes = (axes.CODEC, axes.LEVEL)

    def commands(self, job: Job, dataset: Dataset) -> Commands:
        return Commands(
            backup=f"{dumper(job)} \\\n  --default-character-set=utf8mb4 --hex-blob --routines --events \\\n"
            f"  --databases -- {shlex.join(dataset.databases)} {job.into('dump.sql')}",
            restore=job.out_of("dump.sql", client(job)),
        )

    def _programs(self, job: Job) -> tuple[Names, ...]:
        return MYSQL_DUMP, MYSQL_CLIENT


def dumper(job: Job) -> str:
    consistency = "--single-transaction" if job.storage.has_transactions else "--lock-all-tables"
    return f"{job.logged_in(*MYSQL_DUMP)} {consistency} --max-allowed-packet=1G"


def client(job: Job) -> str:
    # In binary mode the client has no commands of its own, so nothing in a dump can run a program.
    return f"{job.logged_in(*MYSQL_CLIENT)} --binary-mode --max-allowed-packet=1G"
