"""The figures of the storage steps, and the table of all figures."""

from workbench.analysis import recovery_figures as recovery
from workbench.analysis.figure import Figure, per
from workbench.records import Run
from workbench.units import format_bytes, format_number, format_seconds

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
    lambda step: per(step.written_bytes, step.logical_bytes),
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
    lambda step: per(step.written_bytes, step.changed_rows),
    format_bytes,
)
SECTIONS = {
    "Backup": recovery.OF_BACKUP,
    "Restore": recovery.OF_RESTORE,
    "Warm-up": recovery.OF_WARM_UP,
    "Crash recovery": recovery.OF_CRASH,
    "Storage": (SIZE, WRITE_AMPLIFICATION, RANGE_TIME, LOAD_TIME, UPDATE_TIME, UPDATE_WRITES),
}
FIGURES = tuple(figure for figures in SECTIONS.values() for figure in figures)
# Where there is room for only a few figures, the first of these that a run has.
HEADLINES = {
    recovery.BACKUP_SIZE: "Smallest backup",
    recovery.BACKUP_TIME: "Fastest backup",
    recovery.DOWNTIME: "Least downtime",
    recovery.RECOVERY_TIME: "Fastest recovery",
    recovery.REPLAYED: "Least log to replay",
    SIZE: "Smallest",
    WRITE_AMPLIFICATION: "Least written by the load",
    RANGE_TIME: "Fastest range query",
    UPDATE_TIME: "Fastest updates",
    LOAD_TIME: "Fastest load",
}


def figures_of(run: Run) -> list[Figure]:
    return [
        figure
        for figure in FIGURES
        if figure.step in run.steps
        and (not figure.optional or any(figure.of(trial) is not None for trial in run.trials))
    ]


def sections_of(run: Run) -> dict[str, list[Figure]]:
    shown = figures_of(run)
    sections = {title: [one for one in figures if one in shown] for title, figures in SECTIONS.items()}
    return {title: figures for title, figures in sections.items() if figures}


def headlines_of(run: Run) -> list[Figure]:
    return [figure for figure in HEADLINES if figure.step in run.steps][:3]
