"""The result of a workload, and the figures that are derived from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

from workbench.model.figure import BYTES, CORES, NUMBER, RATE, SCATTER_OF_WRITES, SECONDS, SHARE, Figure, per
from workbench.model.figure import COUNT as COUNT_UNIT
from workbench.model.step_result import StepResult
from workbench.model.units import format_count


@dataclass(frozen=True)
class Traffic:
    """How a workload was run, and what the server and the client were doing meanwhile."""

    table: str
    connections: int
    transactions: int
    rate: int | None
    """The requested operations a second, or None for as many as possible."""
    running_threads: float | None
    """The mean number of running threads over the samples."""
    busiest_worker_cpu_seconds: float
    peak_history: int | None = None
    long_read_scans: int | None = None
    cached_shares: dict[str, float] | None = None
    plan: str | None = None
    slices: int | None = None
    """The number of slices, if the workload alternated with those of the round's other trials."""


@dataclass(frozen=True)
class QueryResult:
    """The measurements of one query of a mix."""

    name: str
    sql: str
    share: float
    """The query's weight, as a share of all weights."""
    operations: int
    """How often it succeeded."""
    latency_seconds: dict[str, float] | None
    errors: int = 0
    error_code: str | None = None
    """The server's code for the first error. Its message is not kept, because it may quote a row."""
    changed_rows: int = 0
    found_share: float | None = None
    """For a query that reads, the share of a few further runs that returned rows."""
    mean_seconds: float | None = None


@dataclass(frozen=True)
class WorkloadResult(StepResult):
    """The measurements of any workload."""

    kind = "workload"

    traffic: Traffic | None = None
    queries: tuple[QueryResult, ...] | None = None
    """The results of a mix's queries."""

    def query(self, name: str) -> QueryResult | None:
        return next((query for query in self.queries or () if query.name == name), None)

    def details(self) -> Iterator[str]:
        if traffic := self.traffic:
            pace = f"at {traffic.rate:,} a second" if traffic.rate else "as fast as possible"
            yield (
                f"The step {self.name} ran {format_count(traffic.transactions, 'transaction')} {pace} on "
                f"{format_count(traffic.connections, 'connection')}, "
                f"and retried {format_count(self.retries or 0, 'deadlock')}."
            )
            if traffic.slices:
                yield f"It ran in {format_count(traffic.slices, 'slice')}, in turn with the other variants."
            if traffic.long_read_scans is not None:
                yield (
                    f"The long read finished {format_count(traffic.long_read_scans, 'scan')} "
                    f"of {traffic.table}."
                )
            if traffic.cached_shares:
                shares = ", ".join(
                    f"{share:.0%} of {table}" for table, share in traffic.cached_shares.items()
                )
                yield f"After it, the cache held {shares}."


def traffic_of(result: StepResult) -> Traffic | None:
    """Return how a workload ran. Return None for any other step, and for a workload that did not apply."""
    return result.traffic if isinstance(result, WorkloadResult) else None


def _latency(rank: str, result: StepResult) -> float | None:
    return (result.latency_seconds or {}).get(rank)


def _per_operation(total: Callable[[StepResult], float | None]) -> Callable[[StepResult], float | None]:
    return lambda result: per(total(result), result.operations)


def _cached_share(result: StepResult) -> float | None:
    traffic = traffic_of(result)
    return (traffic.cached_shares or {}).get(traffic.table) if traffic else None


_figure = partial(Figure, step="", of_workload=True)
_diagnostic = partial(_figure, optional=True, better=None, charted=False)
_LATENCIES = {
    "p50": "Half of the transactions took at most this long.",
    "p95": "19 of 20 transactions took at most this long.",
    "p99": "99 of 100 transactions took at most this long.",
    "max": "The slowest transaction.",
}


_THROUGHPUT = _figure(
    "throughput",
    "Throughput",
    "Operations a second: statements, or whole read-only and read-write transactions.",
    derive=lambda result: per(result.operations, result.seconds),
    unit=RATE,
    better="Higher",
    headline="Fastest at {step}",
)
_LATENCY = {
    rank: _figure(
        rank,
        f"Latency {rank}",
        help,
        derive=partial(_latency, rank),
        unit=SECONDS,
        headline="Lowest p99 at {step}" if rank == "p99" else "",
        charted=rank == "p99",
    )
    for rank, help in _LATENCIES.items()
}
SPEED_FIGURES = (_THROUGHPUT, *_LATENCY.values())
DETAIL_FIGURES = (
    _figure(
        "cpu_per_operation",
        "Server CPU per operation",
        "The server's processor time for each operation, settling included.",
        derive=_per_operation(lambda result: result.server_cpu_seconds),
        unit=SECONDS,
        headline="Least CPU at {step}",
    ),
    _figure(
        "read_per_operation",
        "Read per operation",
        "Bytes read from storage for each operation.",
        derive=_per_operation(lambda result: result.read_bytes),
        unit=BYTES,
        charted=False,
    ),
    _figure(
        "written_per_operation",
        "Written per operation",
        "Bytes sent to storage for each operation, settling included.",
        derive=_per_operation(lambda result: result.written_bytes),
        unit=BYTES,
        scatter=SCATTER_OF_WRITES,
    ),
    _figure(
        "cached_share",
        "Table in cache",
        "The share of the step's table, with its indexes, that the engine's own cache held afterwards.",
        derive=_cached_share,
        unit=SHARE,
        better="Higher",
        optional=True,
        charted=False,
    ),
    _diagnostic(
        "peak_history",
        "Peak history",
        "The most undo logs that awaited purging; on PostgreSQL, the most dead rows.",
        derive=lambda result: traffic.peak_history if (traffic := traffic_of(result)) else None,
        unit=COUNT_UNIT,
    ),
    _diagnostic(
        "running_threads",
        "Running threads",
        "How many connections had a statement in the server, on average.",
        derive=lambda result: traffic.running_threads if (traffic := traffic_of(result)) else None,
        unit=NUMBER,
    ),
    _diagnostic(
        "client_cores",
        "Client CPU",
        "The cores that the load generator kept busy.",
        derive=lambda result: per(result.client_cpu_seconds, result.seconds),
        unit=CORES,
    ),
    _diagnostic(
        "emulator_cores",
        "Disk emulator CPU",
        "The cores that the disk emulator kept busy, which production's disk does not need.",
        derive=lambda result: per(
            result.emulator_cpu_seconds, (result.seconds or 0) + (result.settle_seconds or 0)
        ),
        unit=CORES,
    ),
)


def throughput(step: str) -> Figure:
    """Return the throughput figure of the workload with this name."""
    return _THROUGHPUT.for_step(step)


def p99(step: str) -> Figure:
    """Return the p99 latency figure of the workload with this name."""
    return _LATENCY["p99"].for_step(step)


@cache
def query_figures(step: str, query: str) -> tuple[Figure, ...]:
    """Return the throughput and the latencies of one query of a mix. Their keys are like `app.lookup.p99`."""

    def of_query(figure: Figure) -> Figure:
        def derive(result: WorkloadResult) -> float | None:
            if not (own := result.query(query)) or not own.operations:
                return None
            return figure.derive(
                replace(result, operations=own.operations, latency_seconds=own.latency_seconds)
            )

        return replace(
            figure,
            name=f"{query}.{figure.name}",
            title=f"{figure.title} of {query}",
            step=step,
            derive=WorkloadResult.reader(derive),
            headline="",
            charted=False,
        )

    return tuple(map(of_query, SPEED_FIGURES))
