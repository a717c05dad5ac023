"""The axes that every variant has, the table of all axes, and which of them are conditions.

A condition is an axis that production imposes. Every other axis is a choice, which the user can adopt.
"""

from collections.abc import Iterable
from typing import Any

from workbench.databases.servers import PRODUCTS, SERVERS
from workbench.databases.servers.clock import NEWEST, REAL, parse_clock
from workbench.model.errors import shortened, suggest
from workbench.model.figure import SHARE
from workbench.model.units import canonical_size
from workbench.model.variant import (
    RESTORE_SETTINGS,
    STEP,
    Axis,
    one_of,
    parse_image_name,
    parse_text,
    size_at_least,
    whole_number,
)
from workbench.options.backups import STRATEGIES
from workbench.options.backups.axes import DISK as BACKUP_DISK
from workbench.options.filesystems import FILESYSTEMS
from workbench.options.filesystems.disk_profiles import DISK_PROFILE
from workbench.options.storage import STORAGES
from workbench.options.storage.base import LEAST_CACHE_BYTES
from workbench.options.storage.by_table import STORAGE_AXES as STORAGE_AXES
from workbench.steps import STEPS


def _parse_cpus(value: Any) -> int | float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0.1 <= value <= 4096:
        raise ValueError(f'"{value}" is not a number of CPUs. Write it without quotes, like 2 or 0.5.')
    return int(value) if value == int(value) else value


def _parse_cache(value: Any) -> str:
    if (share := cache_share(value)) is None:
        try:
            return size_at_least(canonical_size(LEAST_CACHE_BYTES))(value)
        except ValueError as error:
            raise ValueError(f'{error} A share of the data is written like "10%".') from None
    if not 0 < share <= 10:
        raise ValueError(f'"{shortened(value)}" is not a share above 0% and up to 1000%.')
    return f"{share * 100:g}%"


def cache_share(value: Any) -> float | None:
    """Return the share of the baseline's data that a value of `cache` names, or None for a size."""
    return SHARE.parse(text) if (text := str(value).strip()).endswith("%") else None


def _parse_server(value: Any) -> str:
    """Parse a value of `server`. A product without a version is accepted, for variants that name an image."""
    return word if (word := str(value).strip().lower()) in PRODUCTS else one_of(SERVERS)(value)


SERVER = Axis(
    "server",
    "Server",
    "The database server. MySQL and PostgreSQL 18 run anywhere; the others need Docker.",
    _parse_server,
    default="mysql-8.4",
    offered=tuple(SERVERS),
    titles={
        **{name: server.title for name, server in SERVERS.items()},
        **{name: server.product for name, server in PRODUCTS.items()},
    },
)
STORAGE = Axis(
    "storage",
    "Storage",
    "How the tables are stored. `table.NAME.storage` gives one table another storage.",
    one_of(STORAGES),
    offered=tuple(STORAGES),
    titles={name: storage.title for name, storage in STORAGES.items()},
)
IMAGE = Axis("image", "Image", "Any other Docker image of the server's product.", parse_image_name)
FILESYSTEM = Axis(
    "filesystem",
    "Filesystem",
    "The filesystem that holds the server's data.",
    one_of(FILESYSTEMS),
    default="folder",
    offered=tuple(FILESYSTEMS),
    titles={name: filesystem.title for name, filesystem in FILESYSTEMS.items()},
    quiet=True,
)
BACKUP = Axis(
    "backup",
    "Strategy",
    "How the data is backed up and restored.",
    one_of(STRATEGIES),
    offered=tuple(STRATEGIES),
    titles={name: strategy.title for name, strategy in STRATEGIES.items()},
)
LABEL = Axis("label", "Label", "Your own name for a group's variants.", parse_text)
HOST = Axis(
    "host",
    "Machines",
    "A Docker context. Different machines work in parallel, and each runs one trial at a time.",
    parse_text,
    label="on {}",
)
DISK = Axis(
    "disk",
    "Disks",
    "A folder on the disk to test. The workbench writes only to a subfolder of it.",
    str,
    folder_label="{}",
)
CONFIG = Axis(
    "config",
    "Configuration",
    "A production my.cnf or postgresql.conf to take the settings from. "
    "Any settings that are left out are listed.",
    parse_text,
    is_file=True,
)
CACHE = Axis(
    "cache",
    "Cache",
    "The engine's own cache. Keep it below the data's size, as it is in production. A share, "
    'such as "10%", is of the baseline\'s data.',
    _parse_cache,
    default="128M",
    offered=("16M", "32M", "128M", "512M", "2G", "10%", "25%"),
    label="{} cache",
)
MEMORY = Axis(
    "memory",
    "Memory limit",
    "The most memory that the server's container may use, including the operating system's "
    "page cache. Needs Docker.",
    size_at_least("16M"),
    offered=("512M", "1G", "2G", "4G"),
    label="{} memory",
)
CPUS = Axis(
    "cpus",
    "CPU limit",
    "The number of CPUs that the server's container may use. Needs Docker.",
    _parse_cpus,
    offered=(0.5, 1, 2, 4),
    label="{} CPU",
)
THREADS = Axis(
    "threads",
    "Threads",
    "The number of client connections that share each step's work. "
    "If the experiment has a workload, the load step uses only one connection.",
    whole_number(1, 1024),
    default=1,
    offered=(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024),
    label="threads {}",
)
CLOCK = Axis(
    "clock",
    "Clock",
    "What `NOW()` returns on MySQL and MariaDB: a time in UTC, the data's newest time (the default), or the "
    "real time. PostgreSQL always has the real time.",
    parse_clock,
    offered=(NEWEST, REAL),
    label="clock {}",
)

