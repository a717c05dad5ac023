"""ZFS: a child dataset where the disk is on OpenZFS, and elsewhere a pool of our own under zfs-fuse."""

from pathlib import Path
from typing import Any

from workbench.agent.files import Sizes
from workbench.databases.servers.instance import Instance
from workbench.model.units import parse_size
from workbench.model.variant import Axis, Value, Variant, one_of_sizes, parse_bool
from workbench.options.filesystems.base import (
    FS_CODEC,
    MOUNT,
    Filesystem,
    MountPlan,
    expect_facts,
)
from workbench.options.filesystems.disks import Disk
from workbench.runtimes.base import Privileges, Software, Volume

_FUSE_CODECS = ("none", "gzip", "lzjb")
_RECORD_SIZES = ("4k", "8k", "16k", "32k", "64k", "128k", "256k", "512k", "1M")
_DEFAULT_PROPERTIES = {"sync": "standard", "logbias": "latency", "primarycache": "all"}  # never inherited
_DATASET = '"${DATASET:?set it to the dataset, such as tank/database}"'
_ADD_LOG = 'zpool add "${POOL:?set it to the pool}" log "${LOG_DEVICE:?set it to an empty device}"'
_REMOVE_LOG = 'zpool remove "${POOL:?set it to the pool}" "${OLD_LOG_DEVICE:?set it to the log device}"'
OPENZFS_TOOLS = Software("agent-openzfs", "agent", debian_packages=("zfsutils-linux",))
_OPENZFS = Privileges("make a child dataset on the ZFS pool", OPENZFS_TOOLS, ("/dev/zfs",), ("zfs", "zpool"))
_FUSE_TOOLS = Software("agent-zfs-fuse", "agent", debian_packages=("zfs-fuse",), processors=("x86_64",))
_FUSE = Privileges("run a ZFS pool under zfs-fuse", _FUSE_TOOLS, ("/dev/loop-control", "/dev/fuse"), None)


def _parse_slog(value: Any) -> Value:
    """Return true, false or the folder that holds the log device."""
    try:
        return parse_bool(value)
    except ValueError:
        return str(value)


RECORD_SIZE = Axis(
    "record_size",
    "Record size",
    "The unit that ZFS compresses. Larger records compress better, "
    "but a small change rewrites a whole record.",
    one_of_sizes(_RECORD_SIZES),
    default="128k",
    offered=_RECORD_SIZES,
    label="{} records",
)
SLOG = Axis(
    "slog",
    "Log device",
    "A separate log for synchronous writes: true for a file on the same disk, or a folder on another.",
    _parse_slog,
    default=False,
    offered=(False, True),
    titles={False: "no SLOG", True: "SLOG"},
    quiet=True,
    folder_label="SLOG on {}",
)


