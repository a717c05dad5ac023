"""The counts and latencies of a load, in a form that adds up across threads and processes."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, TypedDict, cast

from workbench.agent.protocol import ExpectedError, error_kind, format_frames

BUCKET_RATIO = 1.01  # so percentiles are right within 1%


class QueryStats(TypedDict):
    """What the connections have done with one query of a mix."""

    buckets: list[list[int]]
    slowest_seconds: float
    changed_rows: int
    errors: int
    error: str | None
    """The message of the first error, which may quote a row."""
    error_code: str | None


class StatsMessage(TypedDict):
    """The fields of `LoadStats` as they arrive in JSON."""

    operations: int
    statements: int
    changed_rows: int
    retries: int
    busy_seconds: float
    cpu_seconds: float
    busiest_cpu_seconds: float
    slowest_seconds: float
    started: float
    ended: float
    buckets: list[list[int]]
    answer: str | None
    error: str | None
    error_number: int | None
    acknowledged: dict[str, int]
    interruption: str | None
    finished: bool
    traceback: str | None
    queries: list[QueryStats]


@dataclass
class LoadStats:
    """What one or more connections have done so far."""

    operations: int = 0
    statements: int = 0
    """The number of timed statements or transactions. One of them may stand for several operations."""
    changed_rows: int = 0
    retries: int = 0
    busy_seconds: float = 0
    """The sum of all latencies."""
    cpu_seconds: float = 0
    """The CPU time of the worker processes."""
    busiest_cpu_seconds: float = 0
    """The highest CPU time of any one worker process."""
    slowest_seconds: float = 0
    started: float = math.inf
    ended: float = -math.inf
    buckets: list[tuple[int, int]] = field(default_factory=list)
    """The latency histogram: each bucket's number (see `latency_bucket`) and its count."""
    answer: str | None = None
    """The checksum of a query's rows."""
    error: str | None = None
    error_number: int | None = None
    """The number of `error`, if it came from MySQL or MariaDB."""
    acknowledged: dict[str, int] = field(default_factory=dict)
    """The number of commits that the server acknowledged to each writer."""
    interruption: str | None = None
    """The first server error after which a writer reconnected."""
    finished: bool = False
    traceback: str | None = None
    """The stack frames of `error`, if that was a bug in the load generator."""
    queries: list[QueryStats] = field(default_factory=list)
    """The statistics of each query of a mix, once it has finished."""

    @classmethod
    def from_message(cls, message: StatsMessage) -> "LoadStats":
        fields: dict[str, Any] = dict(message)
        fields["buckets"] = [(bucket, count) for bucket, count in message["buckets"]]
        return cls(**fields)

    def to_message(self) -> StatsMessage:
        return cast(StatsMessage, vars(self) | {"buckets": [list(pair) for pair in self.buckets]})

    def record_error(self, error: Exception) -> None:
        if error_kind(error) == "unexpected":
            self.traceback = format_frames(error)
        self.error = str(error)
        self.error_number = error.error_number if isinstance(error, ExpectedError) else None

    @classmethod
    def merged(cls, parts: list["LoadStats"]) -> "LoadStats":
        buckets: Counter[int] = Counter()
        for part in parts:
            buckets.update(dict(part.buckets))
        return cls(
            operations=sum(part.operations for part in parts),
            statements=sum(part.statements for part in parts),
            changed_rows=sum(part.changed_rows for part in parts),
            retries=sum(part.retries for part in parts),
            busy_seconds=sum(part.busy_seconds for part in parts),
            cpu_seconds=sum(part.cpu_seconds for part in parts),
            busiest_cpu_seconds=max(part.cpu_seconds for part in parts),
            slowest_seconds=max(part.slowest_seconds for part in parts),
            started=min(part.started for part in parts),
            ended=max(part.ended for part in parts),
            buckets=sorted(buckets.items()),
            answer=next((part.answer for part in parts if part.answer), None),
            error=next((part.error for part in parts if part.error), None),
            error_number=next((part.error_number for part in parts if part.error), None),
            acknowledged={name: count for part in parts for name, count in part.acknowledged.items()},
            interruption=next((part.interruption for part in parts if part.interruption), None),
            finished=all(part.finished for part in parts),
            traceback=next((part.traceback for part in parts if part.traceback), None),
            queries=list(map(_merge_query, zip(*(part.queries for part in parts), strict=False))),
        )

    @property
    def seconds(self) -> float:
        return self.ended - self.started

    def since(self, earlier: "LoadStats") -> "LoadStats":
        """Return a copy that holds only the operations and latencies added since `earlier`."""
        buckets = Counter(dict(self.buckets)) - Counter(dict(earlier.buckets))
        return replace(self, operations=self.operations - earlier.operations, buckets=sorted(buckets.items()))

    def percentile_seconds(self, percent: float) -> float:
        cumulative = list(accumulate(count for _, count in self.buckets))
        rank = next(rank for rank, total in enumerate(cumulative) if total >= cumulative[-1] * percent / 100)
        return min(BUCKET_RATIO ** self.buckets[rank][0], self.slowest_seconds)


def _merge_query(parts: tuple[QueryStats, ...]) -> QueryStats:
    buckets: Counter[int] = Counter()
    for part in parts:
        for bucket, count in part["buckets"]:
            buckets[bucket] += count
    failed = next((part for part in parts if part["errors"]), parts[0])
    return failed | {
        "buckets": [list(pair) for pair in sorted(buckets.items())],
        "slowest_seconds": max(part["slowest_seconds"] for part in parts),
        "changed_rows": sum(part["changed_rows"] for part in parts),
        "errors": sum(part["errors"] for part in parts),
    }


def latency_bucket(seconds: float) -> int:
    """Return the number n of the bucket for this latency. The bucket ends at BUCKET_RATIO ** n seconds."""
    return math.ceil(math.log(seconds, BUCKET_RATIO))
