"""Backs up with the workbench's own parallel dump program, `workbench.chunked`."""

from workbench.model.dataset import Dataset
from workbench.options.backups import axes
from workbench.options.backups.base import (
    NOT_REPLICATED_WARNING,
    BackupCommands,
    BackupJob,
    LogicalStrategy,
    join_lines,
)


class Chunked(LogicalStrategy):
    """A parallel dump by key range from one snapshot."""

    name = "chunked"
    title = "Chunked"
    help = (
        "The workbench's own tool dumps one snapshot by key range. "
        "It restores with parallel LOAD DATA, and builds the secondary keys last."
    )
    axes = (axes.CODEC, axes.LEVEL, axes.THREADS, axes.CHUNK_ROWS, *axes.OF_REPOSITORIES)
    runs_as_agent = True
    accepts_database_names = True
    marks_unfinished = False

    def commands(self, job: BackupJob, dataset: Dataset) -> BackupCommands:
        def program(action: str) -> str:
            return (
                f'"$PYTHON" -P -m workbench.chunked {action} --defaults-file="$LOGIN" \\\n'
                f'  --folder="$BACKUP" --threads={job.threads}'
            )

        options = {
            "chunk-rows": job.variant["chunk_rows"],
            "codec": job.compressor.program if job.compressor else None,
            "level": job.level,
        }
        flags = " ".join(f"--{name}={value}" for name, value in options.items() if value is not None)
        return BackupCommands(
            backup=join_lines(
                "# The position of the binary log, if the server has one, goes into binary-log.json.",
                "# DDL either waits until the dump ends, or makes the dump fail.",
                "" if job.storage.has_transactions else "# Every write on the server waits until this ends.",
                f'{program("dump")} {flags} -- "$@"',
            ),
            restore=join_lines(
                "# UNSAFE: on a MySQL that holds no other database, redo logging is off until this ends.",
                "# A crash meanwhile loses the server. If the program is killed, UNDO this as it instructs.",
                NOT_REPLICATED_WARNING,
                program("restore"),
            ),
        )

    def log_position(self, job: BackupJob) -> str:
        return join_lines(
            r"""log_file=$(sed -nE 's/^ "file": "(.*)",$/\1/p' "$BACKUP/binary-log.json")""",
            r"""log_position=$(sed -nE 's/^ "position": ([0-9]+),$/\1/p' "$BACKUP/binary-log.json")""",
        )