FILESYSTEM_AXES = {axis.name: axis for filesystem in FILESYSTEMS.values() for axis in filesystem.axes}
BACKUP_AXES = {axis.name: axis for strategy in STRATEGIES.values() for axis in strategy.axes}
OPTION_AXES = STORAGE_AXES | FILESYSTEM_AXES | BACKUP_AXES
"""The axes that belong to particular storages, filesystems or backup strategies."""
SHARED_AXES = {
    axis.name: axis for axis in (HOST, DISK, DISK_PROFILE, CONFIG, CACHE, MEMORY, CPUS, THREADS, CLOCK)
}
"""The axes that apply to every variant, whatever its options."""
AXES = {
    axis.name: axis
    for axis in (
        SERVER,
        IMAGE,
        STORAGE,
        *STORAGE_AXES.values(),
        FILESYSTEM,
        *FILESYSTEM_AXES.values(),
        *SHARED_AXES.values(),
        BACKUP,
        *BACKUP_AXES.values(),
        BACKUP_DISK,
        LABEL,
    )
}
"""All axes by name, in the order in which their values are multiplied out."""


def is_backup_axis(name: str) -> bool:
    """Return whether the axis has a meaning only in an experiment that makes a backup."""
    return name in (BACKUP.name, BACKUP_DISK.name, *BACKUP_AXES) or name.startswith(RESTORE_SETTINGS)


CONDITIONS = ("threads", "disk", "disk_profile", "host", "cache", "memory", "cpus", "clock")


def is_condition(axis: str, chosen: Iterable[str] = ()) -> bool:
    """Return whether the axis is a condition that the experiment has not made a choice.

    `chosen` is the experiment's `choose`, in which `step.NAME` stands for all keys of that step.
    """
    is_chosen = any(axis == name or axis.startswith(f"{name}.") for name in chosen)
    key = axis.rpartition(".")[2]
    is_of_work = axis.startswith(STEP) and not any(key in step.choice_keys for step in STEPS.values())
    return not is_chosen and (axis in CONDITIONS or is_of_work)


def parse_condition(typed: Any) -> str:
    """Parse one entry of `choose`."""
    if not is_condition(name := str(typed).strip().lower()):
        raise ValueError(
            f'"{typed}" is not a condition. Servers, storage, filesystems, settings and backups are always '
            f"choices. {suggest(name, (*CONDITIONS, f'{STEP}NAME.KEY'))}"
        )
    return name
