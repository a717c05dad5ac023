"""The step `restore`, which restores the latest backup and proves that the data came back."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from workbench.model.errors import Failure
from workbench.model.figure import BYTES, SCATTER_OF_WRITES, SECONDS, Figure
from workbench.model.records import Status, Trial
from workbench.model.step_result import StepResult
from workbench.model.units import format_bytes, format_count
from workbench.steps.backup import BackupResult, TakenBackup
from workbench.steps.base import Disproven, Step
from workbench.steps.context import TrialContext
from workbench.steps.options import StepOptions
from workbench.steps.support.recovery import Recovery


@dataclass(frozen=True)
class RestoreResult(StepResult):
    """The measurements of a restore."""

    kind = "restore"

    restart_seconds: float | None = None
    """The time of the restart that undoes `restore_settings`. It is None where there were none."""
    increment_seconds: tuple[float, ...] = ()
    """The part of the restore that went to each increment of a chain."""

    @property
    def downtime_seconds(self) -> float | None:
        return None if self.seconds is None else self.seconds + (self.restart_seconds or 0)

    def reported(self) -> dict[str, Any]:
        return super().reported() | {"downtime_seconds": self.downtime_seconds}


def is_disproven(trial: Trial, restore: str) -> bool:
    """Return whether the restored data differed from the source, or the trial failed after a backup."""
    if result := trial.step(restore):
        return not (result.verified or result.not_applicable)
    return trial.status is Status.FAILED and bool(trial.results(BackupResult))


_figure = partial(Figure, voided=is_disproven)
DOWNTIME = _figure(
    "downtime",
    "Downtime",
    "The restore, and any restart that undoes its settings.",
    "restore",
    RestoreResult.reader(lambda result: result.downtime_seconds),
    SECONDS,
    grows=True,
    headline="Least downtime",
)
RESTORE_TIME = _figure(
    "restore_time",
    "Restore time",
    "Until the data is safely on disk and a fresh server answers queries.",
    "restore",
    lambda result: result.seconds,
    SECONDS,
    grows=True,
)
RESTART_TIME = _figure(
    "restart_time",
    "Undoing restart",
    "The restart that undoes restore_settings.",
    "restore",
    RestoreResult.reader(lambda result: result.restart_seconds),
    SECONDS,
    optional=True,
)
RESTORED_SIZE = _figure(
    "restored_size",
    "Size after restore",
    "Allocated blocks of the restored tables and indexes. Lost holes show here.",
    "restore",
    lambda result: result.data_bytes,
    BYTES,
    grows=True,
    scatter=0,
)
OF_RESTORE = (
    DOWNTIME,
    RESTORE_TIME,
    RESTART_TIME,
    _figure(
        "restore_writes",
        "Written by restore",
        "Bytes that the restore sent to storage.",
        "restore",
        lambda result: result.written_bytes,
        BYTES,
        scatter=SCATTER_OF_WRITES,
        grows=True,
    ),
    RESTORED_SIZE,
)


class Restore(Step[StepOptions]):
    """Destroys the server's data, restores the latest backup, and compares the result with the source."""

    name = "restore"
    help = "The source is destroyed, and the backup is restored into a fresh server and compared with it."
    options_type = StepOptions
    result_type = RestoreResult
    figures = OF_RESTORE
    section = "Restore"
    follows = "backup"
    comes_last = True

    def run(self, context: TrialContext, options: StepOptions) -> RestoreResult:
        backup = context.shared(TakenBackup)
        assert backup, "An experiment is refused unless a backup comes before each restore."
        recovery = Recovery(context, backup, options.time_limit_seconds)
        result = replace(
            recovery.measure(RestoreResult(context.step_name)),
            restart_seconds=recovery.restart_seconds,
            increment_seconds=recovery.increment_seconds,
            operations=context.dataset.rows,
        )
        context.progress("Checking", 1)
        if problems := _problems(context, backup):
            raise Disproven(
                replace(result, verified=False),
                [f"The restore is not the source. {problems[0]}", *problems[1:20]],
            )
        _record_proof(context, backup, result)
        return replace(result, verified=True)


def _problems(context: TrialContext, backup: TakenBackup) -> list[str]:
    """Return how the restored server differs from the source. The dataset's differences come first."""
    instance, planned = context.instance, context.planned
    problems: list[str] = []
    of_ledger = []
    if backup.ledger:
        try:
            if lost := backup.ledger.audit(backup.acknowledged):
                of_ledger.append(
                    f"workbench_commits lacks {format_count(lost, 'commit')} from before the backup began."
                )
        except Failure as failure:
            of_ledger.append(str(failure))
        backup.ledger.drop()
    try:
        restored = context.dialect.contents(instance, context.dataset)
        problems += backup.source.differences(restored)
        context.add_notes(*backup.source.sql_mode_notes(restored))
        if not problems:
            planned.storage.prove_tables(instance, planned.variant, context.dataset)
    except Failure as failure:
        problems.append(str(failure))
    return problems + of_ledger


def _record_proof(context: TrialContext, backup: TakenBackup, result: StepResult) -> None:
    source = backup.source
    rows = sum(table.number for table in source.tables.values())
    proof = [
        f"The restored server equals the source: {format_count(rows, 'row')} "
        f"in {format_count(len(source.tables), 'table')} "
        "by count and checksum, and every column, index, constraint, view, trigger and routine."
    ]
    if backup.ledger:
        commits = format_count(sum(backup.acknowledged.values()), "commit")
        proof.append(f"The transfers beside the backup balance, and the {commits} from before it are there.")
    context.add_proof(*proof)
    data_bytes, file_bytes = result.data_bytes or 0, result.file_bytes or 0
    if context.planned.storage.punches_holes and data_bytes >= 0.95 * file_bytes > 1.1 * backup.source_bytes:
        sizes = f"{format_bytes(data_bytes)}, against {format_bytes(backup.source_bytes)} before"
        context.add_notes(f"The restore filled the holes: the tables take {sizes}.")
