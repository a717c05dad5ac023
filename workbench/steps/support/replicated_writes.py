"""Writes on a trial's server while a second server follows it, and watches how far behind that one is."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from workbench.agent.load_generator.clients import ClientTask
from workbench.agent.load_generator.stats import LoadStats
from workbench.databases.dialects.contents import Contents
from workbench.databases.servers.instance import Instance
from workbench.databases.servers.replication import Replication
from workbench.model.errors import Failure
from workbench.model.step_result import StepResult
from workbench.model.units import format_count
from workbench.model.variant import Axis, whole_number
from workbench.options.storage.base import Storage
from workbench.steps.base import Disproven, NotApplicable
from workbench.steps.context import TrialContext
from workbench.steps.options import THREADS, StepOptions, option
from workbench.steps.support.lag import Moment, SourceHistory
from workbench.steps.support.meter import SAMPLE_SECONDS, ServerGauges
from workbench.steps.support.row_changes import changeable_rows, row_changes

SHARED_MACHINE = (
    "Both servers and the writers shared this machine's cores and disk, and talked over its loopback. "
    "On machines of their own they would be faster, and the network would add its time."
)
_POLL_SECONDS = 0.1
_WARMING_SECONDS, _BASELINE_SECONDS = 1, 2
ALONE_SECONDS = _WARMING_SECONDS + _BASELINE_SECONDS
"""How long the writers are timed before anything disturbs them."""
_STATEMENTS, _SEED = 50_000, 20_000
_RATE = Axis(
    "rate",
    "Write rate",
    "The updates of one row that the source commits in a second.",
    whole_number(1, 10**6),
    default=200,
    label="{} writes a second",
)


@dataclass(frozen=True)
class WriteOptions(StepOptions):
    """The keys of a step in which the source is written to at a fixed rate."""

    rate: int = option(_RATE)
    threads: int | None = option(THREADS)


class Mark(NamedTuple):
    """The state of both servers at one time."""

    seconds: float
    stats: LoadStats
    applied: float
    """How many of the transactions the follower had applied."""

    def written_rate_since(self, earlier: "Mark") -> float:
        return (self.stats.operations - earlier.stats.operations) / (self.seconds - earlier.seconds)

    def applied_rate_since(self, earlier: "Mark") -> float:
        return (self.applied - earlier.applied) / (self.seconds - earlier.seconds)

    @property
    def backlog(self) -> float:
        return self.stats.operations - self.applied


class ReplicatedWrites:
    """Updates of random rows of all tables. Every wait samples both servers."""

    def __init__(
        self, context: TrialContext, follower: TrialContext, replication: Replication, storage: Storage
    ) -> None:
        """`storage` is the follower's, to which its tables may change from the source's."""
        self._storages = [context.planned.storage, storage]
        self._context, self._follower, self._replication = context, follower, replication
        self._name = context.step_name
        rows = changeable_rows(context.dataset, context.dialect)
        self._statements = row_changes(context.dataset, context.dialect, min(_STATEMENTS / rows, 1), 1, _SEED)
        self._history = SourceHistory()
        self._ended = self._stats = LoadStats()
        self._is_writing, self._applied = False, 0.0
        self._polled_at = self._sampled_at = -math.inf
        self._sampled_lags = 0
        self.is_source_up = True
        self.is_followed = False
        """Whether the follower can be asked for its position."""
        self.lags: list[float] = []
        """The follower's lag in seconds, at each time that it was asked."""
        self.fraction = 0.0
        """The share of the step that is over."""

    @staticmethod
    def require_changeable_rows(context: TrialContext) -> None:
        if reason := context.planned.storage.read_only_reason:
            raise NotApplicable(reason)
        if not changeable_rows(context.dataset, context.dialect):
            raise NotApplicable("No table has both a key and a plain column outside its indexes.")

    def start(self, rate: float | None) -> None:
        """Start the writers at this rate in all, or as fast as they can. They wait for a stopped server."""
        threads = self._context.threads
        # Each start continues among the rows, so that it does not find them all in the cache.
        first = self._ended.operations % len(self._statements)
        statements = self._statements[first:] + self._statements[:first]
        clients: list[list[ClientTask]] = [
            [
                {
                    "writer": str(number),
                    "transactions": statements[number::threads] or statements,
                    "pause_seconds": threads / rate if rate else 0,
                }
            ]
            for number in range(threads)
        ]
        self._context.meter.connect(clients, ())
        self._is_writing = True

    def start_and_time_alone(self, rate: float) -> float:
        """Start the writers, and return the rate that they reach before anything disturbs them."""
        self._context.progress("Timing the writes alone")
        self.start(rate)
        warmed = self.wait(_WARMING_SECONDS)
        reached = self.wait(_BASELINE_SECONDS).written_rate_since(warmed)
        if self._stats.interruption or not reached:
            raise Failure(f"The writes failed even before the rebuild: {self._stats.interruption}")
        if reached < 0.9 * rate:
            self._context.add_notes(
                f"The source reached only {reached:,.0f} of the {rate:,.0f} writes a second that the step "
                f"{self._name} asked for. Give it more threads."
            )
        return reached

    def stop(self) -> None:
        stats = self._context.meter.load_stats(self._name, 0, stop=True)
        for _ in self._context.instance.cancel.polling("Stopping the writers", 600, pause_seconds=0):
            if stats.finished:
                break
            stats = self._context.meter.load_stats(self._name, _POLL_SECONDS, stop=True)
        self._ended = self._stats = LoadStats.merged([self._ended, stats])
        self._is_writing = False

    def wait(
        self,
        seconds: float,
        until: Callable[[Mark], object] = lambda mark: False,
        pause_seconds: float = _POLL_SECONDS,
    ) -> Mark:
        """Wait so long, or until the condition holds. Return the state at that time."""
        deadline = time.monotonic() + seconds
        while not until(mark := self.mark()) and mark.seconds < deadline:
            time.sleep(pause_seconds)
        return mark

    def drain(self, limit_seconds: float) -> bool:
        """Wait until the follower has all that the stopped writers wrote. Return False at the time limit."""
        self.wait(limit_seconds, lambda _: self.is_level)
        return self.is_level

    @property
    def is_level(self) -> bool:
        return self.lags[-1:] == [0]

    def poll(self, *_: object) -> None:
        """Read both servers unless they were just read. Other waits call this meanwhile."""
        if time.monotonic() > self._polled_at + _POLL_SECONDS:
            self.mark()

    def mark(self) -> Mark:
        """Read both servers, and return their state."""
        meter = self._context.meter
        if self._is_writing:
            self._stats = LoadStats.merged([self._ended, meter.load_stats(self._name, 0)])
        if self.is_source_up:
            position = self._replication.written_position(self._context.instance.query)
            self._history.add(Moment(position, time.monotonic(), self._stats.operations))
        self._polled_at = now = time.monotonic()
        if self.is_followed and (
            applied := self._replication.applied_position(self._follower.instance.query)
        ):
            left = self._history.left(applied)
            self._applied = left.transactions
            self.lags.append(self._history.latest.seconds - left.seconds)
        if now > self._sampled_at + SAMPLE_SECONDS:
            gauges = ServerGauges(lag_seconds=max(self.lags[self._sampled_lags :], default=None))
            self._sampled_at, self._sampled_lags = now, len(self.lags)
            meter.sample(
                self._name, self.follower_bytes(), None, self._stats, False, self.fraction, gauges=gauges
            )
        return Mark(now, self._stats, self._applied)

    def follower_bytes(self) -> int:
        """Return the size of the follower's tables, also while its server is stopped."""
        instance, system_folders = self._follower.instance, self._follower.meter.system_folders
        files = instance.agent.volume.sizes(str(instance.layout.data))
        return sum(
            allocated
            for path, (allocated, _) in files.items()
            if any(storage.is_data(path, system_folders) for storage in self._storages)
        )


def longest_stall_seconds(began: Mark, ended: Mark) -> float:
    return ended.stats.since(began.stats).percentile_seconds(100)


def prove_equal(
    context: TrialContext, follower: Instance, result: StepResult, title: str, has_same_definitions: bool
) -> None:
    """Compare a follower that is level with its idle source. `title` names it in the evidence."""
    context.progress("Checking", 1)
    source, copy = (context.dialect.contents(one, context.dataset) for one in (context.instance, follower))
    if not has_same_definitions:
        source, copy = Contents(source.tables), Contents(copy.tables)
    if problems := list(source.differences(copy)):
        first = f"The {title} differs from its source at the same position. {problems[0]}"
        raise Disproven(replace(result, verified=False), [first, *problems[1:20]])
    rows = format_count(sum(table.number for table in source.tables.values()), "row")
    context.add_proof(
        f"At one position of the log, the {title} equals its source by count and checksum: "
        f"{rows} in {format_count(len(source.tables), 'table')}."
    )
