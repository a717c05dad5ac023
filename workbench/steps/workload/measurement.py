"""The operation that a workload repeats, and one measurement of it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from workbench.agent.load_generator.event_loop import Pace, WorkloadSpec
from workbench.agent.load_generator.statements import StatementTemplate
from workbench.agent.load_generator.stats import LoadStats
from workbench.databases.servers.base import CLIENT
from workbench.model.dataset import Table
from workbench.model.errors import Failure
from workbench.options.storage.base import PageCounts
from workbench.runtimes.base import Volume
from workbench.steps.base import NotApplicable
from workbench.steps.context import TrialContext
from workbench.steps.support.bind_parameters import bind_parameters
from workbench.steps.support.meter import ServerGauges
from workbench.steps.support.sql_text import may_write
from workbench.steps.support.template import Template
from workbench.steps.workload.options import GroupedOptions, WorkloadOptions
from workbench.steps.workload.result import Traffic, WorkloadResult
from workbench.steps.workload.slices import DEFAULT_SLICED_SECONDS, Slices

DEFAULT_SECONDS = 10
_WARMING_SEED, _SEED = 1, 2  # with one seed, warming would read the very rows that are then measured
_ANSWER_ROUNDS = 20


@dataclass(frozen=True)
class Operation:
    """The statements that a workload repeats, with their table and setup."""

    table: Table
    statements: list[str]
    templates: list[Template]
    setup: list[str]
    session: tuple[str, ...]
    is_the_users: bool
    family: str = "mysql"

    @cached_property
    def writing(self) -> list[bool]:
        """Whether each statement may write."""
        filled = (" NULL ".join(part for part in one if isinstance(part, str)) for one in self.templates)
        return [may_write(sql, self.family) for sql in filled]

    @property
    def writes(self) -> bool:
        return any(self.writing)

    @property
    def sql(self) -> str:
        """The SQL as it is shown to the user."""
        counts = {sql: self.statements.count(sql) for sql in self.statements}
        return ";\n".join(f"-- {count} times\n{sql}" if count > 1 else sql for sql, count in counts.items())


class WorkloadRun:
    """One measurement of a workload: set up, warm up or restart, measure, and check."""

    def __init__(self, context: TrialContext, options: WorkloadOptions, operation: Operation) -> None:
        self._context, self._options, self._operation = context, options, operation
        self._name = context.step_name
        self._instance, self._meter, self._storage = context.instance, context.meter, context.planned.storage
        self._grouping = grouping = options.rows_per_transaction if isinstance(options, GroupedOptions) else 1
        is_sliced = self._can_pause()
        seconds = options.seconds or (DEFAULT_SLICED_SECONDS if is_sliced else DEFAULT_SECONDS)
        self._slices = Slices(context, seconds, not self._is_passive) if is_sliced else None
        self._pace = Pace(
            connections=context.threads,
            transactions=math.ceil(options.count / grouping) if options.count else None,
            seconds=options.seconds if options.count else seconds,
            per_second=options.rate / grouping if options.rate else None,
        )
        self._running: list[int] = []
        self._histories: list[int] = []
        self._scans: int | None = None
        self._cached: PageCounts | None = None

    def measure(self) -> WorkloadResult:
        context, name, options, operation = self._context, self._name, self._options, self._operation
        if self._storage.read_only_reason and (operation.writes or operation.setup):
            raise NotApplicable(self._storage.read_only_reason)
        if options.long_read and not self._storage.has_transactions:
            raise NotApplicable(f"{self._storage.title} has no snapshots for a long read.")
        self._prepare()
        result, stats = self._meter.measure(
            WorkloadResult(name),
            options.cold,
            (self._pace["seconds"] or 0) + options.time_limit_seconds,
            self._fraction,
            self._beside,
            self._gauges,
            run_clients=self._slices.run if self._slices else None,
        )
        context.progress("Checking", 1)
        if operation.writes and not operation.is_the_users and not stats.changed_rows:
            raise Failure(f"The step {name} changed no row.")
        cached_shares = self._cached_shares()
        with context.turns.untimed():
            answer, plan = self._explain_and_checksum()
        traffic = Traffic(
            table=context.dataset.title_of(operation.table),
            connections=self._pace["connections"],
            transactions=stats.statements,
            rate=options.rate,
            running_threads=fmean(self._running) if self._running else None,
            busiest_worker_cpu_seconds=stats.busiest_cpu_seconds,
            peak_history=max(self._histories, default=None),
            long_read_scans=self._scans,
            cached_shares=cached_shares,
            plan=plan,
            slices=self._slices.count if self._slices else None,
        )
        return self._with_details(replace(result, answer=answer, traffic=traffic), stats)

    def _with_details(self, result: WorkloadResult, stats: LoadStats) -> WorkloadResult:
        """Return the result with what a subclass adds to it."""
        return result

    def _can_pause(self) -> bool:
        """Return whether the workload can run in slices. benchmarks/slices.py compares them with one stretch.

        A server must have no queue, and must not do background work for free during a pause.
        """
        options = self._options
        is_steady = not (options.cold or options.rate or options.count or options.long_read)
        return self._context.turns.size > 1 and is_steady and (self._is_passive or self._can_suspend)

    @property
    def _is_passive(self) -> bool:
        return not (self._operation.writes or self._storage.compacts_in_background)

    @property
    def _can_suspend(self) -> bool:
        """Whether this is a search, whose storage has no work of its own beneath the suspended server."""
        return bool(self._context.trial.stage and self._context.mounting.volume == Volume())

    def _prepare(self) -> None:
        """Set up, warm up or restart, and connect the clients. Return in the turn that measures."""
        context, options = self._context, self._options
        warming_limit = options.warm_seconds + options.time_limit_seconds
        with context.turns.untimed():
            self._set_up()
            if options.cold:
                context.restart_cold()
            elif self._slices and self._is_passive:
                context.progress("Warming")
                self._connect(_WARMING_SEED, self._pace)
                self._slices.warm(options.warm_seconds, warming_limit)
                self._connect(_SEED, self._pace)
                return
            elif self._warms_together:
                cores = max(int(context.instance.agent.service.machine_facts()["cores"]), 1)
                self._warm(options.warm_seconds * math.ceil(context.turns.size / cores))
                self._meter.settle(briefly=True)
                self._connect(_SEED, self._pace)
                return
        if options.warm_seconds and not options.cold:
            self._warm(options.warm_seconds)
        context.progress("Connecting")
        self._connect(_SEED, self._pace)

    @property
    def _warms_together(self) -> bool:
        """Whether the servers of the round warm up at the same time, which gives a search more rounds."""
        return bool(self._context.trial.stage and self._options.warm_seconds and not self._options.cold)

    def _warm(self, seconds: int) -> None:
        self._context.progress("Warming")
        self._connect(_WARMING_SEED, self._pace | {"seconds": seconds})
        self._meter.run(self._name, seconds + self._options.time_limit_seconds)

    def _set_up(self) -> None:
        context, operation = self._context, self._operation
        context.progress("Setting up")
        if operation.setup:
            login = self._instance.login(CLIENT, context.dialect.use(operation.table), *operation.setup)
            try:
                self._instance.agent.using(limit_seconds=self._options.time_limit_seconds).run_session(
                    login=login
                )
            except Failure as failure:
                raise Failure(f"The setup of {self._name} failed: {failure}") from failure
        context.dialect.analyse(self._instance, context.dataset)
        if (self._slices and self._is_passive) or not self._warms_together:
            self._meter.settle(briefly=True)

    def _connect(self, seed: int, pace: Pace) -> None:
        statements = self._bind(self._options.keys == "skewed")
        workload = WorkloadSpec(
            statements=statements,
            operations=self._grouping,
            writes=self._operation.writes,
            seed=seed,
            pace=pace,
        )
        self._meter.connect_workload(self._spec(workload), self._operation.session)

    def _bind(self, skewed: bool) -> list[StatementTemplate]:
        return bind_parameters(self._context, self._operation.templates, skewed)

    def _spec(self, spec: WorkloadSpec) -> WorkloadSpec:
        """Return what the load generator is told to run."""
        return spec

    def _fraction(self, stats: LoadStats) -> float:
        transactions, seconds = self._pace["transactions"], self._pace["seconds"]
        shares = (
            stats.statements / (transactions or math.inf),
            max(stats.seconds, 0) / (seconds or math.inf),
        )
        return 1 if stats.finished else min(max(shares), 0.99)

    def _gauges(self, stats: LoadStats) -> ServerGauges:
        running = None
        if math.isfinite(stats.started) and not stats.finished and not self._slices:
            running = self._instance.server.running_threads(self._instance.query)
            self._running.append(running)
        history = self._storage.history_length(self._instance) if self._operation.writes else None
        if history is not None:
            self._histories.append(history)
        return ServerGauges(running, history)

    @contextmanager
    def _beside(self) -> Iterator[None]:
        with self._long_read() if self._options.long_read else nullcontext():
            yield
        if self._operation.writes:  # purging the old row versions will change what is cached
            self._cached = self._storage.cached_pages(self._instance)

    def _cached_shares(self) -> dict[str, float] | None:
        dataset = self._context.dataset
        cached = self._cached if self._operation.writes else self._storage.cached_pages(self._instance)
        if cached is None:
            return None
        held = self._storage.table_pages(self._instance, dataset)
        return {
            dataset.title_of(table): min(cached[name] / held[name], 1)
            for table in dataset.tables
            if held[name := (table.database, table.name)] and table.rows
        }

    @contextmanager
    def _long_read(self) -> Iterator[None]:
        instance, dialect, table = self._instance, self._context.dialect, self._operation.table
        connection = instance.agent.service.begin_long_read(
            login=instance.login(CLIENT, dialect.begin_snapshot_sql),
            scan=f"SELECT {dialect.checksum(table.columns)} FROM {dialect.name(table)}",
            who=dialect.connection_id_sql,
        )
        yield
        state = instance.agent.service.long_read_state()
        if state["error"]:
            raise Failure(f"The long read beside {self._name} failed: {state['error']}")
        instance.query(dialect.kill_connection_sql.format(int(connection)))
        self._scans = state["scans"]

    def _explain_and_checksum(self) -> tuple[str | None, str]:
        """Return a digest of the operation's answer, if it only reads, and its query plan."""
        operation, options = self._operation, self._options
        statements = self._bind(skewed=False)
        # Alternatives of one query must run equally often, and a slow query is given a small count.
        rounds = (
            min(options.count or _ANSWER_ROUNDS, _ANSWER_ROUNDS)
            if any(one["draws"] for one in statements)
            else 1
        )
        found = self._instance.agent.using(limit_seconds=options.time_limit_seconds).explain_and_checksum(
            login=self._instance.login(CLIENT, *operation.session),
            statements=statements,
            rounds=rounds if options.compare_answers and not operation.writes else 0,
        )
        plans = dict(zip(operation.statements, found["plans"], strict=True))
        shown = (
            f"-- {sql.splitlines()[0]}\n{plan}" if len(plans) > 1 else plan
            for sql, plan in plans.items()
            if plan
        )
        return found["answer"], "\n".join(shown)
