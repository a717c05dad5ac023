"""The course of the step `replica`: the rebuild, the lag, the highest rate and the proof."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import quantiles

from workbench.databases.dialects.mysql_definitions import is_foreign_key, lines_of
from workbench.databases.servers.replication import log_replication
from workbench.model.units import format_duration, format_seconds
from workbench.model.variant import Variant
from workbench.options.backups.base import BackupJob, Strategy
from workbench.options.storage.base import Storage
from workbench.options.storage.by_table import storage_named_in
from workbench.options.storage.mysql_engine import MySQLEngine
from workbench.steps.backup.step import record_script
from workbench.steps.base import Step
from workbench.steps.context import TrialContext
from workbench.steps.replica.build import ReplicaBuild
from workbench.steps.replica.options import STORAGE_KEYS, ReplicaOptions
from workbench.steps.replica.result import FIGURES, ReplicaResult
from workbench.steps.replica.sustained_rate import (
    Attempt,
    attempt_rate,
    find_sustained_rate,
    measure_apply_rate,
)
from workbench.steps.support.replicated_writes import (
    SHARED_MACHINE,
    Mark,
    ReplicatedWrites,
    longest_stall_seconds,
    prove_equal,
)

_CAUGHT_UP_SECONDS = 0.25
_LEAST_LAG_SECONDS = 0.001
"""Asking both servers takes this long, so a shorter lag cannot be told from it."""


class Replica(Step[ReplicaOptions]):
    """Builds a replica from the variant's backup under writes, holds it at several rates, and compares it."""

    name = ReplicaResult.kind
    help = (
        "Under writes, a replica is built from a new backup. It catches up, and is compared with its source."
    )
    options_type = ReplicaOptions
    result_type = ReplicaResult
    figures = FIGURES
    section = "Replica"
    choice_keys = ("storage", *STORAGE_KEYS, "apply_threads")
    comes_last = True
    uses_strategy = True
    servers = 2

    def why_not(self, options: ReplicaOptions, storage: Storage) -> str | None:
        return None if storage.has_transactions else f"{storage.title} has no transactions to replicate."

    def why_not_on(self, options: ReplicaOptions, job: BackupJob, strategy: Strategy | None) -> str | None:
        assert strategy
        server, converted = job.server, options.converted(job.variant)
        if server.family == "postgres" and converted:
            return "A PostgreSQL replica is a copy of its source's files, so it cannot have another storage."
        if server.family == "postgres" and (options.apply_threads or 1) > 1:
            return "A PostgreSQL replica applies the log with one process."
        if strategy.why_no_replay(job):
            remedy = "pg-basebackup" if server.family == "postgres" else "mysqldump"
            return (
                f"{strategy.title_in(job.variant)} records no position from which a replica could follow. "
                f'Use another strategy, such as backup = "{remedy}".'
            )
        if job.variant.get("encrypted") and strategy.is_physical(job.variant):
            return "A copy of encrypted files needs the source's key, and each server of a trial has its own."
        if not converted:
            return None
        storage = storage_named_in(converted)
        offered = {axis.name: axis.offered for axis in storage.axes}
        for key in converted.keys() & STORAGE_KEYS:
            if converted[key] not in offered.get(key, ()):
                return f"The replica's {storage.title} has no {key} {converted[key]}."
        return storage.why_not(server, converted)

    def run(self, context: TrialContext, options: ReplicaOptions) -> ReplicaResult:
        ReplicatedWrites.require_changeable_rows(context)
        replication, converted = (
            log_replication(context.instance.server),
            options.converted(context.planned.variant),
        )
        build = ReplicaBuild(context, replication, converted, options.time_limit_seconds)
        build.prepare(options.apply_threads)
        record_script(context, build.backup, build.source_setup, replica=build.commands)
        context.add_notes(SHARED_MACHINE, *_notes(context, build, converted))
        storage = storage_named_in(converted) if converted else context.planned.storage
        writes, replica = (
            ReplicatedWrites(context, build.replica, replication, storage),
            build.replica.instance,
        )
        result = _rebuild(context, options, build, writes)
        writes.stop()
        writes.fraction = 0.5
        if writes.drain(options.time_limit_seconds) and options.find_rate:
            result = _find_rates(
                context, options, result, writes, partial(replication.set_applying, replica.query)
            )
        result = replace(
            result,
            operations=writes.mark().stats.operations,
            apply_threads=replication.apply_threads(replica.variables()),
        )
        if writes.drain(options.time_limit_seconds):
            prove_equal(context, replica, result, "replica", has_same_definitions=not converted)
            axes = converted or context.planned.variant
            context.add_proof(
                *(f"On the replica: {one}" for one in storage.prove_tables(replica, axes, context.dataset))
            )
            if replica.server.family == "mysql":  # a PostgreSQL replica's files grow as it applies the log
                context.meter_for(replica, storage).settle()
            result = replace(result, verified=True, data_bytes=writes.follower_bytes())
        else:
            limit = format_duration(options.time_limit_seconds)
            context.add_notes(
                f"The replica was still behind {limit} after the last write, so it was not compared."
            )
        build.clean_up()
        return result


