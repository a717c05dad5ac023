"""The step `guessed-mix`, which stands in for production's traffic where there is no log."""

from collections.abc import Iterator
from dataclasses import replace

from workbench.databases.dialects.base import Dialect
from workbench.model.dataset import Dataset, Table
from workbench.steps.base import NotApplicable
from workbench.steps.mix.queries import MixQuery, numbered, query_name
from workbench.steps.query import Query
from workbench.steps.support.statements import candidate_tables
from workbench.steps.transactions import Insert, PointSelect, RowUpdate, rows_from_key
from workbench.steps.workload import Operation, WorkloadOptions

_MOST_TABLES, _LEAST_SHARE_OF_BYTES = 8, 0.01
_LEAST_SHARE_OF_USE = 0.03
_RANGE_ROWS = 20
_WEIGHTS = {"select": 60, "range": 15, "update": 15, "insert": 10}
GUESS = (
    "The mix is a guess, because there was no query log. It reads, changes and inserts rows of the large "
    "tables by their keys, and uses each table in proportion to its rows."
)


class GuessedMix(Query):
    """A mix of three reads to one write over the large tables."""

    name = "guessed-mix"
    help = (
        "Point selects, short ranges, row updates and inserts on the large tables: a guess at your traffic."
    )
    options_type = WorkloadOptions
    needs_sql = False

    def plan(self, dataset: Dataset, options: WorkloadOptions, dialect: Dialect) -> Operation:
        keyed = [table for table in candidate_tables(dataset, options.table) if table.key]
        least_bytes = _LEAST_SHARE_OF_BYTES * sum(table.logical_bytes for table in keyed)
        if not (tables := [table for table in keyed if table.logical_bytes >= least_bytes] or keyed):
            raise NotApplicable("No table has a key.")
        least_rows = _LEAST_SHARE_OF_USE * sum(table.rows for table in tables)
        queries = [
            replace(query, weight=query.weight * max(table.rows, least_rows))
            for table in tables[:_MOST_TABLES]
            for query in _queries_of(table, dataset, dialect)
        ]
        mix = self.plan_mix(numbered(queries), dataset, options, dialect)
        return replace(mix, description=(GUESS,), is_guess=True)


def _queries_of(table: Table, dataset: Dataset, dialect: Dialect) -> Iterator[MixQuery]:
    # A built-in dataset's own statements are for its first table only.
    plain = Dataset(dataset.folder, replace(dataset.manifest, sql={}))
    statements = {
        "select": PointSelect().statements(plain, table, dialect),
        "range": [rows_from_key(table, "*", _RANGE_ROWS, dialect)],
        "update": RowUpdate().statements(plain, table, dialect),
        "insert": Insert().statements(plain, table, dialect),
    }
    short_name, full_name = dialect.identifier(table.name), dialect.name(table)
    for verb, found in statements.items():
        if found:  # all queries share one session, whose database need not be this table's
            sql = found[0] if full_name in found[0] else found[0].replace(short_name, full_name, 1)
            yield MixQuery(query_name(verb, table.name), sql, _WEIGHTS[verb])
