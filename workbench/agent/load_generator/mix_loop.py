"""Repeat a weighted mix of queries, with statistics for each query."""

import math
import os
import time
from bisect import bisect
from collections import Counter
from collections.abc import Generator, Iterator
from itertools import accumulate, count

from workbench.agent.load_generator.event_loop import READ_BYTES, WorkloadLoop, WorkloadSpec
from workbench.agent.load_generator.stats import LoadStats, QueryStats, latency_bucket
from workbench.agent.load_generator.wire_protocol import Refusal
from workbench.agent.session import Deadlock, Login

_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


class MixLoop(WorkloadLoop):
    """One worker's share of a mix. A query that the server refuses is counted, and is not timed."""

    def __init__(self, login: Login, spec: WorkloadSpec, worker: int, workers: int) -> None:
        super().__init__(login, spec, worker, workers)
        *bounds, total = accumulate(spec["weights"])
        # Unlike random draws, these keep the queries' shares in every short stretch.
        self._choices = (bisect(bounds, (worker / workers + n * _GOLDEN_RATIO) % 1 * total) for n in count())
        self._latencies = [Counter[int]() for _ in spec["weights"]]
        self._queries = [
            QueryStats(buckets=[], slowest_seconds=0, changed_rows=0, errors=0, error=None, error_code=None)
            for _ in spec["weights"]
        ]

    def stats(self) -> LoadStats:
        stats = super().stats()
        if stats.finished:
            stats.queries = [
                query | {"buckets": [list(pair) for pair in sorted(latencies.items())]}
                for query, latencies in zip(self._queries, self._latencies, strict=True)
            ]
        return stats

    def _connections(self, descriptors: list[int], deadline: float) -> dict[int, Iterator[float]]:
        schedule = self._schedule()
        return {descriptor: self._run_queries(descriptor, schedule, deadline) for descriptor in descriptors}

    def _run_queries(self, descriptor: int, schedule: Iterator[float], deadline: float) -> Iterator[float]:
        os.set_blocking(descriptor, True)
        stats, now = self._stats, self._stats.started
        for due in schedule:
            if now >= deadline or due >= deadline:
                return
            choice = next(self._choices)
            packet, query = self._wire.frame(self._builders[choice]()), self._queries[choice]
            if due > now:
                yield due
            started = due or time.monotonic()  # a late start counts as latency too
            changed_rows = yield from self._execute(descriptor, packet, query)
            stats.ended = now = time.monotonic()
            if changed_rows is not None:
                self._latencies[choice][latency_bucket(seconds := now - started)] += 1
                query["slowest_seconds"] = max(query["slowest_seconds"], seconds)
                query["changed_rows"] += changed_rows
                self._record(seconds, changed_rows)

    def _execute(
        self, descriptor: int, packet: bytes, query: QueryStats
    ) -> Generator[float, None, int | None]:
        """Run a query until it has no deadlock. Return the rows that it changed, or None for an error."""
        while True:
            try:
                return (yield from self._round_trip(descriptor, packet))
            except Deadlock:
                self._stats.retries += 1
                yield from self._round_trip(descriptor, self._wire.frame(b"ROLLBACK"))
            except Refusal as refusal:
                if not query["errors"]:
                    query["error"], query["error_code"] = str(refusal), refusal.code
                query["errors"] += 1
                yield from self._round_trip(descriptor, self._wire.frame(b"ROLLBACK"))
                return None

    def _round_trip(self, descriptor: int, packet: bytes) -> Generator[float, None, int]:
        os.write(descriptor, packet)
        yield 0
        return (yield from self._read_reply(descriptor, os.read(descriptor, READ_BYTES)))
