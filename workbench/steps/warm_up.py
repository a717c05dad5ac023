"""The step `warm-up`, which measures what InnoDB's saved list of cached pages is worth after a restore."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from workbench.agent.load_generator.stats import LoadStats
from workbench.databases.servers.mysql_family import global_status
from workbench.model.errors import Failure
from workbench.model.figure import SECONDS, Figure
from workbench.model.step_result import StepResult
from workbench.model.units import format_count, parse_size
from workbench.options.storage.innodb import InnoDB
from workbench.steps.base import NotApplicable, Step
from workbench.steps.context import TrialContext
from workbench.steps.options import STATEMENT_COUNT, StepOptions, option
from workbench.steps.support.statements import round_robin, row_reads

_PAGE_LIST = "ib_buffer_pool"


@dataclass(frozen=True)
class WarmUpOptions(StepOptions):
    """The keys of `[step.warm-up]`."""

    count: int = option(STATEMENT_COUNT, 20_000)


@dataclass(frozen=True)
class WarmUpReads:
    """The same reads on a restored server, without and with the list of pages that the backup carried."""

    cold_pages: int
    cold_seconds: float
    warm_pages: int
    warm_seconds: float
    loading_seconds: float


@dataclass(frozen=True)
class WarmUpResult(StepResult):
    """The measurements of a warm-up."""

    kind = "warm-up"

    warm_up: WarmUpReads | None = None

    def details(self) -> Iterator[str]:
        if pool := self.warm_up:
            yield (
                f"The restored server held {format_count(pool.cold_pages, 'page')}, "
                f"or {pool.warm_pages:,} with its saved pool."
            )


OF_WARM_UP = (
    Figure(
        "cold_reads",
        "Reads, empty pool",
        "Reading the hot rows on the restored server as it starts.",
        "warm-up",
        WarmUpResult.reader(lambda result: result.warm_up.cold_seconds if result.warm_up else None),
        SECONDS,
    ),
    Figure(
        "warm_reads",
        "Reads, saved pool",
        "The same reads once the saved buffer pool is loaded.",
        "warm-up",
        WarmUpResult.reader(lambda result: result.warm_up.warm_seconds if result.warm_up else None),
        SECONDS,
    ),
    Figure(
        "pool_loading",
        "Loading the pool",
        "Reading in the pages that the backup listed.",
        "warm-up",
        WarmUpResult.reader(lambda result: result.warm_up.loading_seconds if result.warm_up else None),
        SECONDS,
    ),
)


class WarmUp(Step[WarmUpOptions]):
    """Reads the same rows twice on a restored server: with an empty buffer pool, and with the saved one."""

    name = "warm-up"
    help = "The same reads on the restored server, without and with the buffer pool that the backup saved."
    options_type = WarmUpOptions
    result_type = WarmUpResult
    figures = OF_WARM_UP
    section = "Warm-up"
    follows = "restore"
    comes_last = True

    def run(self, context: TrialContext, options: WarmUpOptions) -> WarmUpResult:
        if reason := _why_not(context):
            raise NotApplicable(reason)
        if _PAGE_LIST not in context.meter.read().files:
            raise NotApplicable(f"The backup did not carry {_PAGE_LIST}, so the restored server starts cold.")
        context.restart_cold()
        cold_pages, cold = _time_reads(context, options)
        context.restart_cold()
        loading_seconds = _await_pool(context, options, "load")
        warm_pages, warm = _time_reads(context, options)
        reads = WarmUpReads(cold_pages, cold.seconds, warm_pages, warm.seconds, loading_seconds)
        return WarmUpResult(
            context.step_name, seconds=warm.seconds, operations=warm.operations, warm_up=reads
        )


def save_pool(context: TrialContext, options: WarmUpOptions) -> None:
    """Before a backup, read some rows into the buffer pool and make the server save its list of pages."""
    if not _why_not(context):
        context.progress("Saving the buffer pool")
        _connect_readers(context, options)
        context.meter.run(context.step_name, options.time_limit_seconds)
        context.instance.query("SET GLOBAL innodb_buffer_pool_dump_pct = 100")
        _await_pool(context, options, "dump")


def _why_not(context: TrialContext) -> str | None:
    planned = context.planned
    if not all(isinstance(member, InnoDB) for member in planned.storage.members):
        return "Only InnoDB saves its buffer pool."
    if planned.strategy and not planned.strategy.is_physical(planned.variant):
        return "A logical restore makes new pages, so a saved buffer pool does not fit it."
    return (
        None if any(table.key and table.rows for table in context.dataset.tables) else "No table has a key."
    )


def _connect_readers(context: TrialContext, options: WarmUpOptions) -> None:
    """Connect clients that read random rows, whose pages fill at most half of the buffer pool."""
    [[pool_bytes]] = context.instance.query("SELECT @@innodb_buffer_pool_size")
    most_rows = int(pool_bytes) // parse_size(context.planned.variant["page_size"]) // 2
    reads = row_reads(context.dataset, context.dialect, min(options.count, most_rows))
    context.meter.connect(round_robin(reads.statements, context.threads), reads.session)


def _time_reads(context: TrialContext, options: WarmUpOptions) -> tuple[int, LoadStats]:
    """Return the pages in the buffer pool before the reads, and the statistics of the reads."""
    meter, name = context.meter, context.step_name
    [pages] = global_status(context.instance.query, "Innodb_buffer_pool_pages_data").values()
    _connect_readers(context, options)
    data_bytes = meter.data_bytes(meter.read())
    return pages, meter.run(
        name, options.time_limit_seconds, lambda stats: meter.sample(name, data_bytes, None, stats)
    )


def _await_pool(context: TrialContext, options: WarmUpOptions, action: str) -> float:
    """Dump or load the buffer pool, and return the seconds that this took."""
    instance, began = context.instance, time.monotonic()
    instance.query(f"SET GLOBAL innodb_buffer_pool_{action}_now = ON")
    limit_seconds = options.time_limit_seconds
    for _ in instance.cancel.polling(f"The buffer pool's {action}", limit_seconds, pause_seconds=0.01):
        [[_name, state]] = instance.query(f"SHOW GLOBAL STATUS LIKE 'Innodb_buffer_pool_{action}_status'")
        if "completed" in state:
            break
        if any(word in state for word in ("Cannot", "Error", "aborted")):
            raise Failure(f"The buffer pool's {action} failed: {state}")
    return time.monotonic() - began
