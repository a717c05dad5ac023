"""A snapshot of the running server's filesystem, sent into a file and received from it."""

from workbench.backups import axes
from workbench.backups.base import Commands, Job, Physical, lines
from workbench.datasets.prepared import Dataset
from workbench.servers.instance import Instance


class Snapshot(Physical):
    name = "snapshot"
    title = "Snapshot"
    help = "A ZFS or btrfs snapshot, sent to a file. The restored server recovers as after a crash."
    axes = (axes.CODEC, axes.LEVEL)
    families = ("mysql", "postgres")
    runs_as_agent = True

    def commands(self, job: Job, dataset: Dataset) -> Commands:
        return _zfs(job) if job.variant["filesystem"] == "zfs" else _btrfs(job)

    def remarks(self, job: Job, dataset: Dataset) -> list[str]:
        unsafe = "Without transactions, a snapshot is whole only while nothing writes, as here."
        return [] if job.storage.has_transactions else [unsafe]

    def clear(self, instance: Instance) -> None:
        instance.volume("discard")

    def _why_not(self, job: Job) -> str | None:
        if job.variant["filesystem"] not in ("zfs", "btrfs"):
            return 'A snapshot needs filesystem = "zfs" or "btrfs".'
        return None


def _zfs(job: Job) -> Commands:
    return Commands(
        backup=lines(
            'zfs snapshot "$DATASET@backup"',
            f'zfs send -p "$DATASET@backup" {job.into("snapshot.zfs")}',
            'zfs destroy "$DATASET@backup"',
        ),
        restore=lines(
            job.out_of("snapshot.zfs", 'zfs receive -u "$DATASET"'),
            'zfs destroy "$DATASET@backup"',
            'if [[ $(zfs get -H -o value mountpoint "$DATASET") == legacy ]]; then',
            '  mount -t zfs "$DATASET" "$MOUNTPOINT"',
            "else",
            '  zfs mount "$DATASET"',
            "fi",
        ),
    )


def _btrfs(job: Job) -> Commands:
    return Commands(
        backup=lines(
            'btrfs subvolume snapshot -r "$DATADIR" "$MOUNTPOINT/backup"',
            f'btrfs send "$MOUNTPOINT/backup" {job.into("snapshot.btrfs")}',
            'btrfs subvolume delete --commit-after "$MOUNTPOINT/backup"',
        ),
        restore=lines(
            job.out_of("snapshot.btrfs", 'btrfs receive "$MOUNTPOINT"'),
            '[[ ! -d $DATADIR ]] || rmdir "$DATADIR"',
            'btrfs subvolume snapshot "$MOUNTPOINT/backup" "$DATADIR"',
            'btrfs subvolume delete "$MOUNTPOINT/backup"',
        ),
    )
