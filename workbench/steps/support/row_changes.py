"""Statements that change a share of the rows of every table, as production does between two backups."""

import random

from workbench.databases.dialects.base import Dialect
from workbench.model.dataset import Dataset
from workbench.model.errors import Failure
from workbench.steps.options import MAX_UPDATES
from workbench.steps.support.statements import candidate_tables, for_rows_at, row_update

_ROWS_PER_TRANSACTION = 100


def row_changes(
    dataset: Dataset, dialect: Dialect, share: float, newest_share: float, seed: int
) -> list[str]:
    """Return updates of one row each, in random order, for this share of each table's rows.

    The rows are drawn from the last `newest_share` of the table, so some may be drawn twice. A table without
    a key, or without a plain column outside its indexes, stays as it is.
    """
    if share * dataset.rows > MAX_UPDATES * 1.001:
        raise Failure(f"At most {MAX_UPDATES:,} rows can change between two backups. Lower changed.")
    generator, statements = random.Random(seed), []
    for table in candidate_tables(dataset):
        if sql := row_update(table, dialect, is_qualified=True):
            count = int(share * table.rows + generator.random())
            fractions = (1 - newest_share * generator.random() for _ in range(count))
            statements += for_rows_at(dataset, table, sql, fractions, dialect)
    generator.shuffle(statements)
    return statements


def changeable_rows(dataset: Dataset, dialect: Dialect) -> int:
    """Return the rows of the tables that `row_changes` can change."""
    return sum(table.rows for table in dataset.tables if row_update(table, dialect))


def in_transactions(statements: list[str]) -> list[str]:
    """Join the statements into larger transactions, where the time of the commits is of no interest."""
    starts = range(0, len(statements), _ROWS_PER_TRANSACTION)
    return ["; ".join(["BEGIN", *statements[at : at + _ROWS_PER_TRANSACTION], "COMMIT"]) for at in starts]
