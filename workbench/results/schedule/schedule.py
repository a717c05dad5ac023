"""One backup schedule: its storage over time, its worst recovery, and its load on production."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from statistics import mean
from typing import NamedTuple

from workbench.model.units import DAY
from workbench.results.schedule.strategy_model import StrategyModel

_ARCHIVING_SECONDS = 5
"""What one run of the log's timer may need beside the upload."""


@dataclass(frozen=True)
class Activity:
    """What production does in a day, as far as it concerns one strategy."""

    change: float
    """The updates, as a share of all rows."""
    log_bytes: float = 0
    archived_bytes: float = 0


class RecoveryTime(NamedTuple):
    """The parts of a recovery, in seconds."""

    fetch: float
    restore: float
    replay: float

    @property
    def total(self) -> float:
        return sum(self)


@dataclass(frozen=True)
class Schedule:
    """A backup at each interval. A full one and the increments after it are a cycle."""

    model: StrategyModel
    daily: Activity
    retention_seconds: float
    """How far back a recovery can go."""
    interval_seconds: int
    increments: int = 0
    log_interval_seconds: int | None = None
    """How often the log is archived. None if it is not."""

    @property
    def cycle_seconds(self) -> int:
        return self.interval_seconds * (self.increments + 1)

    @cached_property
    def increment_bytes(self) -> list[float]:
        """The size of each increment of a cycle."""
        if not self.model.is_differential:
            return [self.model.further_bytes(self._change)] * self.increments if self.increments else []
        return [self.model.further_bytes(number * self._change) for number in range(1, self.increments + 1)]

    @cached_property
    def added_by_full_bytes(self) -> float:
        """What each full backup after the very first adds."""
        model = self.model
        return (
            min(model.further_bytes(self._change), model.full_bytes)
            if model.deduplicates_fulls
            else model.full_bytes
        )

    @cached_property
    def full_seconds(self) -> float:
        model = self.model
        return (
            model.further_seconds(self.added_by_full_bytes)
            if model.deduplicates_fulls
            else model.full_seconds
        )

    def stored_bytes(self, number: int, is_expired: bool = True) -> float:
        """Return the storage after the backup with this number from 0, with or before the expiry after it.

        A cycle expires once the next cycle's full backup is older than the retention.
        """
        cycle, position = divmod(number, self.increments + 1)
        expired_at = (number if is_expired else number - 1) * self.interval_seconds
        oldest = max(int((expired_at - self.retention_seconds) // self.cycle_seconds), 0)
        sums = self._increment_sums
        backup_bytes = (
            self.model.full_bytes + (cycle - oldest) * (self.added_by_full_bytes + sums[-1]) + sums[position]
        )
        return backup_bytes + self._archived_bytes(
            number * self.interval_seconds - oldest * self.cycle_seconds
        )

    @cached_property
    def steady_numbers(self) -> range:
        """The numbers of the backups of the first cycle by which the storage has stopped growing."""
        first = (int(self.retention_seconds // self.cycle_seconds) + 1) * (self.increments + 1)
        return range(first + 1, first + self.increments + 2)

    @cached_property
    def mean_bytes(self) -> float:
        return mean(map(self.stored_bytes, self.steady_numbers)) + self._archived_bytes(
            self.interval_seconds / 2
        )

    @cached_property
    def peak_bytes(self) -> float:
        return max(self.stored_bytes(number, is_expired=False) for number in self.steady_numbers)

    @cached_property
    def loss_seconds(self) -> float:
        """The age that the newest recoverable transaction can have."""
        if not (seconds := self.log_interval_seconds):
            return self._longest_gap_seconds
        return seconds + _ARCHIVING_SECONDS + self.model.upload_seconds(self._archived_bytes(seconds))

    @cached_property
    def recovery(self) -> RecoveryTime:
        """The worst recovery, which is needed just before a new cycle's full backup has finished."""
        return self.recovery_with_log_of(self._longest_gap_seconds)

    def recovery_with_log_of(self, seconds: float) -> RecoveryTime:
        """Return a recovery from the end of a cycle, which replays the log of this many seconds."""
        model, has_log = self.model, bool(self.log_interval_seconds)
        increments = self._needed_increments
        return RecoveryTime(
            model.fetch_seconds(
                [model.full_bytes, *increments], self._archived_bytes(seconds) if has_log else None
            ),
            model.restore_seconds(increments),
            model.replay_seconds(self.daily.log_bytes * seconds / DAY) if has_log else 0,
        )

    @property
    def fetched_bytes(self) -> float:
        """What the worst recovery needs from the repository."""
        return (
            self.model.full_bytes
            + sum(self._needed_increments)
            + self._archived_bytes(self._longest_gap_seconds)
        )

    @property
    def busy_share(self) -> float:
        """The share of the time in which a backup is running."""
        return (
            self.full_seconds + sum(map(self.model.further_seconds, self.increment_bytes))
        ) / self.cycle_seconds

    @property
    def daily_cpu_seconds(self) -> float:
        model = self.model
        return (
            (model.full_cpu_seconds + self.increments * model.further_cpu_seconds) * DAY / self.cycle_seconds
        )

    @property
    def is_possible(self) -> bool:
        """Whether each backup ends before the next is due, and the link has time for the log too."""
        return (
            self.full_seconds + self.model.upload_seconds(self._archived_bytes(self.interval_seconds))
            < self.interval_seconds
        )

    @property
    def _needed_increments(self) -> list[float]:
        return self.increment_bytes[-1:] if self.model.is_differential else self.increment_bytes

    @property
    def _change(self) -> float:
        return self.daily.change * self.interval_seconds / DAY

    @property
    def _longest_gap_seconds(self) -> float:
        return self.interval_seconds + self.full_seconds

    @cached_property
    def _increment_sums(self) -> list[float]:
        return list(accumulate(self.increment_bytes, initial=0))

    def _archived_bytes(self, seconds: float) -> float:
        return self.daily.archived_bytes * seconds / DAY if self.log_interval_seconds else 0
