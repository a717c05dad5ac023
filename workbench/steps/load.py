"""The step `load`, which fills the tables and with which every trial begins."""

from dataclasses import asdict, dataclass, replace
from pathlib import PurePosixPath

from workbench.agent.load_generator.clients import ClientTask
from workbench.agent.load_generator.stats import LoadStats
from workbench.databases.dialects.base import Dialect
from workbench.databases.servers.instance import Instance
from workbench.model.dataset import Dataset
from workbench.model.errors import ImpossibleVariant, StatementRefused
from workbench.model.figure import BYTES, SCATTER_OF_WRITES, SECONDS, TIMES, Figure, TrialFigure, per
from workbench.model.records import Trial
from workbench.model.step_result import StepResult
from workbench.steps.base import STORAGE_SECTION, Step
from workbench.steps.context import TrialContext
from workbench.steps.options import THREADS, StepOptions, option
from workbench.steps.support.fixed_work import FixedWork
from workbench.steps.support.statements import check_row_counts, insert_into

_DUPLICATE_KEY = 1062


@dataclass(frozen=True)
class LoadOptions(StepOptions):
    """The keys of `[step.load]`."""

    threads: int | None = option(THREADS)


@dataclass(frozen=True)
class LoadResult(StepResult):
    """The measurements of a load."""

    kind = "load"

    used_bytes: int | None = None
    """`data_bytes` without what the engine has reserved ahead. It is None if the engine reserves nothing."""
    measured_in: str | None = None
    """The variant that measured this load, if the trial began from a copy of that variant's files."""
    measured_in_repeat: int | None = None
    """The earlier repeat that measured this load. Its time and writes must then not count a second time."""

    def only_sizes(self) -> "LoadResult":
        """Return the result without its times and writes, for a load that ran beside other work."""
        kept = (
            "operations",
            "logical_bytes",
            "data_bytes",
            "used_bytes",
            "file_bytes",
            "log_bytes",
            "system_bytes",
        )
        return LoadResult(self.name, **{name: getattr(self, name) for name in kept})


def load_of(trial: Trial) -> LoadResult | None:
    """Return the result of the trial's load, if it has finished."""
    return first if trial.steps and isinstance(first := trial.steps[0], LoadResult) else None


def _is_reused(result: StepResult) -> bool:
    return isinstance(result, LoadResult) and result.measured_in_repeat is not None


SIZE = Figure(
    "size",
    "Size on disk",
    "Allocated blocks of the tables and their indexes after the load.",
    "load",
    lambda result: result.data_bytes,
    BYTES,
    grows=True,
    headline="Smallest",
    scatter=0,
)


def _used_bytes(trial: Trial) -> float | None:
    """Return the size without reserved space, or None where it is unknown.

    Runs without sizes by table counted pages before any compression on their way to the disk.
    """
    load = trial.step("load")
    if not isinstance(load, LoadResult) or not load.used_bytes:
        return load.data_bytes if load else None
    axes = trial.variant
    is_compressed_later = axes.get("storage") == "page-compressed" or axes.get("fs_codec", "none") != "none"
    has_tables = any("used_bytes" in table for table in trial.tables.values())
    is_unknown = is_compressed_later and not has_tables and load.used_bytes != load.data_bytes
    return None if is_unknown else load.used_bytes


SIZE_IN_USE = TrialFigure.like(
    SIZE,
    _used_bytes,
    name="size_in_use",
    title="Size in use",
    help="The size on disk without the space that files reserve ahead, which does not grow with the data.",
)
WRITE_AMPLIFICATION = Figure(
    "write_amplification",
    "Write amplification",
    "Bytes that the load sent to storage for each byte of rows.",
    "load",
    lambda result: None if _is_reused(result) else per(result.written_bytes, result.logical_bytes),
    TIMES,
    headline="Least written by the load",
    scatter=SCATTER_OF_WRITES,
)
LOAD_TIME = Figure(
    "load_time",
    "Load time",
    "The time to insert all rows.",
    "load",
    lambda result: None if _is_reused(result) else result.seconds,
    SECONDS,
    grows=True,
    headline="Fastest load",
)


