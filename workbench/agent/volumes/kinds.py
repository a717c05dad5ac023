"""The table of the volumes that the agent can make."""

from workbench.agent.volumes.btrfs import BtrfsVolume
from workbench.agent.volumes.folder import FolderVolume
from workbench.agent.volumes.loop_device import LoopVolume
from workbench.agent.volumes.zfs import OpenZfsVolume, ZfsFuseVolume

VOLUMES: dict[str, type[FolderVolume]] = {
    "Folder": FolderVolume,
    "PrivateVolume": LoopVolume,
    "Btrfs": BtrfsVolume,
    "FusePool": ZfsFuseVolume,
    "OpenZfsDataset": OpenZfsVolume,
}
"""The class for each `kind` that a filesystem option can ask for."""
