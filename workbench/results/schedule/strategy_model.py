"""One measured way to back up, scaled to production: the sizes and times of its backups and recoveries."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import mean, median

from workbench.model.link import Link
from workbench.model.records import Trial
from workbench.model.variant import Variant
from workbench.options.backups.repositories import Repository
from workbench.steps.backup import BackupResult, ChainLink
from workbench.steps.empty_backup import EmptyBackupResult
from workbench.steps.load import SIZE
from workbench.steps.point_in_time import PointInTimeResult
from workbench.steps.restore import RestoreResult

_LEAST_GROWING_SHARE = 0.1
"""A time that noise has put at or below that of an empty server still grows by this share of itself."""
_NO_LINK = ChainLink(0, 0, 0, 0)


@dataclass(frozen=True)
class Measurement:
    """A chain of backups and the recovery from its end. Both are missing for an unmeasured empty server."""

    backup: BackupResult | None = None
    recovery: RestoreResult | None = None

    @classmethod
    def of(cls, trial: Trial) -> "Measurement":
        """Return the trial's last backup with its proven recovery, preferring one that replayed the log."""
        found, backup = cls(), None
        for step in trial.steps:
            if isinstance(step, BackupResult):
                backup = step
            elif isinstance(step, RestoreResult) and step.verified and not found.replay:
                found = cls(backup, step)
        return found

    @cached_property
    def chain(self) -> tuple[ChainLink, ...]:
        if not (one := self.backup):
            return (_NO_LINK,)
        cpu_seconds = (one.server_cpu_seconds or 0) + (one.client_cpu_seconds or 0)
        return one.chain or (ChainLink(one.backup_bytes or 0, one.seconds or 0, cpu_seconds, 0),)

    @property
    def replay(self) -> PointInTimeResult | None:
        one = self.recovery
        return one if isinstance(one, PointInTimeResult) and one.operations and one.replayed_bytes else None

    def further(self, read: Callable[[ChainLink], float]) -> float:
        """Return a figure's mean over the backups after the first."""
        return mean(map(read, self.further_links or self.chain))

    @property
    def further_links(self) -> Sequence[ChainLink]:
        """The backups after the first. One with a workload beside it holds that workload's changes too."""
        is_disturbed = self.backup and self.backup.disturbance and len(self.chain) > 2
        return self.chain[1:-1] if is_disturbed else self.chain[1:]

    def phase(self, *names: str) -> float:
        phases = (self.recovery and self.recovery.phases) or {}
        return sum(phases.get(name, 0) for name in names)

    @property
    def increment_seconds(self) -> float:
        """The time of one increment in the restore. The first also waits for the full backup's writes."""
        times = self.recovery.increment_seconds if self.recovery else ()
        return median(times[1:] or times or [0])

    @property
    def full_restore_seconds(self) -> float:
        increments = len(self.recovery.increment_seconds) if self.recovery else 0
        return self.phase("restore", "sync") - increments * self.increment_seconds


@dataclass(frozen=True)
class Scale:
    """How production differs from the measured server."""

    factor: float
    """How many times as much data it has."""
    measured_rows: int
    link: Link | None = None
    disk_bytes_per_second: float | None = None


