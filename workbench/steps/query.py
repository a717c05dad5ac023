"""The step `query`, which is a workload of the user's own SQL."""

from contextlib import suppress
from dataclasses import dataclass, replace

from workbench.databases.dialects.base import Dialect
from workbench.datasets.query_logs.summary import log_title
from workbench.model.dataset import Dataset, Table
from workbench.model.errors import BadInput
from workbench.steps.base import NotApplicable
from workbench.steps.context import TrialContext
from workbench.steps.mix.measurement import MixOperation, MixRun
from workbench.steps.mix.queries import LOG, MIX, MixQuery
from workbench.steps.options import SqlOptions, option
from workbench.steps.support.sql_text import names_in
from workbench.steps.support.statements import candidate_tables
from workbench.steps.support.template import masked, parse
from workbench.steps.workload import GroupedOptions, Operation, Workload, WorkloadOptions, WorkloadResult
from workbench.steps.workload.measurement import WorkloadRun


@dataclass(frozen=True)
class QueryOptions(GroupedOptions, SqlOptions):
    """The keys of a step with the user's own SQL."""

    mix: tuple[MixQuery, ...] | None = option(MIX)
    log: str | None = option(LOG)

    @property
    def is_mix(self) -> bool:
        return bool(self.mix or self.log)


class Query(Workload):
    """Repeats the user's SQL."""

    name = "query"
    help = "Your own SQL, sent in one round trip, or a weighted mix of such queries."
    options_type: type[WorkloadOptions] = QueryOptions
    needs_sql = True

    def check(self, dataset: Dataset, options: WorkloadOptions, dialect: Dialect) -> None:
        with suppress(NotApplicable):
            self.plan(dataset, options, dialect)

    def plan(self, dataset: Dataset, options: WorkloadOptions, dialect: Dialect) -> Operation:
        if not (isinstance(options, QueryOptions) and options.is_mix):
            return super().plan(dataset, options, dialect)
        logged = None
        if options.log:
            from workbench.steps.mix.from_log import logged_mix  # sqlglot is slow to load

            if not (logged := logged_mix(options.log, dataset, dialect.family)):
                raise NotApplicable(
                    f"The mix is derived from {log_title(options.log)} once the data is read."
                )
        if not logged:
            written = tuple(query for query in options.mix or () if query.weight)
            return self.plan_mix(written, dataset, options, dialect)
        mix = self.plan_mix(logged.queries, dataset, options, dialect)
        return replace(mix, description=logged.description, covered_share=logged.covered_share)

    def plan_mix(
        self, queries: tuple[MixQuery, ...], dataset: Dataset, options: WorkloadOptions, dialect: Dialect
    ) -> MixOperation:
        """Return the operation that runs these queries as a mix."""
        parts = []
        for query in queries:
            single = replace(QueryOptions(**vars(options)), sql=query.sql, mix=None, log=None)
            try:
                parts.append(super().plan(dataset, single, dialect))
            except BadInput as error:
                raise BadInput(f"mix: {query.name}: {error}") from None
        heaviest = max(zip(queries, parts, strict=True), key=lambda pair: pair[0].weight)[1]
        return MixOperation(
            heaviest.table,
            [query.sql for query in queries],
            [template for part in parts for template in part.templates],
            heaviest.setup,
            heaviest.session,
            is_the_users=True,
            family=dialect.family,
            queries=queries,
        )

    def run(self, context: TrialContext, options: WorkloadOptions) -> WorkloadResult:
        operation = self.plan(context.dataset, options, context.dialect)
        if isinstance(operation, MixOperation):
            return MixRun(context, options, operation).measure()
        return WorkloadRun(context, options, operation).measure()

    def statements(self, dataset: Dataset, table: Table, dialect: Dialect) -> None:
        """Derive no statements, because they are the user's."""

    def _choose(
        self, dataset: Dataset, options: WorkloadOptions, dialect: Dialect
    ) -> tuple[Table, list[str]]:
        """Return the SQL with its table: the first that it names and that has its columns, or the largest."""
        if not (sql := options.text_for("sql", dialect.family)):
            raise NotApplicable(f"It has no SQL for {dialect.title}.")

        names = names_in(masked(sql, dataset.tables), dialect.family)

        def first_mention(table: Table) -> int:
            return names.index(table.name.lower()) if table.name.lower() in names else len(names)

        tables = sorted(candidate_tables(dataset, options.table), key=first_mention)
        for table in tables:
            with suppress(BadInput):
                parse(sql, table, dataset.tables, dialect.family)
                return table, [sql]
        return tables[0], [sql]
