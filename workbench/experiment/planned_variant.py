"""A planned variant: the server, options and steps that its axes select, and whether they fit together."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from workbench.databases.dialects import DIALECTS
from workbench.databases.servers import SERVERS
from workbench.databases.servers.base import Server
from workbench.databases.servers.clock import REAL
from workbench.databases.servers.config_file import ConfigFile, read_config_file
from workbench.experiment.axes import (
    BACKUP_AXES,
    CACHE,
    FILESYSTEM_AXES,
    STORAGE_AXES,
    cache_share,
    is_backup_axis,
)
from workbench.experiment.experiment import Experiment
from workbench.experiment.matrix import foreign_axes
from workbench.model.units import GIB, MIB, canonical_size, parse_size
from workbench.model.variant import RESTORE_SETTINGS, STEP, Option, Value, Variant, settings_of
from workbench.options.backups import STRATEGIES
from workbench.options.backups.base import BackupJob, Strategy
from workbench.options.backups.repositories import Repository
from workbench.options.filesystems import FILESYSTEMS
from workbench.options.filesystems.base import Filesystem, MountPlan
from workbench.options.filesystems.disk_profiles import (
    DISK_PROFILE,
    DiskProfile,
    beneath_emulator,
    profile_of,
)
from workbench.options.filesystems.disks import Disk
from workbench.options.storage.base import Storage
from workbench.options.storage.by_table import storage_named_in, tables_by_storage
from workbench.options.storage.mixed import storage_of
from workbench.runtimes.base import Limits, Runtime, Software
from workbench.steps import STEPS
from workbench.steps.options import StepOptions


@dataclass(frozen=True)
class PlannedVariant:
    """One variant of a plan, with the objects that its axes name."""

    label: str
    variant: Variant
    disk: Disk
    experiment: Experiment
    runtime: Runtime | None
    """Without a runtime, only the rules that hold everywhere are applied."""

    @property
    def server(self) -> Server:
        server = SERVERS[str(self.variant["server"])]
        return server.in_image(str(self.variant["image"])) if "image" in self.variant else server

    @cached_property
    def storage(self) -> Storage:
        return storage_of(self.variant)

    @property
    def filesystem(self) -> Filesystem:
        return FILESYSTEMS[str(self.variant["filesystem"])]

    @property
    def strategy(self) -> Strategy | None:
        return STRATEGIES.get(str(self.variant.get("backup")))

    @property
    def backup_tools(self) -> list[Software]:
        """The software that the backup strategy and its repository need beside the server's."""
        own = self.strategy.software(self.variant) if self.strategy else None
        return [*filter(None, [own]), *Repository.of(self.variant).software]

    @property
    def host(self) -> str | None:
        return str(self.variant["host"]) if "host" in self.variant else None

    @cached_property
    def steps(self) -> dict[str, StepOptions]:
        """The options of each step: the experiment's, with this variant's `step.NAME.KEY` applied."""
        own: dict[str, dict[str, Any]] = {
            name: settings_of(self.variant, f"{STEP}{name}.") for name in self.experiment.steps
        }
        return {name: replace(options, **own[name]) for name, options in self.experiment.steps.items()}

    def only_loading(self) -> "PlannedVariant":
        """Return the variant without the steps after the load, and without a backup strategy."""
        axes = {name: value for name, value in self.variant.items() if not is_backup_axis(name)}
        axes["threads"] = self.threads_of("load")  # more connections would fill the pages differently
        return replace(
            self, variant=axes, experiment=replace(self.experiment, steps={"load": self.steps["load"]})
        )

    def for_sizes(self) -> "PlannedVariant":
        """Return the variant for a quick load. Sizes depend neither on the cache nor on the disk's speed."""
        loading = self.only_loading()
        axes = {name: value for name, value in loading.variant.items() if name != DISK_PROFILE.name}
        return replace(loading, variant=axes | {CACHE.name: str(CACHE.default)})

    def threads_of(self, step: str) -> int:
        """Return the number of connections of the step with this name."""
        options = self.steps[step]
        if own := options.get("threads"):
            return int(own)
        # A sweep of a workload is about that workload, so every variant must start from the same table.
        if STEPS[options.kind].comes_first and any(
            STEPS[one.kind].is_workload for one in self.steps.values()
        ):
            return 1
        return int(self.variant["threads"])

    @property
    def connections(self) -> int:
        """The most connections that any step opens."""
        return max(int(self.variant["threads"]), *map(self.threads_of, self.steps))

    @cached_property
    def load_key(self) -> str | None:
        """A key that is equal for variants which can share a load, or None if the files cannot be copied."""
        if not self.storage.can_be_copied(self.variant) or self.mounting.buffered:
            return None
        axes = [
            (name, value)
            for name, value in sorted(self.variant.items())
            if name not in ("label", "threads") and not is_backup_axis(name) and not name.startswith(STEP)
        ]
        return repr((axes, self.threads_of("load")))

    @cached_property
    def config_file(self) -> ConfigFile | None:
        return read_config_file(Path(str(self.variant["config"]))) if "config" in self.variant else None

    @property
    def backup_disk(self) -> Path | None:
        """The folder for the backup, or None if that is the trial's own disk."""
        folder = Path(str(self.variant.get("backup_disk", self.disk.folder)))
        return None if folder == self.disk.folder else folder

    @property
    def mounting(self) -> MountPlan:
        # A volume's file is sparse, so spare capacity costs nothing, and a full filesystem would be slow.
        size_bytes = (8 + 10 * self.experiment.dataset.estimated_bytes() // GIB) * GIB
        if profile := self.disk_profile:
            return profile.mount_plan(self.filesystem, self.variant, self.disk, size_bytes)
        return self.filesystem.mount_plan(self.variant, self.disk, size_bytes)

    @property
    def disk_profile(self) -> DiskProfile | None:
        return profile_of(self.variant)

    def cache(self, baseline_data_bytes: int | None) -> str:
        """Return the size of the engine's cache. A share is rounded to whole MiB that the server accepts."""
        if (share := cache_share(self.variant["cache"])) is None:
            return str(self.variant["cache"])
        size_bytes = round(share * (baseline_data_bytes or 0) / MIB) * MIB
        return canonical_size(max(size_bytes, self.storage.least_cache_bytes(self.server, self.variant)))

    def cache_settings(self, cache: str) -> dict[str, Value]:
        """Return the server variables that give the engines a cache of this size in all."""
        if len(names := self.storage.cache_variables) == 1:
            return {names[0]: cache}
        least_bytes = self.storage.least_cache_bytes(self.server, self.variant)
        part_bytes = max(parse_size(cache), least_bytes) // len(names) // MIB * MIB
        return dict.fromkeys(names, canonical_size(part_bytes))

    @property
    def limits(self) -> Limits:
        variant = self.variant
        return Limits(
            memory_bytes=parse_size(variant["memory"]) if "memory" in variant else None,
            cpus=float(variant["cpus"]) if "cpus" in variant else None,
        )

    @cached_property
    def skipped(self) -> str | None:
        """Why the variant cannot run, or None if it can."""
        server, filesystem, variant = self.server, self.filesystem, self.variant
        for axes in (variant, *(axes for axes, _ in tables_by_storage(variant))):
            if reason := _unsupported_storage(axes, server):
                return reason
        if self.config_file and self.config_file.family != server.family:
            return f"{self.config_file.name} is for {DIALECTS[self.config_file.family].title}."
        if variant.get("clock", REAL) != REAL and not server.can_fix_clock:
            return (
                f"{server.product}'s clock cannot be fixed. Set clock only for the other servers, and write "
                "the time into this one's SQL in place of NOW()."
            )
        options = ((filesystem, FILESYSTEM_AXES), (self.strategy, BACKUP_AXES))
        owners = {name: option for option, axes in options if option for name in axes}
        if foreign := foreign_axes(variant):
            return f"{owners[foreign[0]].title} has no {foreign[0]}."
        for option, _ in options:
            if option and (reason := _unsupported_value(option, variant)):
                return reason
        disk = beneath_emulator(self.disk) if self.disk_profile else self.disk
        return self.why_not_on(server) or filesystem.why_not(variant, disk) or self._why_not_on_runtime()

    def why_not_on(self, server: Server) -> str | None:
        """Return why the variant cannot run on this server. An image's capabilities are known only later."""
        storage, strategy = self.storage, self.strategy
        for options in self.steps.values():
            if reason := STEPS[options.kind].why_not(options, storage):
                return reason
        for name, value in settings_of(self.variant).items():
            if reason := server.why_not_set(name, value):
                return reason
        for name in settings_of(self.variant, RESTORE_SETTINGS):
            if name in server.init_only_settings:
                return f"{name} is fixed when the data directory is made, so a restore cannot undo it."
        job = BackupJob(server, storage, self.variant)
        reason = storage.why_not(server, self.variant) or (strategy.why_not(job) if strategy else None)
        of_steps = (STEPS[options.kind].why_not_on(options, job, strategy) for options in self.steps.values())
        return reason or next(filter(None, of_steps), None)

    def _why_not_on_runtime(self) -> str | None:
        storage, runtime = self.storage, self.runtime
        if storage.punches_holes and not self.mounting.has_holes:
            return f"{storage.title} punches holes into files, which {self.filesystem.title} cannot do here."
        if runtime and storage.cpu_architectures and runtime.processor not in storage.cpu_architectures:
            return (
                f"{storage.title} runs only on {', '.join(storage.cpu_architectures)}, "
                f"not on {runtime.processor}."
            )
        if not runtime:
            return None
        if reason := runtime.why_not(self.server.software, self.limits, self.mounting.volume.privileges):
            return reason
        if runtime.name != "docker" and not Repository.of(self.variant).is_plain:
            return "restic, borg, encrypted backups and S3 need Docker."
        return next(filter(None, (runtime.why_not(tools, Limits()) for tools in self.backup_tools)), None)


def _unsupported_storage(variant: Variant, server: Server) -> str | None:
    storage = storage_named_in(variant)
    if storage.family != server.family:
        return f"{storage.title} is for {DIALECTS[storage.family].title}."
    if foreign := [name for name in foreign_axes(variant) if name in STORAGE_AXES]:
        return f"{storage.title} has no {foreign[0]}."
    return _unsupported_value(storage, variant)


def _unsupported_value(option: Option, variant: Variant) -> str | None:
    for axis in option.axes:
        if axis.closed and variant[axis.name] not in axis.offered:
            offered = ", ".join(map(str, axis.offered))
            return f"{option.title} has no {axis.name} {variant[axis.name]}; it has {offered}."
    return None