class StrategyModel:
    """The estimates for one variant. Each figure is a fixed part and a part that grows with the data.

    The fixed part is what the step empty-backup measured, and is zero without that step. A change is the
    number of updates as a share of all rows.
    """

    def __init__(self, label: str, colour: str, trials: Sequence[Trial], scale: Scale) -> None:
        self.label, self.colour, self.trial, self._scale = label, colour, trials[0], scale
        self._measured = list(map(Measurement.of, trials))
        empties = [step for trial in trials for step in trial.results(EmptyBackupResult)]
        self._empty = [Measurement(one.backup, one.recovery) for one in empties] or [Measurement()]
        self.has_empty_backup = bool(empties)
        self.first = self._measured[0]
        self.repository = Repository.of(self.variant)
        self.is_differential = bool(self.variant.get("differential"))
        has_further = len(self.first.chain) > 1
        self.has_increments = has_further and (self.is_differential or bool(self.variant.get("incremental")))
        self.deduplicates_fulls = has_further and self.repository.deduplicates and not self.has_increments
        self.measured_change = self.first.further(lambda link: link.changed_rows) / (scale.measured_rows or 1)
        self.full_bytes = self._grown(lambda one: one.chain[0].added_bytes, least_share=0)
        self.full_cpu_seconds = self._grown(lambda one: one.chain[0].cpu_seconds)
        self.full_seconds = self._over_link(self._grown(lambda one: one.chain[0].seconds), self.full_bytes)
        self.restored_bytes = scale.factor * median(
            (one.recovery and one.recovery.data_bytes) or 0 for one in self._measured
        )
        self.source_bytes = scale.factor * (SIZE.of(self.trial) or 0)

    @property
    def variant(self) -> Variant:
        return self.trial.variant

    def further_bytes(self, change: float) -> float:
        """Return what a backup adds after this change. For a differential one, count it since the full one.

        Updates hit pages at random, so each touches fewer new pages than the one before, until all pages of
        the rows that change have been touched. That curve is laid through the nearest measured point.
        """
        fixed_bytes = self._fixed(lambda one: one.further(lambda link: link.added_bytes))
        measured_change, measured_bytes = min(
            self._further_points, key=lambda point: abs(math.log((point[0] or 1) / change))
        )
        growing_bytes = max(measured_bytes - fixed_bytes, 0)
        most_bytes = self._most_further_bytes
        if measured_change and growing_bytes < most_bytes:
            growing_bytes = most_bytes * (1 - (1 - growing_bytes / most_bytes) ** (change / measured_change))
        return fixed_bytes + growing_bytes * self._scale.factor

    def further_seconds(self, added_bytes: float) -> float:
        """Return the time of a backup after the first. Most of it goes to reading all the data."""
        seconds = self._grown(lambda one: one.further(lambda link: link.seconds))
        as_measured = self._grown(lambda one: one.further(lambda link: link.added_bytes), least_share=0)
        more = added_bytes / as_measured if as_measured else 1
        return self._over_link(min(seconds * max(more, 1), max(seconds, self.full_seconds)), added_bytes)

    @cached_property
    def further_cpu_seconds(self) -> float:
        return self._grown(lambda one: one.further(lambda link: link.cpu_seconds))

    def fetch_seconds(self, backups: Sequence[float], log_bytes: float | None) -> float:
        """Return the time to fetch backups of these sizes, and this much archived log."""
        if self.repository.is_plain:
            return 0
        entry_seconds = self._fixed(lambda one: one.phase("fetch") / self._entries(one))
        first_bytes, further_bytes = self._fixed_sizes

        def beyond_fixed(sizes: Sequence[float]) -> float:
            return max(sum(sizes) - first_bytes - further_bytes * (len(sizes) - 1), 0)

        measured_seconds = median(one.phase("fetch") for one in self._measured)
        growing_seconds = max(
            measured_seconds - entry_seconds * self._entries(self.first),
            _LEAST_GROWING_SHARE * measured_seconds,
        )
        seconds_per_byte = growing_seconds / (beyond_fixed(self._fetched_sizes) or self.full_bytes)
        seconds = entry_seconds * len(backups) + seconds_per_byte * (beyond_fixed(backups) + (log_bytes or 0))
        if log_bytes is not None:
            seconds += self._fixed(lambda one: one.phase("fetch log"))
        return self._over_link(seconds, sum(backups) + (log_bytes or 0))

    def restore_seconds(self, increments: Sequence[float]) -> float:
        """Return the time to restore a full backup and increments of these sizes, and start the server."""
        seconds = self._grown(lambda one: one.full_restore_seconds)
        if self.first.increment_seconds:
            fixed_bytes, fixed_seconds = (
                self._fixed_sizes[1],
                self._fixed(lambda one: one.increment_seconds),
            )
            measured_bytes = max(mean(self._fetched_sizes[1:]) - fixed_bytes, 1)
            seconds_per_byte = self._growing(lambda one: one.increment_seconds) / measured_bytes
            seconds += sum(
                fixed_seconds + seconds_per_byte * max(size - fixed_bytes, 0) for size in increments
            )
        if speed := self._scale.disk_bytes_per_second:
            seconds = max(seconds, (self.restored_bytes + sum(increments)) / speed)
        restarts = ((one.recovery and one.recovery.restart_seconds) or 0 for one in self._measured)
        return seconds + median(one.phase("start") for one in self._measured) + median(restarts)

    def replay_seconds(self, log_bytes: float) -> float:
        """Return the time to replay this much log, as it is before compression."""
        measured_bytes = median((one.replay and one.replay.replayed_bytes) or 1 for one in self._measured)
        growing_seconds = self._growing(lambda one: one.phase("replay")) * log_bytes / measured_bytes
        return self._fixed(lambda one: one.phase("replay")) + growing_seconds

    def upload_seconds(self, size_bytes: float) -> float:
        link = self._scale.link or self.repository.link
        return size_bytes / link.bytes_per_second if link else 0

    @property
    def least_growing_seconds(self) -> float:
        """The shortest of the measured times that are multiplied for a recovery in production."""
        replay = [self._growing(lambda one: one.phase("replay"))] if self.first.replay else []
        return min([self._growing(lambda one: one.full_restore_seconds), *replay])

    @cached_property
    def _further_points(self) -> list[tuple[float, float]]:
        """The measured changes, each with the bytes that the backup after it added."""
        if not self.is_differential:
            added_bytes = median(one.further(lambda link: link.added_bytes) for one in self._measured)
            return [(self.measured_change, added_bytes)]
        sizes = zip(
            *([link.added_bytes for link in one.further_links] for one in self._measured), strict=False
        )
        return [(number * self.measured_change, median(own)) for number, own in enumerate(sizes, 1)]

    @cached_property
    def _most_further_bytes(self) -> float:
        """The growing part of a backup that follows a change of every page of the rows that change.

        It is at most those rows' share of a full backup. Differential backups show if it is less, because
        each then grows by a constant share of what the one before it grew.
        """
        among = (self.first.backup and self.first.backup.changed_among) or 1
        most_bytes = among * self._growing(lambda one: one.chain[0].added_bytes, 0)
        sizes = [max(size - self._fixed_sizes[1], 0) for _, size in self._further_points]
        if len(sizes) < 2 or not sizes[0]:
            return most_bytes
        shrinking = max(sizes[1] / sizes[0] - 1, 0)
        return min(max(sizes[0] / (1 - shrinking), *sizes), most_bytes) if shrinking < 1 else most_bytes

    @cached_property
    def _fixed_sizes(self) -> tuple[float, float]:
        """The fixed parts of a full backup's size, and of a further one's."""
        return (
            self._fixed(lambda one: one.chain[0].added_bytes),
            self._fixed(lambda one: one.further(lambda link: link.added_bytes)),
        )

    @cached_property
    def _fetched_sizes(self) -> list[int]:
        """The sizes of the backups that the measured recovery needed."""
        first, *further = (link.added_bytes for link in self.first.chain)
        return [first, *((further[-1:] if self.is_differential else further) if self.has_increments else ())]

    def _entries(self, one: Measurement) -> int:
        """Return the number of backups that a measured recovery fetched."""
        return (
            min(len(one.chain), 2 if self.is_differential else len(one.chain)) if self.has_increments else 1
        )

    def _over_link(self, seconds: float, size_bytes: float) -> float:
        """Return a time in which these bytes crossed the measured link, as it is on production's link."""
        measured = self.repository.link
        if not (measured and (link := self._scale.link or measured)):
            return seconds
        return max(seconds - size_bytes / measured.bytes_per_second, 0) + size_bytes / link.bytes_per_second

    def _fixed(self, read: Callable[[Measurement], float]) -> float:
        return median(map(read, self._empty))

    def _growing(
        self, read: Callable[[Measurement], float], least_share: float = _LEAST_GROWING_SHARE
    ) -> float:
        measured = median(map(read, self._measured))
        return max(measured - self._fixed(read), least_share * measured)

    def _grown(
        self, read: Callable[[Measurement], float], least_share: float = _LEAST_GROWING_SHARE
    ) -> float:
        measured = median(map(read, self._measured))
        return measured + self._growing(read, least_share) * (self._scale.factor - 1)
