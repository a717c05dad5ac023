"""Backs up by copying a stopped server's files."""

from workbench.model.dataset import Dataset
from workbench.model.variant import Axis, parse_bool
from workbench.options.backups import axes, guards
from workbench.options.backups.base import (
    BackupCommands,
    BackupJob,
    PhysicalStrategy,
    ProgramNames,
    join_lines,
)

KEEP_HOLES = Axis(
    "keep_holes",
    "Holes",
    "Whether the copy keeps the holes of page-compressed files, or fills them with zeros.",
    parse_bool,
    default=True,
    offered=(True, False),
    titles={True: "keeping holes", False: "filling holes"},
    quiet=True,
)


class ColdCopy(PhysicalStrategy):
    """A copy of the data directory, made with cp or tar while the server is stopped."""

    name = "cold-copy"
    title = "Cold copy"
    help = "Stop the server, copy its files with cp or tar, and start it. All of that counts as backup time."
    axes = (KEEP_HOLES, axes.CODEC, axes.LEVEL, *axes.OF_REPOSITORIES)
    families = ("mysql", "postgres")
    stops_the_server = True

    def commands(self, job: BackupJob, dataset: Dataset) -> BackupCommands:
        return BackupCommands(
            copy_to_backup(job, "$DATADIR"),
            copy_from_backup(job),
            checks=guards.require_self_contained_datadir(job),
        )

    def log_position(self, job: BackupJob) -> str:
        return end_of_copied_log(job)

    def required_programs(self, job: BackupJob) -> tuple[ProgramNames, ...]:
        return (("tar",),) if job.compressor else ()


def end_of_copied_log(job: BackupJob) -> str:
    """Return the commands for `Strategy.log_position` of a backup that holds the binary log itself."""
    is_inside = "SELECT LEFT(@@log_bin_basename, CHAR_LENGTH(@@datadir)) = @@datadir"
    refusal = guards.or_exit("The binary log must be on, and in the data directory, to tell the position.")
    last_copied = f'{job.query} "SHOW BINARY LOGS" | head -n -1 | tail -n 1'
    return join_lines(
        f'[[ $({job.query} "{is_inside}") == 1 ]] {refusal}',
        "# The server began a new file when it started, so the one before that ends where the copy was made.",
        f"read -r log_file log_position _ < <({last_copied}) || true",
    )


def copy_to_backup(job: BackupJob, folder: str) -> str:
    """Return the commands that copy a folder into the backup.

    They leave out a mount point's lost+found, which only root can read.
    """
    if not job.compressor:
        return join_lines(
            f'mkdir "$BACKUP/data"; chmod --reference="{folder}" "$BACKUP/data"',
            f'find "{folder}/" -mindepth 1 -maxdepth 1 ! -name lost+found \\',
            f'  -exec {_copy_command(job)} -t "$BACKUP/data" {{}} +',
        )
    sparse = " --sparse" if _keeps_holes(job) else ""
    return f'tar -c{sparse} --exclude=./lost+found -C "{folder}" . {job.compress_into("data.tar")}'


def copy_from_backup(job: BackupJob) -> str:
    """Return the command that copies what `copy_to_backup` wrote into the data directory."""
    if not job.compressor:
        return f'{_copy_command(job)} "$BACKUP/data/." "$DATADIR"'
    return job.decompress_from("data.tar", 'tar -x --no-same-owner -C "$DATADIR"')


def _copy_command(job: BackupJob) -> str:
    # A reflink shares its blocks with the original, so it is no backup.
    return f"cp -R --preserve=mode --reflink=never --sparse={'auto' if _keeps_holes(job) else 'never'}"


def _keeps_holes(job: BackupJob) -> bool:
    return bool(job.variant.get("keep_holes", True))
