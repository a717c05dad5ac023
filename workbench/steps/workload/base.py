"""The base class of the workloads."""

from abc import abstractmethod

from workbench.agent.dump_import.script import ScriptError
from workbench.agent.query_checks import split_statements
from workbench.databases.dialects.base import Dialect
from workbench.databases.servers.base import CLIENT
from workbench.model.dataset import Dataset, Table
from workbench.model.errors import BadInput
from workbench.model.figure import Figure
from workbench.model.units import format_count, format_seconds
from workbench.steps.base import NotApplicable, Step
from workbench.steps.context import TrialContext
from workbench.steps.support.bind_parameters import bind_parameters
from workbench.steps.support.sql_text import is_session_setting
from workbench.steps.support.statements import candidate_tables
from workbench.steps.support.template import parse
from workbench.steps.workload.measurement import Operation, WorkloadRun
from workbench.steps.workload.options import WorkloadOptions
from workbench.steps.workload.result import DETAIL_FIGURES, SPEED_FIGURES, WorkloadResult


class Workload(Step[WorkloadOptions]):
    """A step that repeats one operation. A subclass gives the operation's `statements`."""

    options_type: type[WorkloadOptions] = WorkloadOptions
    result_type = WorkloadResult
    figures = SPEED_FIGURES
    form_keys = (
        "seconds",
        "count",
        "rate",
        "keys",
        "rows_per_transaction",
        "cold",
        "warm_seconds",
        "long_read",
    )
    is_workload = True
    needs: str
    """What a table must have, as the end of the sentence "No table has ..."."""

    @abstractmethod
    def statements(self, dataset: Dataset, table: Table, dialect: Dialect) -> list[str] | None:
        """Return the operation's statements, or None if the table is not suitable.

        Several statements form one transaction, and take a round trip each.
        """

    def run(self, context: TrialContext, options: WorkloadOptions) -> WorkloadResult:
        return WorkloadRun(context, options, self.plan(context.dataset, options, context.dialect)).measure()

    def try_sql(self, context: TrialContext, options: WorkloadOptions) -> str:
        instance, operation = context.instance, self.plan(context.dataset, options, context.dialect)
        found = instance.agent.using(limit_seconds=options.time_limit_seconds).run_once(
            login=instance.login(CLIENT, context.dialect.use(operation.table), *operation.setup),
            statements=bind_parameters(context, operation.templates, skewed=False),
        )
        effects = [f"returned {format_count(found['rows'], 'row')}"] if found["rows"] is not None else []
        if found["changed_rows"] or not effects:
            effects.append(f"changed {format_count(found['changed_rows'], 'row')}")
        return f"took {format_seconds(found['seconds'])}, and {' and '.join(effects)}."

    def starts_warm(self, options: WorkloadOptions) -> bool:
        return not options.cold

    def sections(self, name: str) -> dict[str, list[Figure]]:
        return {
            name: [figure.for_step(name) for figure in self.figures],
            f"{name}, in detail": [figure.for_step(name) for figure in DETAIL_FIGURES],
        }

    def plan(self, dataset: Dataset, options: WorkloadOptions, dialect: Dialect) -> Operation:
        table, statements = self._choose(dataset, options, dialect)
        try:
            setup = list(split_statements(options.text_for("setup", dialect.family) or "", dialect.family))
        except ScriptError as error:
            raise BadInput(f"setup: {error}") from None
        settings = [sql for sql in setup if is_session_setting(sql, dialect.family)]
        tables = [one for one in dataset.tables if one.rows]
        return Operation(
            table,
            statements,
            [parse(sql, table, tables, dialect.family) for sql in statements],
            setup,
            (dialect.use(table), *settings),
            is_the_users=bool(options.text_for("sql", dialect.family)),
            family=dialect.family,
        )

    def _choose(
        self, dataset: Dataset, options: WorkloadOptions, dialect: Dialect
    ) -> tuple[Table, list[str]]:
        own = dataset.builtin_sql(dialect.family, self.name)
        for table in candidate_tables(dataset, options.table):
            if statements := [own] if own else self.statements(dataset, table, dialect):
                return table, statements
        if options.table:
            raise NotApplicable(f"{options.table} does not have {self.needs}.")
        raise NotApplicable(f"No table has {self.needs}.")
