"""Scaling one trial's figures to production's size. Only the part that grows with the data is scaled."""

from dataclasses import dataclass

from workbench.model.figure import Figure, per
from workbench.model.records import Trial
from workbench.model.step_result import StepResult
from workbench.options.backups import STRATEGIES
from workbench.options.filesystems.disk_profiles import profile_of
from workbench.results.projection.growth import Growth
from workbench.results.projection.table_sizes import SizeModel, tables_of_trial
from workbench.steps.backup import backup_before
from workbench.steps.load import LOAD_TIME, SIZE, SIZE_IN_USE
from workbench.steps.restore import DOWNTIME, RESTORE_TIME, RESTORED_SIZE, RestoreResult

_FIXED_PHASES = ("shutdown", "start")
FILLED_HOLES_RATIO = 1.1  # if the restored files are this much larger, the backup has filled their holes


@dataclass(frozen=True)
class Scaling:
    """The rules that scale a trial's sizes and times by the growth factors."""

    growth: Growth
    size: Figure
    """The figure to scale for a trial that has no sizes by table."""

    def of(self, figure: Figure, trial: Trial) -> float | None:
        """Return a trial's figure at production's size, or None if it cannot be estimated."""
        value, step = figure.of(trial), trial.step(figure.step)
        if value is None or not step or not self.growth.overall:
            return None
        if figure in (SIZE, SIZE_IN_USE):
            return self._disk_bytes(trial)
        if figure.name == RESTORED_SIZE.name and (added_bytes := self._added_bytes(trial)) is not None:
            return value + added_bytes
        fixed = fixed_seconds(figure, step)
        factor = self.growth.overall if step.name == "load" else self.backup_factor(trial, step.name)
        return fixed + max((value - fixed) * factor, self._least_seconds(figure, trial))

    def _least_seconds(self, figure: Figure, trial: Trial) -> float:
        """Return how long the trial's emulated disk takes to write production's tables, in a step that must.

        A small sample may fit into caches and bursts, which production's data does not.
        """
        profile = profile_of(trial.variant)
        if not profile or figure.name not in (LOAD_TIME.name, RESTORE_TIME.name, DOWNTIME.name):
            return 0
        return (self._disk_bytes(trial) or 0) / profile.sustained_bytes_per_second

    def table_bytes(self, trial: Trial) -> dict[str, float]:
        """Return each table's size in production. Empty unless the trial has the size of every table."""
        tables, factors = tables_of_trial(trial), self.growth.factors
        if tables.keys() != factors.keys():
            return {}
        model = SizeModel(tables)
        return {name: model.table_bytes(name, factor) for name, factor in factors.items()}

    def backup_factor(self, trial: Trial, step: str = "") -> float:
        """Return how many times larger the trial's latest backup up to this step would be in production."""
        overall, backup = self.growth.overall or 1, backup_before(trial, step)
        if not is_physical(trial) or not backup:
            return overall
        whole_bytes = backup.whole_bytes
        if (added_bytes := self._added_bytes(trial)) is not None and whole_bytes:
            return max(1 + added_bytes / whole_bytes, 0)
        return per(self._disk_bytes(trial), self.size.of(trial)) or overall

    def _disk_bytes(self, trial: Trial) -> float | None:
        if tables := self.table_bytes(trial):
            return sum(tables.values())
        size = self.size.of(trial)
        return size * (self.growth.overall or 1) if size else size

    def _added_bytes(self, trial: Trial) -> float | None:
        """Return the bytes that production adds to a plain copy of the files, or None for other backups.

        The logs and system files in such a copy keep their size.
        """
        projected, measured = self._disk_bytes(trial), SIZE.of(trial)
        return projected - measured if projected and measured and is_plain_copy(trial) else None


def fixed_seconds(figure: Figure, step: StepResult) -> float:
    """Return the part of a backup's or restore's time that goes to stopping and starting the server."""
    if figure.name not in ("backup_time", "restore_time", DOWNTIME.name):
        return 0
    restart_seconds = 0.0
    if figure.name == DOWNTIME.name and isinstance(step, RestoreResult):
        restart_seconds = step.restart_seconds or 0
    return restart_seconds + sum((step.phases or {}).get(name, 0) for name in _FIXED_PHASES)


def is_physical(trial: Trial) -> bool:
    """Return whether the trial's backup copies files, rather than dumping rows."""
    strategy = STRATEGIES.get(str(trial.variant.get("backup")))
    return bool(strategy and strategy.is_physical(strategy.defaults | trial.variant))


def is_plain_copy(trial: Trial) -> bool:
    """Return whether the backup holds the tables' files at the size that they have on disk."""
    variant, size, restored = trial.variant, SIZE.of(trial) or 0, RESTORED_SIZE.of(trial) or 0
    is_compressed = any(variant.get(axis, "none") != "none" for axis in ("backup_codec", "fs_codec"))
    is_compressed = is_compressed or "repository" in variant
    is_known = variant.get("backup") != "custom"
    return is_physical(trial) and is_known and not is_compressed and restored < FILLED_HOLES_RATIO * size
