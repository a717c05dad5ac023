"""Backs up with a ZFS or btrfs snapshot of the running server's filesystem."""

from dataclasses import replace

from workbench.databases.servers.instance import Instance
from workbench.model.dataset import Dataset
from workbench.options.backups import axes, guards
from workbench.options.backups.base import BackupCommands, BackupJob, PhysicalStrategy, join_lines
from workbench.options.backups.cold_copy import end_of_copied_log

# The snapshot is destroyed afterwards, so its name must be one that no user gives to a snapshot.
_NAME = "snapshot-being-sent"


class Snapshot(PhysicalStrategy):
    """A filesystem snapshot that is sent into a file, and received from that file."""

    name = "snapshot"
    title = "Snapshot"
    help = "A ZFS or btrfs snapshot, sent to a file. The restored server recovers as after a crash."
    axes = (axes.CODEC, axes.LEVEL, *axes.OF_REPOSITORIES)
    families = ("mysql", "postgres")
    runs_as_agent = True

    def commands(self, job: BackupJob, dataset: Dataset) -> BackupCommands:
        commands = _zfs(job) if job.variant["filesystem"] == "zfs" else _btrfs(job)
        caution = join_lines(
            "# UNSAFE if another dataset or subvolume lies below the data directory: it is missed.",
            "# UNSAFE for tables without transactions, such as MyISAM's, while anything writes to them."
            if job.server.family == "mysql"
            else "",
        )
        return replace(
            commands,
            backup=join_lines(caution, commands.backup),
            checks=guards.require_self_contained_datadir(job),
        )

    def backup_notes(self, job: BackupJob, dataset: Dataset) -> list[str]:
        unsafe = "Without transactions, a snapshot is consistent only while nothing writes, as in this trial."
        return [] if job.storage.has_transactions else [unsafe]

    def log_position(self, job: BackupJob) -> str:
        return end_of_copied_log(job)

    def destroy_source(self, instance: Instance) -> None:
        instance.agent.volume.remove_datadir()

    def why_not_supported(self, job: BackupJob) -> str | None:
        if job.variant["filesystem"] not in ("zfs", "btrfs"):
            return 'A snapshot needs filesystem = "zfs" or "btrfs".'
        return None


def _zfs(job: BackupJob) -> BackupCommands:
    snapshot = f'"$DATASET@{_NAME}"'
    return BackupCommands(
        backup=join_lines(
            f"zfs snapshot {snapshot}",
            f"(trap 'zfs destroy {snapshot}' EXIT",
            f"zfs send -p {snapshot} {job.compress_into('snapshot.zfs')})",
        ),
        restore=join_lines(
            job.decompress_from("snapshot.zfs", 'zfs receive -u "$DATASET"'),
            f"zfs destroy {snapshot}",
            'if [[ $(zfs get -H -o value mountpoint "$DATASET") == legacy ]]; then',
            '  mount -t zfs "$DATASET" "$MOUNTPOINT"',
            "else",
            '  zfs mount "$DATASET"',
            "fi",
        ),
    )


def _btrfs(job: BackupJob) -> BackupCommands:
    snapshot = f'"$MOUNTPOINT/{_NAME}"'
    require_unused_name = f"[[ ! -e {snapshot} ]] {guards.or_exit(f'$MOUNTPOINT/{_NAME} exists already.')}"
    return BackupCommands(
        backup=join_lines(
            require_unused_name,
            f'btrfs subvolume snapshot -r "$DATADIR" {snapshot}',
            f"(trap 'btrfs subvolume delete --commit-after {snapshot}' EXIT",
            f"btrfs send {snapshot} {job.compress_into('snapshot.btrfs')})",
        ),
        restore=join_lines(
            require_unused_name,
            job.decompress_from("snapshot.btrfs", 'btrfs receive "$MOUNTPOINT"'),
            'if mountpoint -q "$DATADIR"; then',
            f'  cp -a --reflink=auto {snapshot}/. "$DATADIR"',
            "else",
            '  [[ ! -d $DATADIR ]] || rmdir "$DATADIR"',
            f'  btrfs subvolume snapshot {snapshot} "$DATADIR"',
            "fi",
            f"btrfs subvolume delete {snapshot}",
        ),
    )
