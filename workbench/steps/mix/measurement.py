"""The operation of a workload that is a mix, and its measurement."""

from dataclasses import dataclass, replace

from workbench.agent.load_generator.event_loop import WorkloadSpec
from workbench.agent.load_generator.statements import StatementTemplate
from workbench.agent.load_generator.stats import BUCKET_RATIO, LoadStats, QueryStats
from workbench.databases.servers.base import CLIENT
from workbench.model.dataset import Dataset
from workbench.model.errors import Failure
from workbench.steps.context import TrialContext
from workbench.steps.mix.queries import MixQuery
from workbench.steps.support.bind_parameters import bind_parameters
from workbench.steps.support.meter import EveryStatementFailed
from workbench.steps.support.sql_text import names_in
from workbench.steps.support.template import masked
from workbench.steps.workload import Operation, WorkloadOptions
from workbench.steps.workload.measurement import WorkloadRun
from workbench.steps.workload.result import QueryResult, WorkloadResult

_CHECKING_ROUNDS = 5
_LEAST_KEYS = 50_000
"""A mix has many files of parameters, so each is smaller than that of a single statement."""
_RANKS = (50, 95, 99)


@dataclass(frozen=True)
class MixOperation(Operation):
    """A mix. Its `statements` are alternatives, one for each query, and do not form a transaction."""

    queries: tuple[MixQuery, ...] = ()
    description: tuple[str, ...] = ()
    """For a mix that the user did not write, where it comes from and what was left out."""
    covered_share: float | None = None
    is_guess: bool = False

    def tables_of(self, query: MixQuery, dataset: Dataset) -> tuple[str, ...]:
        """Return the titles of the tables that a query names."""
        names = set(names_in(masked(query.sql, dataset.tables), self.family))
        return tuple(dataset.title_of(table) for table in dataset.tables if table.name.lower() in names)

    @property
    def sql(self) -> str:
        total = sum(query.weight for query in self.queries)
        queries = (
            f"-- {query.name}: {query.weight / total:.1%} of the queries\n"
            f"{query.shown_sql or query.sql.rstrip(';')};"
            for query in self.queries
        )
        return "\n".join([*(f"-- {sentence}" for sentence in self.description), *queries])


class MixRun(WorkloadRun):
    """One measurement of a mix. An error of the server counts for its query, and the mix goes on."""

    def __init__(self, context: TrialContext, options: WorkloadOptions, operation: MixOperation) -> None:
        super().__init__(context, options, operation)
        self._mix = operation
        self._found_shares: list[float | None] = []

    def measure(self) -> WorkloadResult:
        try:
            return super().measure()
        except EveryStatementFailed as failure:
            self._refuse_failing_query(failure.stats)
            raise

    def _refuse_failing_query(self, stats: LoadStats) -> None:
        """Raise Failure if a query that the user wrote never succeeded."""
        for query, counted in zip(self._mix.queries, stats.queries, strict=True):
            if counted["errors"] and not counted["buckets"] and not self._mix.description:
                raise Failure(f"The query {query.name} of the step {self._name} failed: {counted['error']}")

    def _bind(self, skewed: bool) -> list[StatementTemplate]:
        return bind_parameters(self._context, self._operation.templates, skewed, _LEAST_KEYS)

    def _spec(self, spec: WorkloadSpec) -> WorkloadSpec:
        return spec | {"weights": [query.weight for query in self._mix.queries]}

    def _explain_and_checksum(self) -> tuple[str | None, str]:
        mix, options = self._mix, self._options
        found = self._instance.agent.using(limit_seconds=options.time_limit_seconds).check_queries(
            self._instance.login(CLIENT, *mix.session),
            self._bind(skewed=False),
            [0 if writes else _CHECKING_ROUNDS for writes in mix.writing],
        )
        self._found_shares = found["found_shares"]
        plans = (
            f"-- {query.name}\n{plan}"
            for query, plan in zip(mix.queries, found["plans"], strict=True)
            if plan
        )
        # Nobody has promised that a logged query has only one right answer.
        is_compared = options.compare_answers and not mix.writes and not mix.description
        return found["answer"] if is_compared else None, "\n".join(plans)

    def _with_details(self, result: WorkloadResult, stats: LoadStats) -> WorkloadResult:
        mix, total = self._mix, sum(query.weight for query in self._mix.queries)
        self._refuse_failing_query(stats)
        results = []
        for query, counted, found_share in zip(mix.queries, stats.queries, self._found_shares, strict=True):
            operations = sum(count for _, count in counted["buckets"])
            results.append(
                QueryResult(
                    query.name,
                    query.shown_sql or query.sql,
                    query.weight / total,
                    operations,
                    _latencies(counted) if operations else None,
                    counted["errors"],
                    counted["error_code"],
                    counted["changed_rows"],
                    found_share,
                    _total_seconds(counted) / operations if operations else None,
                )
            )
        return replace(result, queries=tuple(results))


def _total_seconds(counted: QueryStats) -> float:
    return sum(count * BUCKET_RATIO ** (bucket - 0.5) for bucket, count in counted["buckets"])


def _latencies(counted: QueryStats) -> dict[str, float]:
    buckets = [(bucket, count) for bucket, count in counted["buckets"]]
    stats = LoadStats(buckets=buckets, slowest_seconds=counted["slowest_seconds"])
    return {f"p{rank}": stats.percentile_seconds(rank) for rank in _RANKS} | {"max": stats.slowest_seconds}
