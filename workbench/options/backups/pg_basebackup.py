"""Backs up with pg_basebackup, which copies a running PostgreSQL's files."""

from pathlib import PurePosixPath
from textwrap import indent

from workbench.databases.servers.base import Setup
from workbench.model.dataset import Dataset
from workbench.options.backups import axes, chain, guards
from workbench.options.backups.base import (
    BackupCommands,
    BackupJob,
    PhysicalStrategy,
    ProgramNames,
    join_lines,
)
from workbench.options.backups.pg_dump import compress_option

TABLESPACES_COMMENT = (
    "# Each tablespace goes back to its own folder, or, if you set TABLESPACES, below that one."
)
_EXTRACT = "tar -x --no-same-owner -C"
_WRITE_TABLESPACE_MAP = r"""for oid in "${!places[@]}"; do
  chown -R --reference="$DATADIR" "${places[$oid]}"; chmod 700 "${places[$oid]}"
  printf '%s %s\n' "$oid" "${places[$oid]//\\/\\\\}"
done > "$DATADIR"/tablespace_map"""


class PgBasebackup(PhysicalStrategy):
    """A full or incremental base backup in tar files."""

    name = "pg-basebackup"
    title = "pg_basebackup"
    help = (
        "Streams a running server's files and WAL into tar files. "
        "Combining an increment counts as restore time."
    )
    axes = (
        *axes.OF_CHAINS,
        axes.CODEC.narrowed(
            "none", "gzip", "lz4", "zstd", help="pg_basebackup compresses the WAL only with gzip."
        ),
        axes.LEVEL,
        *axes.OF_REPOSITORIES,
    )
    families = ("postgres",)

    def setup(self, job: BackupJob, backup: PurePosixPath) -> Setup:
        return Setup({"summarize_wal": True} if job.has_increments else {})

    def commands(self, job: BackupJob, dataset: Dataset) -> BackupCommands:
        backup = join_lines(
            "# --checkpoint=fast begins with a burst of writes. Without it, the backup starts later.",
            "# UNSAFE for configuration files outside the data directory, as on Debian: they are not copied.",
            f"{job.program('pg_basebackup')} --checkpoint=fast --format=tar "
            f"--compress={compress_option(job)}",
        )
        full = f'{backup} --pgdata="$BACKUP/full"'
        if not job.has_increments:
            return BackupCommands(full, _restore_full(job))
        increment = f'{backup} \\\n  --pgdata="$BACKUP/{chain.PART}" --incremental="$base/backup_manifest"'
        return BackupCommands(full, _restore_chain(job), chain.add_increment(job, increment))

    def why_not_supported(self, job: BackupJob) -> str | None:
        if job.has_increments and not job.server.is_at_least("17"):
            return "Incremental base backups came with PostgreSQL 17."
        if job.variant["backup_codec"] in ("lz4", "zstd") and not job.server.is_at_least("15"):
            return f"Before PostgreSQL 15, pg_basebackup has no {job.variant['backup_codec']}."
        return None

    def required_programs(self, job: BackupJob) -> tuple[ProgramNames, ...]:
        return ("pg_basebackup",), ("tar",), *([("pg_combinebackup",)] if job.has_increments else [])


def _restore_full(job: BackupJob) -> str:
    return join_lines(
        _choose_tablespace_folders(job, "full"),
        job.decompress_from("full/base.tar", f'{_EXTRACT} "$DATADIR"'),
        _unpack_wal(job, "full", "$DATADIR"),
        'for oid in "${!places[@]}"; do',
        "  " + job.decompress_from("full/$oid.tar", f'{_EXTRACT} "${{places[$oid]}}"'),
        "done",
        _WRITE_TABLESPACE_MAP,
    )


def _restore_chain(job: BackupJob) -> str:
    suffix = job.compressor.suffix if job.compressor else ""
    return join_lines(
        chain.choose_increments(job),
        "newest=increment-$last; (( last )) || newest=full",
        _choose_tablespace_folders(job, "$newest"),
        "parts=()",
        "unpack() {",
        '  part=$1; parts+=("$WORK/$part"); mkdir -m 700 "$WORK/$part"',
        "  " + job.decompress_from("$part/base.tar", f'{_EXTRACT} "$WORK/$part"'),
        f'  [[ $part != "$newest" ]] || {_unpack_wal(job, "$part", "$WORK/$part")}',
        '  cp "$BACKUP/$part/backup_manifest" "$WORK/$part"',
        '  for oid in "${!places[@]}"; do',
        f"    [[ -e $BACKUP/$part/$oid.tar{suffix} ]] || continue",
        '    mkdir "$WORK/$part-$oid"; ln -s "$WORK/$part-$oid" "$WORK/$part/pg_tblspc/$oid"',
        "    " + job.decompress_from("$part/$oid.tar", f'{_EXTRACT} "$WORK/$part-$oid"'),
        "  done",
        "}",
        "unpack full",
        chain.for_each_increment('unpack "increment-$number"'),
        "moves=()",
        'for oid in "${!places[@]}"; do',
        r'  moves+=(-T "${WORK//=/\\=}/$newest-$oid=${places[$oid]//=/\\=}")',
        "done",
        "# One sync follows, which is faster than one for each file.",
        f'{job.program("pg_combinebackup")} --no-sync "${{moves[@]}}" --output="$DATADIR" "${{parts[@]}}"',
        _WRITE_TABLESPACE_MAP,
    )


def _choose_tablespace_folders(job: BackupJob, name: str) -> str:
    """Return the commands that set $places to an empty folder for each tablespace, by its OID."""
    read_map = job.decompress_from(f"{name}/base.tar", "tar -xO --occurrence tablespace_map")
    return join_lines(
        TABLESPACES_COMMENT,
        f"map=$(set +o pipefail; {read_map})",
        "places=()",
        "while read oid place; do",
        "  [[ $oid ]] || continue",
        '  [[ -z ${TABLESPACES-} ]] || place=$(realpath -ms "$TABLESPACES/$oid")',
        indent(guards.require_empty_datadir("$place"), "  "),
        '  mkdir -p "$place"; places[$oid]=$place',
        'done <<< "$map"',
    )


def _unpack_wal(job: BackupJob, name: str, folder: str) -> str:
    suffix = ".gz" if job.variant["backup_codec"] == "gzip" else ""
    return f'{_EXTRACT} "{folder}/pg_wal" -f "$BACKUP/{name}/pg_wal.tar{suffix}"'
