"""What running an experiment would do. Planning starts nothing."""

import os
from dataclasses import dataclass
from pathlib import Path

from workbench.datasets.prepared import Dataset
from workbench.errors import BadInput
from workbench.paths import Workspace
from workbench.runtimes.base import Limits, Runtime
from workbench.servers import SERVERS
from workbench.servers.base import Server
from workbench.spec.disks import Disk, concern
from workbench.spec.experiment import Experiment
from workbench.spec.labels import label_all
from workbench.spec.matrix import expand, foreign_axes
from workbench.storage import STORAGES
from workbench.storage.base import Storage
from workbench.units import MIB, format_bytes, parse_size
from workbench.variant import Variant
from workbench.workloads import STEPS
from workbench.workloads.base import NotApplicable, Work

_EMPTY_SERVER_BYTES = 300 * MIB


@dataclass(frozen=True)
class Cell:
    label: str
    variant: Variant
    skipped: str | None


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    workspace: Workspace
    cells: tuple[Cell, ...]
    warnings: tuple[str, ...]

    @property
    def runnable(self) -> list[Cell]:
        return [cell for cell in self.cells if not cell.skipped]

    @property
    def trial_count(self) -> int:
        return len(self.runnable) * self.experiment.repeats

    @property
    def reader(self) -> Server:
        """The server that reads a dump: the baseline's."""
        return server_of((self.runnable or self.cells)[0].variant)

    def work_on(self, dataset: Dataset) -> dict[str, Work | NotApplicable]:
        works: dict[str, Work | NotApplicable] = {}
        for name, options in self.experiment.steps.items():
            try:
                works[name] = STEPS[name].plan(dataset, options)
            except NotApplicable as reason:
                works[name] = reason
            except BadInput as error:
                raise BadInput(f"{self.experiment.source}: step.{name}.{error}") from None
        return works

    def sql(self, dataset: Dataset | None) -> dict[str, str]:
        """Each step's SQL, as far as it is known. A dump's is derived once the dump is prepared."""
        if dataset:
            works = self.work_on(dataset).items()
            return {name: work.sql if isinstance(work, Work) else f"-- {work}" for name, work in works}
        steps, known = self.experiment.steps, self.experiment.dataset.sql
        return {name: sql for name, options in steps.items() if (sql := options.sql or known.get(name))}


def make_plan(experiment: Experiment, runtime: Runtime | None, workspace: Workspace) -> Plan:
    """Without a runtime, only the rules that hold everywhere are applied."""
    variants = expand(experiment)
    cells = tuple(
        Cell(label, variant, _why_not(variant, runtime))
        for label, variant in zip(label_all(variants), variants, strict=True)
    )
    folders = dict.fromkeys(disk_of(cell.variant, workspace) for cell in cells if not cell.skipped)
    warnings = [warning for folder in folders for warning in _check(Disk.under(folder), experiment)]
    return Plan(experiment, workspace, cells, tuple(warnings))


def server_of(variant: Variant) -> Server:
    return SERVERS[str(variant["server"])]


def storage_of(variant: Variant) -> Storage:
    return STORAGES[str(variant["storage"])]


def disk_of(variant: Variant, workspace: Workspace) -> Path:
    return Path(str(variant.get("disk", workspace.default_disk)))


def limits_of(variant: Variant) -> Limits:
    return Limits(
        memory_bytes=parse_size(variant["memory"]) if "memory" in variant else None,
        cpus=float(variant["cpus"]) if "cpus" in variant else None,
    )


def rough_space_bytes(experiment: Experiment) -> int:
    """What one trial takes on its disk: rows with their indexes and slack, and the server's own files."""
    return 2 * experiment.dataset.rough_bytes() + _EMPTY_SERVER_BYTES


def _why_not(variant: Variant, runtime: Runtime | None) -> str | None:
    server, storage = server_of(variant), storage_of(variant)
    if foreign := foreign_axes(variant):
        return f"{storage.title} has no {foreign[0]}."
    return storage.why_not(server, variant) or (
        runtime.why_not(server.software, limits_of(variant)) if runtime else None
    )


def _check(disk: Disk, experiment: Experiment) -> list[str]:
    where = f"{experiment.source}: disk: {disk.folder}"
    if disk.is_in_memory:
        raise BadInput(
            f"{where} is in memory ({disk.filesystem}), so nothing would reach a disk. Name another."
        )
    if disk.folder.exists() and not os.access(disk.folder, os.W_OK | os.X_OK):
        raise BadInput(f"{where} is not writable for you. Name a folder of your own on that disk.")
    warnings = [concern(disk.filesystem, disk.options)]
    if disk.free_bytes < (needed_bytes := rough_space_bytes(experiment)):
        free, needed = format_bytes(disk.free_bytes), format_bytes(needed_bytes)
        warnings.append(f"Only {free} are free; a trial needs about {needed}.")
    return [f"{disk.folder}: {warning}" for warning in warnings if warning]
