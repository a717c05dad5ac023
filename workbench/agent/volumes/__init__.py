"""What holds a trial's files: a folder, or a filesystem that was made for the trial."""

from workbench.agent.volumes.btrfs import Btrfs
from workbench.agent.volumes.folder import Folder
from workbench.agent.volumes.private import PrivateVolume
from workbench.agent.volumes.zfs import FusePool, OpenZfsDataset

VOLUMES: dict[str, type[Folder]] = {
    kind.__name__: kind for kind in (Folder, PrivateVolume, Btrfs, FusePool, OpenZfsDataset)
}
