"""What running an experiment would do. Planning starts nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from workbench.datasets.generated import Generated
from workbench.datasets.prepared import Dataset
from workbench.dialects import DIALECTS
from workbench.errors import BadInput
from workbench.filesystems.disks import Disk, concern
from workbench.paths import Workspace
from workbench.runtimes.base import Runtime
from workbench.servers.base import Server
from workbench.spec.cell import Cell
from workbench.spec.experiment import Experiment
from workbench.spec.labels import label_all
from workbench.spec.matrix import expand
from workbench.units import MIB, counted, format_bytes
from workbench.workloads import STEPS
from workbench.workloads.base import NotApplicable, QueryStep, Work

_EMPTY_SERVER_BYTES = 300 * MIB


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    workspace: Workspace
    cells: tuple[Cell, ...]
    warnings: tuple[str, ...]

    @cached_property
    def runnable(self) -> list[Cell]:
        return [cell for cell in self.cells if not cell.skipped]

    @property
    def trial_count(self) -> int:
        return len(self.runnable) * self.experiment.repeats

    @property
    def reader(self) -> Server:
        """The server that reads a dump: the baseline's."""
        return (self.runnable or self.cells)[0].server

    @property
    def families(self) -> list[str]:
        return list(dict.fromkeys(cell.server.family for cell in self.runnable or self.cells))

    @property
    def privileges(self) -> list[str]:
        """What some variants need beyond the user's own rights, and what for."""
        needs = [
            cell.runtime.explain(privileges)
            for cell in self.runnable
            if cell.runtime and (privileges := cell.mounting.volume.privileges)
        ]
        return [
            f"Extra privileges for {counted(needs.count(need), 'variant')}. {need}"
            for need in dict.fromkeys(needs)
        ]

    @property
    def own_commands(self) -> list[str]:
        """The user's own commands, which are shown before anything runs."""
        shown = (cell.strategy.shown_first(cell.variant) for cell in self.runnable if cell.strategy)
        return list(dict.fromkeys(filter(None, shown)))

    def work_on(self, dataset: Dataset, family: str) -> dict[str, Work | NotApplicable]:
        works: dict[str, Work | NotApplicable] = {}
        for name, options in self.experiment.steps.items():
            if not isinstance(step := STEPS[name], QueryStep):
                continue
            try:
                with _naming(self.experiment, name):
                    works[name] = step.plan(dataset, options, DIALECTS[family])
            except NotApplicable as reason:
                works[name] = reason
        return works

    def sql_in(self, family: str, dataset: Dataset | None) -> dict[str, str]:
        """Each step's SQL, as far as it is known. A dump's is derived once the dump is prepared."""
        if dataset:
            works = self.work_on(dataset, family).items()
            return {name: work.sql if isinstance(work, Work) else f"-- {work}" for name, work in works}
        steps, known = self.experiment.steps, self.experiment.dataset.sql(family)
        return {name: sql for name, options in steps.items() if (sql := options.sql or known.get(name))}

    def sql(self, dataset: Dataset | None) -> dict[str, str]:
        """The baseline's SQL, followed by another family's where that differs."""
        first, *others = self.families
        shown = self.sql_in(first, dataset)
        for family in others:
            for name, sql in self.sql_in(family, dataset).items():
                if sql != shown[name]:
                    shown[name] += f"\n-- on {DIALECTS[family].title}:\n{sql}"
        return shown


def make_plan(experiment: Experiment, runtime: Runtime | None, workspace: Workspace) -> Plan:
    """Without a runtime, only the rules that hold everywhere are applied."""
    if isinstance(source := experiment.dataset, Generated):  # a dump's tables are known only once it is read
        for name, options in experiment.steps.items():
            with _naming(experiment, name):
                STEPS[name].check(source.table_called(options.table), options)
    variants, disk_under = expand(experiment), cache(Disk.under)
    cells = tuple(
        Cell(
            label,
            variant,
            disk_under(Path(str(variant.get("disk", workspace.default_disk)))),
            experiment,
            runtime,
        )
        for label, variant in zip(label_all(variants), variants, strict=True)
    )
    warnings = [warning for cell in cells if not cell.skipped for warning in _check(cell, experiment)]
    given = {name for choices in (experiment.matrix, *experiment.groups) for name in choices}
    idle = sorted(given.difference(*variants))
    warnings += [f"{name} means nothing with the other options chosen, so it was left out." for name in idle]
    return Plan(experiment, workspace, cells, tuple(dict.fromkeys(warnings)))


def rough_space_bytes(experiment: Experiment) -> int:
    """What one trial takes on its disk: rows with their indexes and slack, and the server's own files."""
    copies = 2 if "backup" in experiment.steps else 1
    return copies * (3 * experiment.dataset.rough_bytes() + _EMPTY_SERVER_BYTES)


@contextmanager
def _naming(experiment: Experiment, step: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{experiment.source}: step.{step}.{error}") from None


def _check(cell: Cell, experiment: Experiment) -> list[str]:
    disk, others = cell.disk, {"slog": cell.mounting.volume.log_disk, "backup_disk": cell.backup_disk}
    for key, used in (
        {"disk": disk} | {key: Disk.under(folder) for key, folder in others.items() if folder}
    ).items():
        if used.refusal:
            raise BadInput(f"{experiment.source}: {key}: {used.folder} {used.refusal}")
    # A child dataset sets its own compression, whatever its parent does.
    warnings = [None if cell.mounting.counted_at == "pool" else concern(disk.filesystem, disk.options)]
    if disk.free_bytes < (needed_bytes := rough_space_bytes(experiment)):
        free, needed = format_bytes(disk.free_bytes), format_bytes(needed_bytes)
        warnings.append(f"Only {free} are free; a trial needs about {needed}.")
    return [f"{disk.folder}: {warning}" for warning in warnings if warning]
