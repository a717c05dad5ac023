"""The base class of filesystems, whose attributes and hooks are part of the Python interface."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from workbench.agent.files import Sizes
from workbench.databases.servers.instance import Instance
from workbench.model.errors import Failure
from workbench.model.variant import Axis, Option, Value, Variant, one_of
from workbench.options.filesystems.disks import Disk
from workbench.runtimes.base import Software, Volume

VOLUME_TOOLS = Software("agent-volumes", "agent", debian_packages=("btrfs-progs", "e2fsprogs", "xfsprogs"))
_CODECS = one_of(("none", "lz4", "zstd", "gzip", "zlib", "lzo", "lzjb"))


def _parse_codec(value: Value) -> str:
    return "none" if str(value).strip().lower() in ("off", "false") else _CODECS(value)


DEVICE, MOUNT = '"${DEVICE:?set it to an empty device}"', '"${MOUNT:?set it to the mount point}"'
FS_CODEC = Axis(
    "fs_codec", "Codec", "How the filesystem compresses.", _parse_codec, titles={"none": "uncompressed"}
)


@dataclass(frozen=True)
class MountPlan:
    """How a filesystem is provided on one disk, and what that means for the server and the figures."""

    volume: Volume = field(default_factory=Volume)
    """The volume that the agent makes for the data directory. By default it is a plain folder."""
    buffered: bool = False
    """Whether the server must do without direct and asynchronous I/O."""
    has_holes: bool = True
    """Whether a hole that is punched into a file saves space."""
    counted_at: str = "device"
    """Where the volume's writes are counted: at its "device", or for a whole "pool"."""
    hides_process_writes: bool = False
    """Whether a process's counters miss the filesystem's compression, and so cannot replace the device's."""
    timed_through: str | None = None
    """The name of a layer whose cost is in every measured time, such as "FUSE"."""
    notes: tuple[str, ...] = ()
    """The notes that a reader needs beside the figures."""


class Filesystem(Option, ABC):
    """A filesystem that a trial's data directory can be put on.

    A subclass sets `name`, `title`, `help` and `axes`, and implements `mount_plan` and `prove`. One object
    serves all trials, so it must keep no state.
    """

    def why_not(self, variant: Variant, disk: Disk) -> str | None:
        """Return a sentence on why this variant cannot run on this disk, or None if it can."""
        return None

    @abstractmethod
    def mount_plan(self, variant: Variant, disk: Disk, size_bytes: int) -> MountPlan:
        """Return how the filesystem is provided on this disk. It must have space for `size_bytes`.

        This only describes the volume. The agent makes and mounts it when the trial starts.
        """

    @abstractmethod
    def prove(self, variant: Variant, facts: dict[str, str]) -> list[str]:
        """Check that the server's folder is on this filesystem. Return the evidence, or raise Failure.

        `facts` is the agent's description of the folder, with keys such as "filesystem", "device" and
        "options". Without this check, a failed mount would go unnoticed.
        """

    def create_commands(self, variant: Variant) -> list[str]:
        """Return the shell commands that create such a filesystem on a user's machine, mounted at $MOUNT.

        The data directory is a folder within it, because tools refuse a data directory that holds lost+found.
        """
        return []

    def change_commands(self, present: Variant, variant: Variant) -> list[str]:
        """Return the shell commands that change an existing filesystem from `present` to `variant`."""
        return []

    def needs_rewrite(self, present: Variant, variant: Variant) -> bool:
        """Return whether the files must be written again for that change of options to take effect."""
        return any(present[axis.name] != variant[axis.name] for axis in self.axes)

    def requirements(self, variant: Variant) -> list[str]:
        """Return sentences on what else a production server needs on this filesystem."""
        return []

    def prove_data(self, instance: Instance, variant: Variant, files: Sizes) -> list[str]:
        """Check in the loaded data that the variant took effect. Return the evidence, or raise Failure.

        It is called once the load has settled. `files` holds the dataset's files, by their paths in the data
        directory.
        """
        return []

    def load_notes(self, instance: Instance, variant: Variant, files: Sizes) -> list[str]:
        """Return the notes that a reader needs beside the figures. It is called once the load has settled."""
        return []


def expect_facts(facts: dict[str, str], **wanted: tuple[str, ...]) -> None:
    """Raise Failure unless each named fact has one of the given values, which are in lower case."""
    for name, spellings in wanted.items():
        if facts.get(name, "").lower() not in spellings:
            raise Failure(f"The server's folder has {name} {facts.get(name)}, not {spellings[0]}.")
