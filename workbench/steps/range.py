"""The step `range`, which times one range query on a cold server."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

from workbench.agent.load_generator.clients import ClientTask
from workbench.agent.load_generator.stats import LoadStats
from workbench.agent.sql import key_comparison
from workbench.databases.dialects.base import Dialect
from workbench.databases.servers.instance import Instance
from workbench.model.dataset import Dataset, Table
from workbench.model.figure import SECONDS, Figure
from workbench.model.step_result import StepResult
from workbench.model.units import format_seconds
from workbench.model.variant import Axis, whole_number
from workbench.steps.base import STORAGE_SECTION, Step
from workbench.steps.context import TrialContext
from workbench.steps.options import TABLE, SqlOptions, option
from workbench.steps.support.fixed_work import FixedWork
from workbench.steps.support.statements import candidate_tables

DEFAULT_SAMPLES = 3
_LONG_QUERY_SECONDS = 1
_DEFAULT_PERCENT = 10
_PERCENT = Axis(
    "percent",
    "Share read",
    f"How much of the table's key range the derived query reads, in percent. The default is "
    f"{_DEFAULT_PERCENT}, or a built-in dataset's own query.",
    whole_number(1, 100),
    label="{}% of the table",
)
_SAMPLES = Axis(
    "samples",
    "Samples",
    f"How often a trial restarts the server and times the query. The default is {DEFAULT_SAMPLES}, or 1 for "
    "a query that takes over a second.",
    whole_number(1, 100),
    label="{} samples",
)


@dataclass(frozen=True)
class RangeOptions(SqlOptions):
    """The keys of `[step.range]`."""

    table: str | None = option(TABLE)
    percent: int | None = option(_PERCENT)
    samples: int | None = option(_SAMPLES)


@dataclass(frozen=True)
class RangeResult(StepResult):
    """The measurements of a range query. They are those of the sample with the median time."""

    kind = "range"

    sample_seconds: tuple[float, ...] | None = None
    """The time of each sample, in their order."""

    def details(self) -> Iterator[str]:
        if self.sample_seconds and len(self.sample_seconds) > 1:
            times = ", ".join(map(format_seconds, self.sample_seconds))
            yield f"The step {self.name} took the median of {len(self.sample_seconds)} cold starts: {times}."


RANGE_TIME = Figure(
    "range_time",
    "Range query time",
    "The time of the range query on a cold server. For a short query, it is the median of several starts.",
    "range",
    lambda result: result.seconds,
    SECONDS,
    headline="Fastest range query",
)


class Range(Step[RangeOptions]):
    """Runs the user's query, the dataset's own, or one that reads a tenth of the table."""

    name = "range"
    help = "On a cold server, one aggregate that reads whole rows from a range of the largest table."
    options_type = RangeOptions
    result_type = RangeResult
    figures = (RANGE_TIME,)
    section = STORAGE_SECTION

    def run(self, context: TrialContext, options: RangeOptions) -> RangeResult:
        work = self.plan(context.dataset, options, context.dialect)
        measure = partial(work.measure, context, RangeResult(context.step_name), options.time_limit_seconds)
        first = measure()
        # The user's query may write, and its second run would then do other work.
        is_short = (first.seconds or 0) < _LONG_QUERY_SECONDS and not first.changed_rows
        count = options.samples or (DEFAULT_SAMPLES if is_short else 1)
        samples = [first, *(measure() for _ in range(count - 1))]
        middle = sorted(samples, key=lambda sample: sample.seconds or 0)[(count - 1) // 2]
        return replace(
            middle, answer=first.answer, sample_seconds=tuple(sample.seconds or 0 for sample in samples)
        )

    def plan(self, dataset: Dataset, options: RangeOptions, dialect: Dialect) -> FixedWork:
        table = candidate_tables(dataset, options.table)[0]
        builtin = None if options.percent else dataset.builtin_sql(dialect.family, self.name, table)
        sql = options.text_for("sql", dialect.family) or builtin
        share = (options.percent or _DEFAULT_PERCENT) / 100
        return _Query(sql or _range_query(dataset, table, dialect, share), dialect.use(table))


class _Query(FixedWork):
    cold = True
    writes = False
    operations = 1

    def __init__(self, sql: str, use: str) -> None:
        self.sql, self.session = sql, (use,)

    def clients(self, threads: int, dataset_folder: PurePosixPath) -> list[list[ClientTask]]:
        return [[{"statements": [self.sql]}]]  # only the first of several would find the server cold

    def check(self, instance: Instance, stats: LoadStats) -> str | None:
        return stats.answer


def _range_query(dataset: Dataset, table: Table, dialect: Dialect, share: float) -> str:
    sql = f"SELECT COUNT(*), {dialect.checksum(table.columns)}\nFROM {dialect.identifier(table.name)}"
    if not table.key or table.rows < 100 or share == 1:
        return sql
    low, high = dataset.literals_at(
        table, (round(0.5 - share / 2, 3), round(0.5 + share / 2, 3)), table.key, dialect.family
    )
    names = list(map(dialect.identifier, table.key))
    bounds = (
        key_comparison(names, [row[name] for name in table.key], side, dialect.family)
        for row, side in ((low, ">="), (high, "<="))
    )
    return f"{sql}\nWHERE {' AND '.join(bounds)}"
