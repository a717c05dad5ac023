"""The steps that a trial can measure."""

from workbench.workloads.base import Step
from workbench.workloads.load import Load
from workbench.workloads.range import Range
from workbench.workloads.recovery import Backup, CrashRecovery, Restore, WarmUp
from workbench.workloads.update import Update

STEPS: dict[str, Step] = {
    kind.name: kind() for kind in (Load, Range, Update, Backup, Restore, WarmUp, CrashRecovery)
}
# What an experiment runs if it lists no steps: the second where it has a backup's axes.
STORAGE_STEPS: tuple[str, ...] = ("load", "range", "update")
BACKUP_STEPS: tuple[str, ...] = ("load", "backup", "restore")
