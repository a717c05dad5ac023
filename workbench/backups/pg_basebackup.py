"""PostgreSQL's copy of a running server's files."""

from pathlib import PurePosixPath

from workbench.backups import axes
from workbench.backups.base import Commands, Job, Names, Physical, lines
from workbench.backups.pg_dump import compression
from workbench.datasets.prepared import Dataset
from workbench.servers.base import Setup


class PgBasebackup(Physical):
    name = "pg-basebackup"
    title = "pg_basebackup"
    help = (
        "Streams a running server's files and WAL into tar files. "
        "Combining an increment counts as restore time."
    )
    axes = (
        axes.INCREMENTAL,
        axes.CODEC.narrowed(
            "none", "gzip", "lz4", "zstd", help="pg_basebackup compresses the WAL only with gzip."
        ),
        axes.LEVEL,
    )
    families = ("postgres",)

    def setup(self, job: Job, backup: PurePosixPath) -> Setup:
        return Setup({"summarize_wal": True} if job.variant["incremental"] else {})

    def commands(self, job: Job, dataset: Dataset) -> Commands:
        backup = (
            f"{job.program('pg_basebackup')} --checkpoint=fast --format=tar --compress={compression(job)}"
        )
        full = f'{backup} --pgdata="$BACKUP/full"'
        if not job.variant["incremental"]:
            return Commands(full, _unpack(job, "full", "$DATADIR"))
        return Commands(
            full,
            lines(
                'mkdir -m 700 "$WORK/full" "$WORK/increment"',
                *(_unpack(job, name, f"$WORK/{name}") for name in ("full", "increment")),
                'cp "$BACKUP/full/backup_manifest" "$WORK/full"',
                'cp "$BACKUP/increment/backup_manifest" "$WORK/increment"',
                f'{job.program("pg_combinebackup")} --output="$DATADIR" "$WORK/full" "$WORK/increment"',
            ),
            increment=(
                f'{backup} --pgdata="$BACKUP/increment" \\\n  --incremental="$BACKUP/full/backup_manifest"'
            ),
        )

    def _why_not(self, job: Job) -> str | None:
        if job.variant["incremental"] and float(job.server.version) < 17:
            return "Incremental base backups came with PostgreSQL 17."
        if job.variant["backup_codec"] in ("lz4", "zstd") and float(job.server.version) < 15:
            return f"Before PostgreSQL 15, pg_basebackup has no {job.variant['backup_codec']}."
        return None

    def _programs(self, job: Job) -> tuple[Names, ...]:
        return ("pg_basebackup",), ("tar",), *([("pg_combinebackup",)] if job.variant["incremental"] else [])


def _unpack(job: Job, name: str, folder: str) -> str:
    extract = "tar -x --no-same-owner -C"
    wal = f'"$BACKUP/{name}/pg_wal.tar{".gz" * (job.variant["backup_codec"] == "gzip")}"'
    return lines(
        job.out_of(f"{name}/base.tar", f'{extract} "{folder}"'), f'{extract} "{folder}/pg_wal" -f {wal}'
    )
