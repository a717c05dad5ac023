"""The figures that variants are compared by. Lower is better for all of them."""

from collections.abc import Callable
from dataclasses import dataclass

from workbench.records import StepResult, Trial
from workbench.units import format_bytes, format_number, format_seconds

NOT_MEASURED = "not measured"


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    help: str
    step: str
    derive: Callable[[StepResult], float | None]
    format: Callable[[float], str]

    @property
    def is_time(self) -> bool:
        return self.format is format_seconds

    def of(self, trial: Trial) -> float | None:
        step = trial.step(self.step)
        return self.derive(step) if step else None


def _per(amount: int | None, base: int | None) -> float | None:
    return amount / base if amount is not None and base else None


SIZE = Figure(
    "size",
    "Size on disk",
    "Allocated blocks of the tables and their indexes after the load.",
    "load",
    lambda step: step.data_bytes,
    format_bytes,
)
WRITE_AMPLIFICATION = Figure(
    "write_amplification",
    "Write amplification",
    "Bytes that the load sent to storage for each byte of rows.",
    "load",
    lambda step: _per(step.written_bytes, step.logical_bytes),
    lambda ratio: f"{format_number(ratio)}×",
)
LOAD_TIME = Figure(
    "load_time",
    "Load time",
    "The time to insert all rows.",
    "load",
    lambda step: step.seconds,
    format_seconds,
)
RANGE_TIME = Figure(
    "range_time",
    "Range query time",
    "The time of the range query on a cold server.",
    "range",
    lambda step: step.seconds,
    format_seconds,
)
UPDATE_TIME = Figure(
    "update_time",
    "Update time",
    "The time of all updates on a cold server.",
    "update",
    lambda step: step.seconds,
    format_seconds,
)
UPDATE_WRITES = Figure(
    "update_writes",
    "Written per update",
    "Bytes sent to storage for each changed row.",
    "update",
    lambda step: _per(step.written_bytes, step.changed_rows),
    format_bytes,
)
FIGURES = (SIZE, WRITE_AMPLIFICATION, RANGE_TIME, LOAD_TIME, UPDATE_TIME, UPDATE_WRITES)


def figures_of(steps: tuple[str, ...]) -> list[Figure]:
    return [figure for figure in FIGURES if figure.step in steps]
