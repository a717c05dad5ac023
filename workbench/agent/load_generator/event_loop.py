"""Repeat a workload on many connections in one thread.

Each connection sends its next statement as soon as the previous reply ends, or when a fixed rate says so.
"""

import math
import os
import select
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import count, islice, repeat
from typing import NotRequired, TypedDict

from workbench.agent.load_generator.statements import StatementTemplate, statement_builders
from workbench.agent.load_generator.stats import BUCKET_RATIO, LoadStats, latency_bucket
from workbench.agent.load_generator.wire_protocol import REPLY_END, REPLY_START, WIRE_PROTOCOLS
from workbench.agent.session import Deadlock, Login, ServerError, open_session

_ONE_SECOND_INDEX = 2000  # the index of the bucket for one second; the list then spans nanoseconds to years
_BUCKETS_PER_LOG = 1 / math.log(BUCKET_RATIO)
_BUCKET_SHIFT = _ONE_SECOND_INDEX + 1.0  # a bucket is named by its upper end
READ_BYTES = 1 << 16
_SHORT_READ_BYTES = 1000  # the servers send less than this only at the end of a reply
_STATEMENTS_BUILT_AHEAD = 16
_MAX_KNOWN_TAILS = 1000
_MAX_EVENTS = 32


class Pace(TypedDict):
    """How much work a workload does and how fast, for all workers together."""

    connections: int
    transactions: int | None
    seconds: float | None
    per_second: float | None


class WorkloadSpec(TypedDict):
    """The statements that a workload repeats, and its pace."""

    statements: list[StatementTemplate]
    """The statements of one operation."""
    operations: int
    """The number of operations in each transaction."""
    writes: bool
    seed: int
    pace: Pace
    weights: NotRequired[list[float]]
    """If given, the statements are the queries of a mix, and each operation is one of them."""