class ZfsFilesystem(Filesystem):
    """ZFS, with a choice of compression, record size and log device."""

    name = "zfs"
    title = "ZFS"
    help = "A child dataset where the disk is on OpenZFS. Elsewhere a pool in a file, under zfs-fuse."
    axes = (
        FS_CODEC.narrowed("none", "lz4", "zstd", "gzip", "lzjb", help="lz4 and zstd need a disk on OpenZFS."),
        RECORD_SIZE,
        SLOG,
    )

    def why_not(self, variant: Variant, disk: Disk) -> str | None:
        remedy = "Choose a disk that is on OpenZFS" + (
            "." if disk.is_local else ", and run on its own machine."
        )
        if disk.filesystem == "fuse":
            remedy = (
                "An emulated disk always has zfs-fuse, so remove disk_profile and choose a disk on OpenZFS."
            )
        if disk.filesystem == "zfs":
            if variant["slog"]:
                return "A log device belongs to the pool, which is never changed. Compare two pools as disks."
        elif variant["fs_codec"] not in _FUSE_CODECS:
            return f"zfs-fuse has no {variant['fs_codec']}. {remedy}"
        elif parse_size(variant["record_size"]) > parse_size("128k"):
            return f"zfs-fuse has no records above 128k. {remedy}"
        return None

    def mount_plan(self, variant: Variant, disk: Disk, size_bytes: int) -> MountPlan:
        properties = {**_properties(variant), "atime": "off"}
        if disk.filesystem == "zfs":
            notes = ["Writes were counted for the whole ZFS pool, so they include other work on it."]
            if "memory" in variant:
                notes.append("The memory limit does not bound ZFS's own cache, the ARC.")
            return MountPlan(
                Volume(
                    "OpenZfsDataset",
                    {"properties": properties | _DEFAULT_PROPERTIES},
                    _OPENZFS,
                    parent_dataset=disk.device,
                ),
                buffered=True,
                # A hole within a record saves nothing unless the record is compressed.
                has_holes=variant["fs_codec"] != "none"
                or parse_size(variant["record_size"]) < parse_size(variant.get("page_size", 0)),
                counted_at="pool",
                hides_process_writes=True,
                notes=tuple(notes),
            )
        slog = variant["slog"]
        log_disk = Path(slog) if isinstance(slog, str) else disk.folder if slog else None
        return MountPlan(
            Volume("FusePool", {"size_bytes": size_bytes, "properties": properties}, _FUSE, log_disk),
            buffered=True,
            has_holes=False,
            timed_through="FUSE",
            notes=(
                "ZFS ran under zfs-fuse. Sizes and writes are ZFS's own, but times include the cost of FUSE.",
            ),
        )

    def prove(self, variant: Variant, facts: dict[str, str]) -> list[str]:
        wanted = _properties(variant)
        expect_facts(
            facts,
            filesystem=("zfs", "fuse.zfs", "fuse"),
            **{name: (value.lower(),) for name, value in wanted.items()},
        )
        if facts["filesystem"] != "zfs":
            expect_facts(facts, slog=("yes" if variant["slog"] else "no",))
        log = "with" if facts["slog"] == "yes" else "without"
        return [
            f"On the ZFS dataset {facts['device']} ({facts['filesystem']}), {log} a log device: "
            f"compression {facts['compression']}, recordsize {facts['recordsize']}."
        ]

    def create_commands(self, variant: Variant) -> list[str]:
        options = " ".join(f"-o {name}={value}" for name, value in _properties(variant).items())
        return [
            f"zfs create {options} -o atime=off -o mountpoint={MOUNT} {_DATASET}",
            *([_ADD_LOG] if variant["slog"] else []),
            'mkdir "$MOUNT/data"',
        ]

    def change_commands(self, present: Variant, variant: Variant) -> list[str]:
        old, new = _properties(present), _properties(variant)
        commands = [f"zfs set {name}={value} {_DATASET}" for name, value in new.items() if value != old[name]]
        if present["slog"] != variant["slog"]:
            commands += [_REMOVE_LOG] if present["slog"] else []
            commands += [_ADD_LOG] if variant["slog"] else []
        return commands

    def needs_rewrite(self, present: Variant, variant: Variant) -> bool:
        return _properties(present) != _properties(variant)

    def prove_data(self, instance: Instance, variant: Variant, files: Sizes) -> list[str]:
        ratio = instance.agent.volume.describe()["compressratio"]
        return [f"ZFS reports a compressratio of {ratio}, logs included."]

    def load_notes(self, instance: Instance, variant: Variant, files: Sizes) -> list[str]:
        ratio = float(instance.agent.volume.describe()["compressratio"].removesuffix("x"))
        if variant["fs_codec"] != "none" and ratio < 1.05:
            return ["ZFS saved next to nothing: this data does not shrink."]
        return []


def _properties(variant: Variant) -> dict[str, str]:
    codec = "off" if variant["fs_codec"] == "none" else str(variant["fs_codec"])
    return {"compression": codec, "recordsize": str(variant["record_size"]).upper()}
