"""Our own parallel dump. The program itself is `agent.chunked`."""

import shlex

from workbench.backups import axes
from workbench.backups.base import Commands, Job, Logical
from workbench.datasets.prepared import Dataset


class Chunked(Logical):
    name = "chunked"
    title = "Chunked"
    help = (
        "Our own: one snapshot dumped by key range, "
        "and parallel LOAD DATA with the secondary keys built last."
    )
    axes = (axes.CODEC, axes.LEVEL, axes.THREADS, axes.CHUNK_ROWS)
    runs_as_agent = True

    def commands(self, job: Job, dataset: Dataset) -> Commands:
        def program(action: str) -> str:
            return (
                f'"$PYTHON" -P -m workbench.agent.chunked {action} --defaults-file="$LOGIN" \\\n'
                f'  --folder="$BACKUP" --threads={job.threads}'
            )

        options = {
            "chunk-rows": job.variant["chunk_rows"],
            "codec": job.compressor and job.compressor.program,
            "level": job.level,
        }
        given = " ".join(f"--{name}={value}" for name, value in options.items() if value is not None)
        return Commands(
            backup=f"{program('dump')} {given} -- {shlex.join(dataset.databases)}",
            restore="# UNSAFE: on a MySQL that holds no other database, "
            "redo logging is off until this ends. A crash\n"
            "# meanwhile loses the server. If the program is killed, UNDO it: "
            "ALTER INSTANCE ENABLE INNODB REDO_LOG\n" + program("restore"),
        )
