"""The result of the step `backup`, and its figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from statistics import mean

from workbench.model.figure import BYTES, SECONDS, SHARE, Figure, per
from workbench.model.records import Status, Trial
from workbench.model.step_result import StepResult
from workbench.model.units import format_bytes, format_seconds

POINT_IN_TIME = "point-in-time"
"""The kind of the step that restores a backup and replays the log."""


@dataclass(frozen=True)
class ChainLink:
    """One backup of a chain."""

    added_bytes: int
    """What it added to the backup's folder or repository, without archived logs."""
    seconds: float
    cpu_seconds: float
    changed_rows: int
    """The updates since the backup before it."""
    store_seconds: float | None = None
    """The part of `seconds` that went to storing it in a repository."""


@dataclass(frozen=True)
class Disturbance:
    """What a backup cost the transactions that ran beside it."""

    per_second_before: float
    per_second_during: float
    p99_seconds_before: float
    p99_seconds_during: float | None
    """It is None where the server was stopped."""
    longest_stall_seconds: float

    @property
    def throughput_loss(self) -> float:
        return 1 - self.per_second_during / self.per_second_before


@dataclass(frozen=True)
class BackupResult(StepResult):
    """The measurements of a backup."""

    kind = "backup"

    backup_bytes: int | None = None
    backup_file_bytes: int | None = None
    base_bytes: int | None = None
    """The size of the full backup on which an incremental backup rests."""
    base_seconds: float | None = None
    disturbance: Disturbance | None = None
    chain: tuple[ChainLink, ...] = ()
    """Every backup of a chain. The other fields describe the last one."""
    changed_among: float | None = None
    """The share of each table, at the end of its key, among which the chain's rows changed."""
    needed_bytes: int | None = None
    """All that a restore needs, if that is more than this backup and its base."""
    unstored_bytes: int | None = None
    """The size of the backup before its repository compressed and deduplicated it."""

    @property
    def whole_bytes(self) -> int | None:
        """All that a restore needs."""
        if self.backup_bytes is None:
            return None
        return self.needed_bytes or self.backup_bytes + (self.base_bytes or 0)

    def details(self) -> Iterator[str]:
        if self.base_bytes is not None and self.base_seconds is not None:
            yield (
                f"The full backup before it took {format_bytes(self.base_bytes)} "
                f"and {format_seconds(self.base_seconds)}."
            )
        if len(self.chain) > 1:
            sizes = ", ".join(format_bytes(link.added_bytes) for link in self.chain)
            yield f"The chain's backups added {sizes}."
        if self.unstored_bytes is not None:
            yield f"The last backup had {format_bytes(self.unstored_bytes)} before it was stored."
        if beside := self.disturbance:
            yield (
                f"The workload went from {beside.per_second_before:,.0f} transactions a second, "
                f"with a p99 of {format_seconds(beside.p99_seconds_before)}, "
                f"to {beside.per_second_during:,.0f}."
            )


def restore_of(trial: Trial, backup: str) -> StepResult | None:
    """Return the result of the first restore of the backup step with this name."""
    latest = None
    for result in trial.steps:
        if isinstance(result, BackupResult):
            latest = result.name
        elif result.kind in ("restore", POINT_IN_TIME) and latest == backup:
            return result
    return None


def backup_before(trial: Trial, step: str) -> BackupResult | None:
    """Return the result of the latest backup up to the step with this name."""
    latest = None
    for result in trial.steps:
        if isinstance(result, BackupResult):
            latest = result
        if result.name == step:
            break
    return latest


def _is_disproven(trial: Trial, backup: str) -> bool:
    """Return whether the backup's restore differed from the source, or the trial failed before its end."""
    if restore := restore_of(trial, backup):
        return not (restore.verified or restore.not_applicable)
    return trial.status is Status.FAILED and trial.step(backup) is not None


def _mean_added_bytes(result: BackupResult) -> float | None:
    return mean(link.added_bytes for link in result.chain[1:]) if result.chain[1:] else None


def _cpu_seconds(result: StepResult) -> float | None:
    if result.server_cpu_seconds is None or result.client_cpu_seconds is None:
        return None
    return result.server_cpu_seconds + result.client_cpu_seconds


def _throughput_loss(result: BackupResult) -> float | None:
    return result.disturbance.throughput_loss if result.disturbance else None


_figure = partial(Figure, voided=_is_disproven)
BACKUP_SIZE = _figure(
    "backup_size",
    "Backup size",
    "Allocated blocks of the backup. In a chain or a repository, what the last backup added.",
    "backup",
    BackupResult.reader(lambda result: result.backup_bytes),
    BYTES,
    grows=True,
    headline="Smallest backup",
    scatter=0,
)
BACKUP_RATIO = _figure(
    "backup_ratio",
    "Backup ratio",
    "All that a restore needs, as a share of the rows' size as text.",
    "backup",
    BackupResult.reader(lambda result: per(result.whole_bytes, result.logical_bytes)),
    SHARE,
    scatter=0,
)
BACKUP_TIME = _figure(
    "backup_time",
    "Backup time",
    "Until the backup is safely on its disk, or in its repository.",
    "backup",
    lambda result: result.seconds,
    SECONDS,
    grows=True,
    headline="Fastest backup",
)
ADDED_SIZE = _figure(
    "added_size",
    "Added by each",
    "What each backup after the first added to the storage, on average.",
    "backup",
    BackupResult.reader(_mean_added_bytes),
    BYTES,
    optional=True,
    grows=True,
    scatter=0.05,
)
CHAIN_SIZE = _figure(
    "chain_size",
    "Whole chain",
    "The storage that all backups of the chain take together.",
    "backup",
    BackupResult.reader(
        lambda result: sum(link.added_bytes for link in result.chain) if result.chain[1:] else None
    ),
    BYTES,
    optional=True,
    grows=True,
    scatter=0.02,
    headline="Smallest chain",
)
OF_BACKUP = (
    BACKUP_SIZE,
    _figure(
        "first_size",
        "First backup",
        "The size of the full backup with which the chain began.",
        "backup",
        BackupResult.reader(lambda result: result.chain[0].added_bytes if result.chain[1:] else None),
        BYTES,
        optional=True,
        grows=True,
        scatter=0,
    ),
    ADDED_SIZE,
    CHAIN_SIZE,
    BACKUP_RATIO,
    BACKUP_TIME,
    _figure(
        "backup_cpu",
        "Backup CPU",
        "The processor time of the tools and the server, with that of any workload.",
        "backup",
        _cpu_seconds,
        SECONDS,
        grows=True,
    ),
    _figure(
        "throughput_loss",
        "Throughput lost",
        "The fall in the workload's transactions a second while the backup ran.",
        "backup",
        BackupResult.reader(_throughput_loss),
        SHARE,
        optional=True,
    ),
    _figure(
        "backup_p99",
        "Workload p99",
        "The latency of the workload's transactions while the backup ran, unless that stopped the server.",
        "backup",
        BackupResult.reader(
            lambda result: result.disturbance.p99_seconds_during if result.disturbance else None
        ),
        SECONDS,
        optional=True,
    ),
    _figure(
        "longest_stall",
        "Longest stall",
        "The longest that one of the workload's transactions waited.",
        "backup",
        BackupResult.reader(
            lambda result: result.disturbance.longest_stall_seconds if result.disturbance else None
        ),
        SECONDS,
        optional=True,
    ),
)
