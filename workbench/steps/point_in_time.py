"""The step `point-in-time`, which recovers from a mistake and proves where the replay of the log ended."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from workbench.model.errors import Failure
from workbench.model.figure import BYTES, RATE, SECONDS, Figure, per
from workbench.model.units import format_bytes, format_count, format_seconds
from workbench.options.backups.base import BackupJob, Strategy
from workbench.options.backups.log_archive import why_not_replay
from workbench.steps.backup import BackupOptions, TakenBackup, take_backups
from workbench.steps.backup.result import POINT_IN_TIME
from workbench.steps.base import Disproven, NotApplicable, Step
from workbench.steps.context import TrialContext
from workbench.steps.options import STATEMENT_COUNT, THREADS, StepOptions, option
from workbench.steps.restore import RestoreResult, is_disproven
from workbench.steps.support.incident import Incident
from workbench.steps.support.recovery import Recovery


@dataclass(frozen=True)
class PointInTimeOptions(StepOptions):
    """The keys of `[step.point-in-time]`."""

    count: int = option(STATEMENT_COUNT, 10_000)
    """The transactions between the backup and the mistake."""
    threads: int | None = option(THREADS)


@dataclass(frozen=True)
class PointInTimeResult(RestoreResult):
    """The measurements of a recovery to a point in time. Its operations are the replayed transactions."""

    kind = POINT_IN_TIME

    replayed_bytes: int | None = None
    """The log that those transactions wrote, before compression."""
    archived_bytes: int | None = None
    """The same log in the archive."""

    @property
    def replay_seconds(self) -> float | None:
        return (self.phases or {}).get("replay")

    def details(self) -> Iterator[str]:
        if self.operations and self.replayed_bytes and self.replay_seconds:
            yield (
                f"The replay of {format_count(self.operations, 'transaction')} took "
                f"{format_seconds(self.replay_seconds)}, which is "
                f"{format_bytes(self.replayed_bytes / self.replay_seconds)} of log a second."
            )


_figure = partial(Figure, step=POINT_IN_TIME, voided=is_disproven)
POINT_IN_TIME_RECOVERY = _figure(
    name="point_in_time",
    title="Recovery to a point",
    help="Fetching and restoring the backup, replaying the log, and any restart after restore_settings.",
    derive=PointInTimeResult.reader(lambda result: result.downtime_seconds),
    unit=SECONDS,
    headline="Fastest recovery to a point",
)
REPLAY_RATE = _figure(
    name="replay_rate",
    title="Replay rate",
    help="The transactions of one row that are replayed in a second.",
    derive=PointInTimeResult.reader(lambda result: per(result.operations or None, result.replay_seconds)),
    unit=RATE,
    better="Higher",
    headline="Fastest replay",
)
LOG_PER_TRANSACTION = _figure(
    name="log_per_transaction",
    title="Log per transaction",
    help="The binary log or WAL that a transaction of one row writes.",
    derive=PointInTimeResult.reader(lambda result: per(result.replayed_bytes, result.operations)),
    unit=BYTES,
    scatter=0.05,
)
ARCHIVED_PER_TRANSACTION = _figure(
    name="archived_per_transaction",
    title="Archived per transaction",
    help="The same log in the archive, compressed with zstd. pgBackRest uses the variant's codec.",
    derive=PointInTimeResult.reader(lambda result: per(result.archived_bytes, result.operations)),
    unit=BYTES,
    scatter=0.05,
)


class PointInTime(Step[PointInTimeOptions]):
    """Writes, drops a table, restores the backup, and replays the log up to the last transaction before."""

    name = POINT_IN_TIME
    help = (
        "A table is dropped by mistake. The backup is restored, and the log is replayed to just before that."
    )
    options_type = PointInTimeOptions
    result_type = PointInTimeResult
    figures = (POINT_IN_TIME_RECOVERY, REPLAY_RATE, LOG_PER_TRANSACTION, ARCHIVED_PER_TRANSACTION)
    section = "Point in time"
    follows = "backup"
    comes_last = True

    def why_not_on(
        self, options: PointInTimeOptions, job: BackupJob, strategy: Strategy | None
    ) -> str | None:
        return why_not_replay(strategy, job) if strategy else None

    def run(self, context: TrialContext, options: PointInTimeOptions) -> PointInTimeResult:
        if reason := context.planned.storage.read_only_reason:
            raise NotApplicable(reason)
        backup = context.shared(TakenBackup)
        assert backup, "An experiment is refused unless a backup comes before this step."
        if not backup.log_setup:  # the server that was backed up is gone, and its log with it
            backup, _ = take_backups(context, latest_backup_options(context), keeps_log=True)
            context.add_notes(f"The step {context.step_name} took a new backup, as the last one was used up.")
        incident = Incident(context, backup, options.time_limit_seconds)
        result = recover_from(incident, context, backup, options)
        context.progress("Checking", 1)
        try:
            problems = incident.problems()
        except Failure as failure:
            problems = [str(failure)]
        if problems:
            first = f"The recovery did not end at the last transaction before the mistake. {problems[0]}"
            raise Disproven(replace(result, verified=False), [first, *problems[1:20]])
        context.add_proof(incident.proof)
        incident.clean_up()
        return replace(result, verified=True)


def recover_from(
    incident: Incident, context: TrialContext, backup: TakenBackup, options: PointInTimeOptions
) -> PointInTimeResult:
    """Let the incident happen, and return the result of the recovery from it, which is not yet proven."""
    incident.happen(options.count)
    recovery = Recovery(context, backup, options.time_limit_seconds, incident.target, incident.sampled)
    return replace(
        recovery.measure(PointInTimeResult(context.step_name)),
        restart_seconds=recovery.restart_seconds,
        increment_seconds=recovery.increment_seconds,
        operations=incident.transactions,
        replayed_bytes=incident.log_bytes,
        archived_bytes=incident.archived_bytes,
    )


def latest_backup_options(context: TrialContext) -> BackupOptions:
    """Return the options of the last backup step before the running step."""
    earlier = list(context.planned.steps.values())[: -len(context.later_steps) - 1]
    return next(options for options in reversed(earlier) if isinstance(options, BackupOptions))
