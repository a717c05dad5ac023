"""The result of the step `replica`, and its figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from workbench.model.figure import BYTES, RATE, SECONDS, SHARE, Figure
from workbench.model.step_result import StepResult
from workbench.model.units import format_count


@dataclass(frozen=True)
class ReplicaResult(StepResult):
    """The measurements of a replica. `seconds` is None if it never caught up."""

    kind = "replica"

    backup_bytes: int | None = None
    apply_threads: int | None = None
    write_rate: float | None = None
    """The source's transactions in a second before the backup."""
    throughput_loss: float | None = None
    longest_stall_seconds: float | None = None
    catch_up_rate: float | None = None
    """The transactions in a second that the replica applied while it was catching up."""
    lag_seconds: float | None = None
    apply_rate: float | None = None
    sustained_rate: float | None = None
    is_sources_limit: bool | None = None
    """Whether the replica kept up with the source at full speed, so that it sustains at least that rate."""

    def details(self) -> Iterator[str]:
        if self.write_rate and self.apply_threads:
            yield (
                f"The source wrote {self.write_rate:,.0f} transactions a second, and the replica "
                f"applied them with {format_count(self.apply_threads, 'thread')}."
            )


_figure = partial(Figure, step=ReplicaResult.kind, unit=SECONDS)
_read = ReplicaResult.reader


def _phase(name: str, title: str, help: str, phase: str) -> Figure:
    derive = _read(lambda result: (result.phases or {}).get(phase))
    return _figure(
        name=name, title=title, help=help, derive=derive, charted=False, optional=phase == "conversion"
    )


SUSTAINED_RATE = _figure(
    name="sustained_rate",
    title="Sustained rate",
    help="The highest rate of the source's transactions with which the replica kept up.",
    derive=_read(lambda result: result.sustained_rate),
    unit=RATE,
    better="Higher",
    optional=True,
    headline="Highest sustained rate",
    is_lower_bound=lambda result: isinstance(result, ReplicaResult) and bool(result.is_sources_limit),
)
FIGURES = (
    _figure(
        name="rebuild_time",
        title="Rebuild time",
        help="From the start of the backup until the replica has caught up with its source.",
        derive=_read(lambda result: result.seconds),
        headline="Fastest rebuild",
    ),
    SUSTAINED_RATE,
    _figure(
        name="replica_lag",
        title="Replica lag",
        help="The p95 of the lag at the step's write rate, once the replica has caught up; at least 1 ms.",
        derive=_read(lambda result: result.lag_seconds),
        headline="Least lag",
    ),
    _figure(
        name="apply_rate",
        title="Apply rate",
        help="The transactions in a second with which the replica works off a backlog beside an idle source.",
        derive=_read(lambda result: result.apply_rate),
        unit=RATE,
        better="Higher",
        optional=True,
    ),
    _figure(
        name="source_stall",
        title="Source's longest stall",
        help="The longest that a write on the source waited during the rebuild.",
        derive=_read(lambda result: result.longest_stall_seconds),
        headline="Shortest stall",
    ),
    _figure(
        name="source_throughput_loss",
        title="Source's throughput lost",
        help="The share of its write rate that the source lost during the rebuild.",
        derive=_read(lambda result: result.throughput_loss),
        unit=SHARE,
    ),
    _figure(
        name="replica_size",
        title="Replica's size",
        help="Allocated blocks of the replica's tables and indexes, at the end of the step.",
        derive=lambda result: result.data_bytes,
        unit=BYTES,
        scatter=0.05,
    ),
    _phase("rebuild_backup", "Rebuild: backup", "The backup of the source, under writes.", "backup"),
    _phase("rebuild_restore", "Rebuild: restore", "The restore, and the start of the replica.", "restore"),
    _phase("rebuild_conversion", "Rebuild: conversion", "The change to the replica's storage.", "conversion"),
    _phase("rebuild_catch_up", "Rebuild: catching up", "The writes since the backup.", "catch-up"),
)
