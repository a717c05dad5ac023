"""The step `empty-backup`, which finds the part of a backup's and a recovery's figures that does not grow."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from workbench.model.step_result import StepResult
from workbench.model.units import format_bytes, format_seconds
from workbench.steps.backup import BackupResult, take_backups
from workbench.steps.base import Step
from workbench.steps.context import TrialContext
from workbench.steps.options import StepOptions
from workbench.steps.point_in_time import (
    PointInTimeOptions,
    PointInTimeResult,
    latest_backup_options,
    recover_from,
)
from workbench.steps.support.incident import Incident
from workbench.steps.support.recovery import Recovery

_LONGEST_CHAIN = 3


@dataclass(frozen=True)
class EmptyBackupResult(StepResult):
    """The backups and the recovery of a server whose tables have no rows."""

    kind = "empty-backup"

    backup: BackupResult | None = None
    recovery: PointInTimeResult | None = None
    """It has no replay unless the trial recovered to a point in time."""

    def details(self) -> Iterator[str]:
        if self.backup and self.backup.chain and self.recovery and self.recovery.seconds:
            yield (
                f"Without rows, a full backup takes {format_bytes(self.backup.chain[0].added_bytes)}, "
                f"and a recovery takes {format_seconds(self.recovery.seconds)}."
            )


class EmptyBackup(Step[StepOptions]):
    """Repeats the trial's backups and recovery on a second server, which has the tables but no rows."""

    name = "empty-backup"
    help = (
        "The same backups and recovery on a second server with empty tables. A schedule then knows which "
        "part of each size and time does not grow with the data."
    )
    options_type = StepOptions
    result_type = EmptyBackupResult
    follows = "backup"
    comes_last = True

    def run(self, context: TrialContext, options: StepOptions) -> EmptyBackupResult:
        context.progress("Starting an empty server")
        measured = latest_backup_options(context)
        chain = min(measured.chain or 2, _LONGEST_CHAIN)
        replays = any(one.replayed_bytes is not None for one in context.trial.results(PointInTimeResult))
        empty, limit_seconds = context.on_other_server(), options.time_limit_seconds
        context.planned.storage.create_tables(empty.instance, context.planned.variant, context.dataset)
        backup, taken = take_backups(
            empty, replace(measured, chain=chain, workload=False), replays, change_rows=lambda *_: 0
        )
        if replays:
            idle = PointInTimeOptions(time_limit_seconds=limit_seconds, count=0)
            recovered = recover_from(Incident(empty, backup, limit_seconds), empty, backup, idle)
        else:
            recovery = Recovery(empty, backup, limit_seconds)
            recovered = replace(
                recovery.measure(PointInTimeResult(context.step_name)),
                increment_seconds=recovery.increment_seconds,
            )
        seconds = sum(link.seconds for link in taken.chain) + (recovered.seconds or 0)
        return EmptyBackupResult(context.step_name, seconds=seconds, backup=taken, recovery=recovered)