def _rebuild(
    context: TrialContext, options: ReplicaOptions, build: ReplicaBuild, writes: ReplicatedWrites
) -> ReplicaResult:
    """Build the replica under writes, let it catch up, and watch its lag."""
    write_rate = writes.start_and_time_alone(options.rate)
    began = writes.mark()
    build.build(writes)
    context.progress("Catching up")
    writes.fraction = 0.3
    following = writes.mark()
    has_caught_up, ended = _catch_up(writes, options)
    result = ReplicaResult(
        context.step_name,
        phases=build.phases,
        backup_bytes=build.backup_bytes,
        write_rate=write_rate,
        throughput_loss=max(1 - ended.written_rate_since(began) / write_rate, 0),
        catch_up_rate=ended.applied_rate_since(following),
    )
    if has_caught_up:
        context.meter.mark("caught up")
        context.progress("Watching the lag")
        writes.wait(1, lambda _: writes.is_level)  # the last of the backlog is no part of the usual lag
        first = len(writes.lags)
        held = writes.wait(options.seconds)
        phases = build.phases | {"catch-up": ended.seconds - following.seconds}
        lag_seconds = max(
            quantiles(writes.lags[first - 1 :], n=20, method="inclusive")[-1], _LEAST_LAG_SECONDS
        )
        result = replace(result, seconds=sum(phases.values()), phases=phases, lag_seconds=lag_seconds)
    else:
        held = ended
        context.add_notes(
            f"The replica never caught up. It applied {result.catch_up_rate:,.0f} transactions a second "
            f"while the source wrote {ended.written_rate_since(following):,.0f}, "
            f"and was {format_seconds(writes.lags[-1])} behind when the step gave up."
        )
    return replace(result, longest_stall_seconds=longest_stall_seconds(began, held))


def _catch_up(writes: ReplicatedWrites, options: ReplicaOptions) -> tuple[bool, Mark]:
    """Wait until the replica has caught up, or has gained nothing for twice the step's `seconds`."""
    recent: deque[Mark] = deque()

    def has_caught_up() -> bool:
        return bool(writes.lags) and writes.lags[-1] < _CAUGHT_UP_SECONDS

    def is_decided(mark: Mark) -> bool:
        recent.append(mark)
        is_hopeless = (
            mark.seconds - recent[0].seconds > 2 * options.seconds
            and recent.popleft().backlog <= mark.backlog
        )
        return has_caught_up() or is_hopeless

    ended = writes.wait(options.time_limit_seconds, is_decided)
    return has_caught_up(), ended


def _find_rates(
    context: TrialContext,
    options: ReplicaOptions,
    result: ReplicaResult,
    writes: ReplicatedWrites,
    set_applying: Callable[[bool], None],
) -> ReplicaResult:
    limits = options.seconds, options.time_limit_seconds
    context.progress("Finding the apply rate")
    context.meter.mark("applying paused, to build a backlog")
    apply_rate = measure_apply_rate(writes, set_applying, *limits)
    context.progress("Finding the highest sustained rate")
    writes.fraction = 0.7

    def attempt(rate: float | None) -> Attempt:
        context.meter.mark(f"writing {rate:,.0f} a second" if rate else "writing at full speed")
        return attempt_rate(writes, *limits, rate)

    sustained = find_sustained_rate(attempt)
    if sustained.is_sources_limit:
        context.add_notes(
            "The replica kept up with the source at full speed, so it sustains at least the rate shown. "
            "More threads may raise the source's rate."
        )
    return replace(
        result,
        apply_rate=apply_rate,
        sustained_rate=sustained.rate,
        is_sources_limit=sustained.is_sources_limit,
    )


def _notes(context: TrialContext, build: ReplicaBuild, converted: Variant | None) -> Iterator[str]:
    if build.backup.strategy.stops_the_server:
        yield "The source was down for the whole backup. To rule that out, set a limit on source_stall."
    if not build.backup.repository.is_plain:
        yield "The replica was restored straight from the backup's folder, and not through the repository."
    has_keys = any(is_foreign_key(line) for table in context.dataset.tables for line in lines_of(table))
    storage = storage_named_in(converted) if converted else None
    if has_keys and isinstance(storage, MySQLEngine) and "foreign key" in storage.unsupported_features:
        yield (
            "The replica has no foreign keys, and the binary log holds no rows that a cascade changes. "
            "ON DELETE CASCADE or ON UPDATE CASCADE on the source would make the replica differ."
        )
