"""A trial's samples as time series. NaN marks a sample that has nothing to show."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.model.figure import BYTES, CORES, NUMBER, RATE, SECONDS, Unit
from workbench.model.histogram import percentile_seconds
from workbench.model.records import Sample
from workbench.model.units import format_bytes

Values = NDArray[np.float64]
BYTE_RATE = Unit("bytes per second", lambda rate: f"{format_bytes(rate)}/s")


class Gauge(NamedTuple):
    """A quantity that a timeline can show, with its unit and the scale of its axis."""

    title: str
    unit: Unit
    logarithmic: bool = False


SIZE, WRITTEN = Gauge("Size", BYTES), Gauge("Written", BYTES)
THROUGHPUT, LATENCY = Gauge("Throughput", RATE, True), Gauge("Mean latency", SECONDS, True)
THREADS, HISTORY = Gauge("Running threads", NUMBER), Gauge("History: undo logs or dead rows", NUMBER)
P99, IOPS, CPU = Gauge("p99 latency", SECONDS, True), Gauge("IOPS", RATE), Gauge("Server CPU", CORES)
READ_RATE, WRITE_RATE = Gauge("Read rate", BYTE_RATE), Gauge("Write rate", BYTE_RATE)
USUAL_GAUGES = (SIZE, WRITTEN, THROUGHPUT, LATENCY, P99, WRITE_RATE, READ_RATE, IOPS, CPU)
LAG = Gauge("Replica lag", SECONDS)
GAUGES = (*USUAL_GAUGES, THREADS, HISTORY, LAG)

_TEXT_FIELDS = ("step", "latencies", "mark")
_LEAST_RATE_SECONDS = 0.1


class Totals(NamedTuple):
    """What a trial did between two samples of a step. A value that was not measured is None."""

    seconds: float
    per_second: float | None
    p99_seconds: float | None
    written_bytes: float | None
    cores: float | None


@dataclass(frozen=True, eq=False)
class StepSeries:
    """The time series of one step, including the time in which its writes settled."""

    at_seconds: Values
    """The time of each sample since the trial began."""
    readings: dict[Gauge, Values]
    """The values of each gauge. Cumulative values count from the start of the step."""
    counts: dict[str, Values] = field(default_factory=dict)
    """The raw values of the samples, by field name."""
    latencies: Sequence[str | None] = ()
    marks: dict[int, str] = field(default_factory=dict)
    """The text of each marked event, by the index of its sample."""

    @property
    def seconds(self) -> float:
        return float(self.at_seconds[-1] - self.at_seconds[0])

    def nearest(self, seconds: float) -> int:
        """Return the index of the sample that is nearest to this time since the step began."""
        moment = self.at_seconds[0] + seconds
        later = min(int(self.at_seconds.searchsorted(moment)), len(self.at_seconds) - 1)
        return min(later, max(later - 1, 0), key=lambda index: abs(self.at_seconds[index] - moment))


Timeline = dict[str, StepSeries]
"""The time series of a trial, by step name."""


def timeline_of(samples: list[Sample]) -> Timeline:
    """Turn a trial's samples into a time series for each step."""
    if not samples:
        return {}
    columns = dict(zip(Sample._fields, zip(*samples, strict=True), strict=True))
    arrays = {
        name: np.array(column, object if name in _TEXT_FIELDS else float) for name, column in columns.items()
    }
    masks = {step: arrays["step"] == step for step in dict.fromkeys(columns["step"])}
    return {
        step: _step_series({name: array[mask] for name, array in arrays.items()})
        for step, mask in masks.items()
    }


def totals_of(series: StepSeries, start_seconds: float, end_seconds: float) -> Totals | None:
    """Return a step's totals between the samples that are nearest to two times since the step began.

    Return None if no interval between two samples lies in that range.
    """
    first, last = series.nearest(start_seconds), series.nearest(end_seconds)
    if first >= last:
        return None

    def increase(name: str) -> float:
        return float(series.counts[name][last] - series.counts[name][first])

    seconds = increase("at_seconds")
    has_clients = series.counts["operations"][-1]
    histograms = filter(None, series.latencies[first + 1 : last + 1])
    written_bytes, cpu_seconds = increase("written_bytes"), increase("cpu_seconds")
    return Totals(
        seconds,
        increase("operations") / seconds if has_clients and seconds else None,
        percentile_seconds(histograms, 99),
        None if np.isnan(written_bytes) else written_bytes,
        cpu_seconds / seconds if seconds and not np.isnan(cpu_seconds) else None,
    )


def _step_series(columns: dict[str, Values]) -> StepSeries:
    at_seconds, operations = columns["at_seconds"], columns["operations"]

    def ratio(numerator: Values, denominator: Values) -> Values:
        increase, interval = (
            np.diff(numerator, prepend=numerator[0]),
            np.diff(denominator, prepend=denominator[0]),
        )
        return increase / np.where(interval > 0, interval, np.nan)

    def rate(name: str) -> Values:
        """Return a counter's rate over at least 0.1 s, because the kernel counts CPU time in hundredths."""
        earlier = np.maximum(at_seconds.searchsorted(at_seconds - _LEAST_RATE_SECONDS, "right") - 1, 0)
        increase, interval = columns[name] - columns[name][earlier], at_seconds - at_seconds[earlier]
        return np.maximum(increase, 0) / np.where(interval >= _LEAST_RATE_SECONDS, interval, np.nan)

    is_idle = (columns["settling"] > 0) | (not operations.any())
    readings = {
        SIZE: columns["data_bytes"],
        WRITTEN: columns["written_bytes"],
        THROUGHPUT: np.where(is_idle, np.nan, ratio(operations, at_seconds)),
        LATENCY: ratio(columns["busy_seconds"], columns["statements"]),
        P99: columns["p99_seconds"],
        WRITE_RATE: rate("written_bytes"),
        READ_RATE: rate("read_bytes"),
        IOPS: rate("io_operations"),
        CPU: rate("cpu_seconds"),
        THREADS: columns["running_threads"],
        HISTORY: columns["history"],
        LAG: columns["lag_seconds"],
    }
    marks = {index: text for index, text in enumerate(columns["mark"].tolist()) if text}
    return StepSeries(at_seconds, readings, columns, columns["latencies"].tolist(), marks)
