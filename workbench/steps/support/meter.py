"""Measures a step's time, sizes, writes and latencies on one server, as docs/method.md describes."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import NamedTuple, Protocol

from workbench.agent.files import Sizes
from workbench.agent.load_generator.clients import ClientTask
from workbench.agent.load_generator.event_loop import WorkloadSpec
from workbench.agent.load_generator.stats import LoadStats
from workbench.databases.servers.base import CLIENT
from workbench.databases.servers.instance import Instance
from workbench.model.errors import Failure, StatementRefused
from workbench.model.records import Sample
from workbench.model.step_result import Result
from workbench.model.units import format_duration
from workbench.model.variant import Variant
from workbench.options.filesystems.base import MountPlan
from workbench.options.storage.base import Storage
from workbench.steps.support.readings import Activity, Reading, allocated_bytes, length_bytes

SAMPLE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 2
SETTLE_LIMIT_SECONDS = 600
IDLE_SECONDS = 0.3
"""How long an engine must write nothing to count as settled."""
_CONFIRMING_SECONDS = 0.1
"""The same time for an engine that reports all its pending writes."""
_FLUSH_POLL_SECONDS = 0.03
_RANKS = (1, 10, 25, 50, 75, 90, 95, 99)
_TAIL = {99.9: 1000, 99.99: 10_000}
"""Each tail percentile, with the number of statements that it takes to tell it from the maximum."""


class Timer(Protocol):
    """The functions of the module `time` that a meter uses, so that a test can replace them."""

    def monotonic(self) -> float: ...
    def sleep(self, seconds: float, /) -> None: ...


class EveryStatementFailed(Failure):
    """The server refused all of a mix. The message leaves out its words, which may quote a logged value."""

    def __init__(self, step: str, stats: LoadStats) -> None:
        code = next((query["error_code"] for query in stats.queries if query["errors"]), None)
        super().__init__(f"No statement of the step {step} succeeded. The server's first error was {code}.")
        self.stats = stats


class ServerGauges(NamedTuple):
    """The fields of a sample that a step asks the server for."""

    running_threads: int | None = None
    history: int | None = None
    lag_seconds: float | None = None


_NO_GAUGES = ServerGauges()
RunClients = Callable[[str, float, Callable[[LoadStats], None]], LoadStats]
"""A function that runs the connected clients, with the arguments of `Meter.run`."""


class Meter:
    """Runs the load generator against one server, samples that server, and waits for its writes to settle.

    Make the meter before the dataset's tables exist, because every folder that appears later counts as data.
    """

    def __init__(
        self,
        instance: Instance,
        storage: Storage,
        variant: Variant,
        mounting: MountPlan,
        began: float,
        sampled: Callable[[Sample, float | None], None],
        timer: Timer = time,
    ) -> None:
        """`began` is the start of the trial. `sampled` gets each sample and the step's progress."""
        self._instance, self._agent = instance, instance.agent
        self._storage, self._variant, self._mounting = storage, variant, mounting
        self._began, self._sampled, self._timer = began, sampled, timer
        self._activity: Activity | None = None
        self._marks: list[str] = []
        self.system_folders = {path.partition("/")[0] for path in self.read().files}

    def measure(
        self,
        result: Result,
        cold: bool,
        limit_seconds: float,
        fraction: Callable[[LoadStats], float],
        beside: Callable[[], AbstractContextManager[object]] = nullcontext,
        gauges: Callable[[LoadStats], ServerGauges] = lambda stats: _NO_GAUGES,
        writes: bool = True,
        finish: Callable[[], float] = lambda: 0,
        run_clients: RunClients | None = None,
    ) -> tuple[Result, LoadStats]:
        """Run the work of the connected clients, and return the result with the measurements filled in.

        The context manager `beside` is held while the clients run. `finish` runs after them, and returns
        seconds to add to the step's time. Without `writes`, nothing settles and no writes are counted.
        `run_clients` replaces the method `run`, for clients that pause while other trials work.
        """
        name, instance, server = result.name, self._instance, self._instance.server
        if writes:
            self.settle(briefly=True)  # earlier writes must not count for this step
        counters_before, before = self._storage.counters(instance), self.begin()

        events = self._storage.event_counters(instance) if writes else {}

        def sample(stats: LoadStats, settling: Reading | None = None) -> None:
            # The gauges come first, because the work may be over once a thousand processes are read.
            gauged = gauges(stats)
            now = settling or self.read()
            written_bytes = now.since(before, "written_bytes")[0] if writes else None
            if events:
                self._mark_changes(events)
            sizes = self.data_bytes(now), written_bytes
            self.sample(name, *sizes, stats, bool(settling), fraction(stats), now, gauges=gauged)

        began, foreign_before = self._timer.monotonic(), self._foreign_cpu_seconds()
        with beside():
            stats = (run_clients or self.run)(name, limit_seconds, sample)
        finishing_seconds = finish()
        settling_began = self._timer.monotonic()
        settled = self.settle(lambda now: sample(stats, now)) if writes else None
        settle_seconds = self._timer.monotonic() - settling_began
        foreign_cores = max(self._foreign_cpu_seconds() - foreign_before, 0) / (
            self._timer.monotonic() - began
        )
        after = self.read()
        moved = {
            key: total - counters_before.get(key, 0)
            for key, total in self._storage.counters(instance).items()
        }

        grown_bytes = length_bytes(self._data(after)) - length_bytes(self._data(before))
        if stats.queries and not stats.statements:
            raise EveryStatementFailed(name, stats)
        ranks = (*_RANKS, *(rank for rank, least in _TAIL.items() if stats.statements >= least))
        latency_seconds = {f"p{rank}": stats.percentile_seconds(rank) for rank in ranks}
        measured = self.with_resource_use(result, before, after)
        if not writes:
            measured = replace(measured, written_bytes=None, written_source=None)
        result = replace(
            measured,
            seconds=stats.seconds + finishing_seconds,
            operations=stats.operations,
            changed_rows=stats.changed_rows,
            retries=stats.retries,
            written_by=self._storage.written_by(server, self._variant, moved, grown_bytes),
            cold=measured.read_bytes > 0 if cold and measured.read_bytes is not None else None,
            settled=settled,
            settle_seconds=settle_seconds,
            client_cpu_seconds=stats.cpu_seconds,
            foreign_cores=None if run_clients else foreign_cores,
            latency_seconds=latency_seconds | {"max": stats.slowest_seconds},
            counters={key: change for key, change in moved.items() if change},
        )
        return result, stats

    def connect(self, clients: list[list[ClientTask]], session: tuple[str, ...]) -> None:
        """Connect a client for each list of tasks, ready for `measure`, `run` or `load_stats`."""
        if any("writer" in task for tasks in clients for task in tasks):
            # MySQL's process list dates a statement by its session's clock. Beside a fixed one, mydumper sees
            # queries that have run for years, and refuses to start.
            session = (*session, *self._instance.server.clock_statements(None))
        self._agent.service.prepare_clients(
            self._instance.login(CLIENT, *session), clients, self._log_segment_folder()
        )

    def connect_workload(self, workload: WorkloadSpec, session: tuple[str, ...]) -> None:
        """Connect the clients of a workload, ready for `measure`, `run` or `load_stats`."""
        self._agent.service.prepare_workload(
            self._instance.login(CLIENT, *session), workload, self._log_segment_folder()
        )

    def begin(self) -> Reading:
        """Return the reading from which a step's reads and writes are counted."""
        # Start-up reads the log into large cache pages, and Linux would count a whole one for each commit.
        self._agent.service.evict_from_page_cache(
            folder=str(self._instance.layout.data), names=list(self._logs(self.read()))
        )
        return self.read()

    def with_resource_use(self, result: Result, before: Reading, after: Reading) -> Result:
        """Return the result with the final sizes, and the I/O and CPU time between the two readings."""
        data, logs = self._data(after), self._logs(after)
        written_bytes, written_source = after.since(before, "written_bytes")
        if emulated := after.emulation_since(before):
            result = replace(result, emulator_cpu_seconds=emulated[0], late_request_share=emulated[1])
        return replace(
            result,
            data_bytes=allocated_bytes(data),
            file_bytes=length_bytes(data),
            log_bytes=allocated_bytes(logs),
            system_bytes=allocated_bytes(after.files) - allocated_bytes(data) - allocated_bytes(logs),
            written_bytes=written_bytes,
            written_source=written_source,
            read_bytes=after.since(before, "read_bytes")[0],
            server_cpu_seconds=after.process["cpu_seconds"] - before.process["cpu_seconds"],
        )

    def sample(
        self,
        step: str,
        data_bytes: int,
        written_bytes: int | None,
        stats: LoadStats,
        settling: bool = False,
        fraction: float | None = None,
        reading: Reading | None = None,
        tool_read_bytes: float = 0,
        gauges: ServerGauges = _NO_GAUGES,
    ) -> None:
        """Record a sample. Give the `reading` if one was just taken."""
        at_seconds, now = self._timer.monotonic() - self._began, reading or self.read_counters()
        if not self._activity or self._activity.step != step:
            self._activity = Activity(self._instance, step, now)
        counts = (stats.operations, stats.statements, stats.busy_seconds)
        mark = ", ".join(self._marks) or None
        self._marks = []
        sample = Sample(step, at_seconds, settling, data_bytes, written_bytes, *counts, mark=mark)
        sample = sample._replace(**gauges._asdict())
        self._sampled(self._activity.complete(sample, now, stats, tool_read_bytes), fraction)

    def mark(self, event: str) -> None:
        """Note an event, such as a checkpoint, in the next sample."""
        self._marks.append(event)

    def load_stats(self, step: str, seconds: float, stop: bool = False, is_slice: bool = False) -> LoadStats:
        """Return what the clients have done, once they have finished or after this many seconds."""
        stats = LoadStats.from_message(self._agent.service.await_load(seconds, stop, is_slice))
        if stats.error:
            message = f"The step {step} failed: {stats.error}"
            raise StatementRefused(message, stats.error_number) if stats.error_number else Failure(message)
        return stats

    def data_bytes(self, reading: Reading) -> int:
        return allocated_bytes(self._data(reading))

    def dataset_files(self) -> Sizes:
        return self._data(self.read())

    def read(self) -> Reading:
        return Reading.take(self._instance, self._mounting)

    def read_counters(self) -> Reading:
        """Take a reading without the files' sizes."""
        return Reading(
            self._instance.counters(), self._instance.agent.volume.device_counters(), {}, self._mounting
        )

    def run(
        self,
        name: str,
        limit_seconds: float,
        sample: Callable[[LoadStats], None] = lambda stats: None,
        stop: bool = False,
    ) -> LoadStats:
        """Wait until the clients have finished. Clients that write without end finish only with `stop`."""
        stats, pause_seconds = LoadStats(), SAMPLE_SECONDS
        with self.within_limit(name, limit_seconds):
            sample(stats)
            while not stats.finished:
                stats, began = self.load_stats(name, pause_seconds, stop), self._timer.monotonic()
                sample(stats)
                # A thousand processes take long to read, and the sampler must not become the load.
                pause_seconds = min(
                    max(SAMPLE_SECONDS, 10 * (self._timer.monotonic() - began)), _LONGEST_PAUSE_SECONDS
                )
        return stats

    def within_limit(
        self, name: str, limit_seconds: float, spent_seconds: float = 0
    ) -> AbstractContextManager[None]:
        """Return a context in which the step fails once it has passed its time limit."""
        message = (
            f"The step {name} passed its time limit of {format_duration(limit_seconds)}. "
            f"Raise time_limit_seconds under [step.{name}], or use fewer rows."
        )
        return self._agent.within(limit_seconds - spent_seconds, message)

    def settle(self, sample: Callable[[Reading], None] = lambda reading: None, briefly: bool = False) -> bool:
        """Wait until the engine has nothing pending and has stopped writing. Return False at the limit.

        With `briefly`, an engine that reports all its pending writes need only report none. That is enough
        before a step.
        """
        instance, storage = self._instance, self._storage
        deadline = self._timer.monotonic() + SETTLE_LIMIT_SECONDS
        with storage.flush_pending_writes(instance):
            while self._timer.monotonic() < deadline:
                if flushed := self._await_flush():
                    instance.agent.volume.sync()
                    if briefly and storage.reports_pending_writes:
                        return True
                    earlier = self.read()
                    self._timer.sleep(_CONFIRMING_SECONDS if storage.reports_pending_writes else IDLE_SECONDS)
                sample(now := self.read())
                if flushed and self._is_idle(earlier, now) and storage.is_flushed(instance):
                    return True
        return False

    def _mark_changes(self, events: dict[str, str]) -> None:
        """Mark the background work whose counters differ from `events`, and bring those up to date."""
        for event, value in self._storage.event_counters(self._instance).items():
            if value != events.get(event):
                self.mark(event)
            events[event] = value

    def _await_flush(self) -> bool:
        """Wait up to one sampling interval for the engine to flush, and return whether it has."""
        deadline = self._timer.monotonic() + SAMPLE_SECONDS
        while (
            not (flushed := self._storage.is_flushed(self._instance)) and self._timer.monotonic() < deadline
        ):
            self._timer.sleep(_FLUSH_POLL_SECONDS)
        return flushed

    def _is_idle(self, earlier: Reading, now: Reading) -> bool:
        busy = now.process["cpu_seconds"] - earlier.process["cpu_seconds"] > IDLE_SECONDS / 10
        return now.is_idle_since(earlier) and not (busy and self._storage.compacts_in_background)

    def _foreign_cpu_seconds(self) -> float:
        return float(self._agent.service.foreign_cpu_seconds(pid_file=str(self._instance.layout.pid_file)))

    def _log_segment_folder(self) -> str | None:
        folder = self._storage.log_segment_folder
        return str(self._instance.layout.data / folder) if folder else None

    def _data(self, reading: Reading) -> Sizes:
        is_data = self._storage.is_data
        return {path: size for path, size in reading.files.items() if is_data(path, self.system_folders)}

    def _logs(self, reading: Reading) -> Sizes:
        return {path: size for path, size in reading.files.items() if self._storage.is_log(path)}