class WorkloadLoop(threading.Thread):
    """A thread that runs one worker's share of a workload's connections."""

    stopping = False

    def __init__(self, login: Login, spec: WorkloadSpec, worker: int, workers: int) -> None:
        super().__init__(daemon=True)
        self._spec = spec
        self._wire = WIRE_PROTOCOLS[login["family"]]
        self._builders = (
            statement_builders(spec["statements"], spec["seed"], worker, workers) * spec["operations"]
        )
        self._poll = select.epoll()  # opened first, so that its descriptor is low enough for select()
        self._connection_numbers = range(worker, spec["pace"]["connections"], workers)
        self._sessions = [open_session(login) for _ in self._connection_numbers]
        self._stats = LoadStats()
        self._buckets = [0] * (2 * _ONE_SECOND_INDEX)
        self._known_tails: set[bytes] = set()
        """The last bytes of replies that succeeded and changed no rows.

        A short reply that ends with the same bytes need not be parsed.
        """

    def run(self) -> None:
        self._stats.started = time.monotonic()
        self._run_until(self._stats.started + (self._spec["pace"]["seconds"] or math.inf))
        self.finish()

    def run_slice(self, seconds: float) -> None:
        """Run for this long in the calling thread. The pauses between slices count for nothing."""
        stats, now = self._stats, time.monotonic()
        stats.started = now - max(stats.seconds, 0)
        self._run_until(now + seconds)

    def finish(self) -> None:
        for session in self._sessions:
            session.close()
        self._stats.finished = True

    def _run_until(self, deadline: float) -> None:
        if len(self._sessions) > 1 and not self._spec["pace"]["per_second"]:
            # SCHED_BATCH lets the server finish its time slice, so the worker wakes less often and finds
            # more replies each time.
            with suppress(OSError):
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        descriptors = [session.fileno() for session in self._sessions]
        try:
            self._run_connections(self._connections(descriptors, deadline))
        except Exception as error:
            self._stats.record_error(error)

    def _connections(self, descriptors: list[int], deadline: float) -> dict[int, Iterator[float]]:
        schedule = zip(self._schedule(), self._transactions(), strict=False)
        return {
            descriptor: self._run_connection(descriptor, schedule, deadline) for descriptor in descriptors
        }

    def stats(self) -> LoadStats:
        """Return a copy of the statistics so far."""
        stats = LoadStats(**vars(self._stats))
        stats.buckets = [
            (index - _ONE_SECOND_INDEX, hits) for index, hits in enumerate(self._buckets) if hits
        ]
        stats.statements = sum(hits for _, hits in stats.buckets)
        stats.operations = stats.statements * self._spec["operations"]
        return stats

    def _schedule(self) -> Iterator[float]:
        """Return the times at which this worker's transactions are due. 0 means at once."""
        pace, started = self._spec["pace"], self._stats.started
        total, own_numbers = pace["connections"], self._connection_numbers
        schedule: Iterator[float] = repeat(0)
        if rate := pace["per_second"]:
            schedule = (
                started + (first + number) / rate for first in count(0, total) for number in own_numbers
            )
        if pace["transactions"] is None:
            return schedule
        rounds, remainder = divmod(pace["transactions"], total)
        return islice(schedule, rounds * len(own_numbers) + sum(number < remainder for number in own_numbers))

    def _run_connections(self, connections: dict[int, Iterator[float]]) -> None:
        """Advance each connection's generator when its reply arrives or its sleep ends.

        A generator yields 0 to wait for a reply, or the time until which to sleep.
        """
        if len(connections) == 1:
            [(descriptor, connection)] = connections.items()
            reply = select.poll()
            reply.register(descriptor, select.POLLIN)
            for due in connection:
                if due:
                    time.sleep(max(due - time.monotonic(), 0))
                else:
                    reply.poll()  # a blocking read would be woken needlessly when the server reads our query
            return
        poll, sleeping = self._poll, deque[tuple[float, int]]()
        for descriptor in connections:
            poll.register(descriptor, select.EPOLLIN)
        ready = [(descriptor, 0) for descriptor in connections]
        while True:
            for descriptor, _ in ready:
                if due := next(connections[descriptor], -1):
                    if due > 0:
                        sleeping.append((due, descriptor))
                    else:
                        poll.unregister(descriptor)
                        del connections[descriptor]
            if not connections:
                return
            if not sleeping:
                ready = poll.poll(-1, _MAX_EVENTS)
                continue
            # epoll's own timeout counts whole milliseconds, which would be added to every latency.
            select.select([poll], [], [], max(sleeping[0][0] - time.monotonic(), 0))
            ready = poll.poll(0)
            while sleeping and sleeping[0][0] <= time.monotonic():
                ready.append((sleeping.popleft()[1], 0))

    def _transactions(self) -> Iterator[list[bytes]]:
        """Yield the packets of each transaction.

        They are built a few at a time, because between two replies the server has evicted our data from the
        processor's caches.
        """
        frame, builders = self._wire.frame, self._builders
        begin, commit = ([frame(b"BEGIN")], [frame(b"COMMIT")]) if len(builders) > 1 else ([], [])
        batch = range(max(_STATEMENTS_BUILT_AHEAD // len(builders), 1))
        while True:
            yield from [[*begin, *[frame(build()) for build in builders], *commit] for _ in batch]

    def _run_connection(
        self, descriptor: int, schedule: Iterator[tuple[float, list[bytes]]], deadline: float
    ) -> Iterator[float]:
        """Run and time transactions from the shared schedule on one connection."""
        # Everything is in local names and in one loop: each call here would slow the fastest server by 2%.
        os.set_blocking(descriptor, True)
        write, read, clock, log = os.write, os.read, time.monotonic, math.log
        stats, buckets = self._stats, self._buckets
        known_tails, tail = self._known_tails, self._wire.tail
        now = stats.started
        for due, packets in schedule:
            if now >= deadline or due >= deadline:
                return
            if due > now:
                yield due
            started, attempt = due or clock(), packets  # a late start counts as latency too
            while True:
                changed_rows = 0
                try:
                    for packet in attempt:
                        write(descriptor, packet)
                        yield 0
                        data = read(descriptor, READ_BYTES)
                        if data[tail] not in known_tails or len(data) >= _SHORT_READ_BYTES:
                            changed_rows += yield from self._read_reply(descriptor, data)
                    break
                except Deadlock:
                    stats.retries += 1
                    attempt = [self._wire.frame(b"ROLLBACK"), *packets]
            stats.ended = now = clock()
            seconds = now - started
            buckets[int(log(seconds) * _BUCKETS_PER_LOG + _BUCKET_SHIFT)] += 1
            stats.busy_seconds += seconds
            if changed_rows:
                stats.changed_rows += changed_rows
            if seconds > stats.slowest_seconds:
                stats.slowest_seconds = seconds

    def _record(self, seconds: float, changed_rows: int) -> None:
        """Count one transaction. `_run_connection` does the same without a call."""
        self._buckets[latency_bucket(seconds) + _ONE_SECOND_INDEX] += 1
        self._stats.busy_seconds += seconds
        self._stats.changed_rows += changed_rows
        self._stats.slowest_seconds = max(self._stats.slowest_seconds, seconds)

    def _read_reply(self, descriptor: int, data: bytes) -> Generator[float, None, int]:
        """Parse a reply to its end, reading more as needed, and return how many rows were changed."""
        unparsed, state, changed_rows = b"", REPLY_START, 0
        while data:
            unparsed, state, changed = self._wire.parse_reply(unparsed + data, state)
            changed_rows += changed
            if state == REPLY_END:
                if not self._spec["writes"] and len(self._known_tails) < _MAX_KNOWN_TAILS:
                    self._known_tails.add(data[self._wire.tail])
                return changed_rows
            yield 0
            data = os.read(descriptor, READ_BYTES)
        raise ServerError("The server closed the connection.")