class Load(Step[LoadOptions]):
    """Inserts the dataset's rows, and proves that the storage and the filesystem took effect."""

    name = "load"
    help = "Multi-row INSERTs in primary-key order, with the secondary keys in place."
    options_type = LoadOptions
    result_type = LoadResult
    figures = (SIZE, SIZE_IN_USE, WRITE_AMPLIFICATION, LOAD_TIME)
    section = STORAGE_SECTION
    comes_first = True

    def plan(self, dataset: Dataset, options: LoadOptions, dialect: Dialect) -> FixedWork:
        return _Inserts(dataset, dialect)

    def run(self, context: TrialContext, options: LoadOptions) -> LoadResult:
        limit_seconds = options.time_limit_seconds

        def finish() -> float:
            files = context.meter.dataset_files()
            return context.planned.storage.finish_load(context.instance, files, limit_seconds)

        work = self.plan(context.dataset, options, context.dialect)
        try:
            result = work.measure(context, LoadResult(context.step_name), limit_seconds, finish)
        except StatementRefused as refusal:
            if refusal.error_number != _DUPLICATE_KEY:
                raise
            key = str(refusal).rpartition(" for key ")[2].partition(" (error")[0]
            raise ImpossibleVariant(
                f"With the collations that this server and storage allow, the key {key} finds values equal "
                "that the source keeps apart, for example by trailing spaces. Give its column a binary type "
                "in the source, or leave its table out of the dataset."
            ) from refusal
        return _prove_load(context, result)


class _Inserts(FixedWork):
    cold = False
    writes = True

    def __init__(self, dataset: Dataset, dialect: Dialect) -> None:
        self._tables, self._dialect = dataset.tables, dialect
        self.session = dialect.load_session_statements(dataset)
        self.operations = dataset.rows
        largest = max(self._tables, key=lambda table: table.logical_bytes)
        others = "\n-- and likewise every other table" if len(self._tables) > 1 else ""
        self.sql = f"{insert_into(largest, dialect)}(...), (...), ...{others}"

    def clients(self, threads: int, dataset_folder: PurePosixPath) -> list[list[ClientTask]]:
        return [
            [
                {
                    "insert": insert_into(table, self._dialect),
                    "family": self._dialect.family,
                    "file": str(dataset_folder / table.file),
                    "binary": [column.binary for column in table.columns],
                    "part": part,
                    "parts": threads,
                }
                for table in self._tables
            ]
            for part in range(threads)
        ]

    def check(self, instance: Instance, stats: LoadStats) -> None:
        check_row_counts(instance, {self._dialect.name(table): table.rows for table in self._tables})


def _prove_load(context: TrialContext, result: LoadResult) -> LoadResult:
    """Prove the variant on the loaded files, create the stored programs, and record each table's size."""
    instance, dataset, planned = context.instance, context.dataset, context.planned
    storage, filesystem, variant = planned.storage, planned.filesystem, planned.variant
    files = context.meter.dataset_files()
    context.add_proof(
        *storage.prove_data(instance, variant, dataset, files),
        *filesystem.prove_data(instance, variant, files),
    )
    context.add_notes(
        *storage.load_notes(instance, variant, dataset), *filesystem.load_notes(instance, variant, files)
    )
    context.add_notes(*context.dialect.create_programs(instance, dataset))
    sizes = storage.table_sizes(instance, variant, dataset, files).by_title(dataset)
    tables = {dataset.title_of(table): {"rows": table.rows} for table in dataset.tables}
    for name, size in sizes.items():
        tables[name] |= asdict(size)
    context.save(replace(context.trial, tables=tables))
    used_bytes = sum(size.used_bytes for size in sizes.values()) if len(sizes) == len(tables) else None
    return replace(result, logical_bytes=dataset.logical_bytes, used_bytes=used_bytes)
