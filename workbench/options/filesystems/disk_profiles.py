"""The axis `disk_profile`: the emulated disks that a trial's volume can be put on."""

from dataclasses import dataclass, replace
from typing import Any

from workbench.agent.volumes.disk_model import IO_BYTES, DiskFigures
from workbench.model.errors import shortened, suggest
from workbench.model.units import MIB, canonical_size, format_bytes, parse_number, parse_seconds, parse_size
from workbench.model.variant import Axis, Value, Variant
from workbench.options.filesystems.base import Filesystem, MountPlan
from workbench.options.filesystems.disks import Disk
from workbench.options.filesystems.loop_mounted import Ext4Filesystem

REAL_DISK = "none"
_KEYS = ("iops", "throughput", "latency")
_EXAMPLE = '{ iops = 3000, throughput = "125M", latency = "1 ms" }'
_LEAST_IOPS, _LEAST_BYTES_PER_SECOND, _MOST_LATENCY_SECONDS = 10, MIB, 1
_MB = 10**6


@dataclass(frozen=True)
class DiskProfile:
    """The figures of an emulated disk."""

    title: str
    iops: int
    bytes_per_second: int
    latency_seconds: float
    spins: bool = False
    """Whether the latency is that of a seek, which sequential requests avoid."""

    @property
    def figures(self) -> DiskFigures:
        return DiskFigures(
            iops=self.iops,
            bytes_per_second=self.bytes_per_second,
            latency_seconds=self.latency_seconds,
            spins=self.spins,
        )

    @property
    def sustained_bytes_per_second(self) -> int:
        """The throughput of large requests, which a low number of IOPS limits too."""
        return self.bytes_per_second if self.spins else min(self.bytes_per_second, self.iops * IO_BYTES)

    @property
    def description(self) -> str:
        """The title with the figures, such as "AWS gp3 (3,000 IOPS, 125 MiB/s, 1 ms)"."""
        figures = describe_figures(self.iops, self.bytes_per_second, self.latency_seconds)
        return f"{self.title} ({figures})" if self.title else figures

    def mount_plan(self, filesystem: Filesystem, variant: Variant, disk: Disk, size_bytes: int) -> MountPlan:
        """Return how the filesystem is provided on this emulated disk. A plain folder is on ext4."""
        plan = filesystem.mount_plan(variant, beneath_emulator(disk), size_bytes)
        if not plan.volume.privileges:
            plan = replace(plan, volume=Ext4Filesystem().mount_plan(variant, disk, size_bytes).volume)
        assert plan.volume.privileges
        devices = tuple(dict.fromkeys((*plan.volume.privileges.devices, "/dev/fuse")))
        privileges = replace(plan.volume.privileges, purpose="emulate a disk", devices=devices)
        options = plan.volume.options | {"is_emulated": True}
        return replace(plan, volume=replace(plan.volume, options=options, privileges=privileges))


PROFILES = {
    "gp3": DiskProfile("AWS gp3", 3000, 125 * MIB, 0.001),
    "azure-premium-v2": DiskProfile("Azure Premium SSD v2", 3000, 125 * _MB, 0.001),
    "hyperdisk-balanced": DiskProfile("Google Hyperdisk Balanced", 3000, 140 * MIB, 0.001),
    "sata-ssd": DiskProfile("SATA SSD", 10_000, 500 * _MB, 0.0003),
    "hdd": DiskProfile("7,200 rpm hard disk", 83, 150 * _MB, 0.012, spins=True),
}


def describe_figures(iops: float, bytes_per_second: float, latency_seconds: float) -> str:
    return f"{iops:,.0f} IOPS, {format_bytes(bytes_per_second)}/s, {latency_seconds * 1000:.3g} ms"


def beneath_emulator(disk: Disk) -> Disk:
    """Return the disk as a filesystem sees it through the emulator, which hides an OpenZFS pool."""
    return replace(disk, filesystem="fuse", options="")


def profile_of(variant: Variant) -> DiskProfile | None:
    """Return the variant's emulated disk, or None if it is on the real one."""
    value = str(variant.get(DISK_PROFILE.name, REAL_DISK))
    return None if value == REAL_DISK else PROFILES.get(value) or _own_profile(_split(value))


def _parse_profile(value: Any) -> str:
    """Parse a profile's name, or the user's three figures as a table or as the text that this returns."""
    if not isinstance(value, dict):
        if (name := str(value).strip().lower()) in (REAL_DISK, *PROFILES):
            return name
        value = _split(name)
    profile = _own_profile(value)
    throughput = canonical_size(profile.bytes_per_second)
    return f"{profile.iops} IOPS, {throughput}/s, {profile.latency_seconds * 1000:g} ms"


def _split(text: str) -> dict[str, str]:
    if len(parts := text.rsplit(",", len(_KEYS) - 1)) != len(_KEYS):  # the IOPS may hold commas too
        raise ValueError(
            f'"{shortened(text)}" is not a profile. {suggest(text, (REAL_DISK, *PROFILES))} '
            f"Or give your own figures, like {_EXAMPLE}."
        )
    return dict(zip(_KEYS, parts, strict=True))


def _own_profile(given: dict[str, Any]) -> DiskProfile:
    if given.keys() != set(_KEYS):
        raise ValueError(f"give exactly {', '.join(_KEYS[:-1])} and {_KEYS[-1]}, like {_EXAMPLE}.")
    iops, throughput, latency = (str(given[key]).strip().lower() for key in _KEYS)
    try:
        latency_seconds = parse_seconds(latency)
    except ValueError as error:
        raise ValueError(f"latency: {error}") from None
    profile = DiskProfile(
        "",
        round(parse_number(iops.removesuffix("iops"))),
        parse_size(throughput.removesuffix("/s")),
        latency_seconds,
    )
    if profile.iops < _LEAST_IOPS or profile.bytes_per_second < _LEAST_BYTES_PER_SECOND:
        raise ValueError(
            f'a disk needs at least {_LEAST_IOPS} IOPS and a throughput of "1M". A bare number means bytes.'
        )
    if not 0 < profile.latency_seconds <= _MOST_LATENCY_SECONDS:
        raise ValueError('the latency must be above 0 and at most "1 s".')
    return profile


class _ProfileAxis(Axis):
    def show(self, value: Value) -> str:
        return self.titles.get(value, f"{value} (emulated)")


DISK_PROFILE = _ProfileAxis(
    "disk_profile",
    "Emulated disk",
    "Puts the server's volume behind a model of production's IOPS, throughput and latency. It needs a Docker "
    "engine with root's rights, or root.",
    _parse_profile,
    offered=(REAL_DISK, *PROFILES),
    titles={
        REAL_DISK: "Real disk",
        **{name: f"{profile.title} (emulated)" for name, profile in PROFILES.items()},
    },
)
