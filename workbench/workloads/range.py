"""The step `range`."""

from pathlib import PurePosixPath

from workbench.agent.tally import Tally
from workbench.datasets.prepared import Dataset, Table
from workbench.dialects.base import Dialect
from workbench.servers.instance import Instance
from workbench.workloads.base import QueryStep, StepOptions, Task, Work, candidates


class Range(QueryStep):
    name = "range"
    help = "On a cold server, one aggregate that reads whole rows from a range of the largest table."
    cold = True
    options = ("sql", "table", "time_limit_seconds")

    def plan(self, dataset: Dataset, options: StepOptions, dialect: Dialect) -> Work:
        table = candidates(dataset, options)[0]
        sql = options.sql or dataset.own_sql(dialect.family, self.name) or _derive(dataset, table, dialect)
        return _Query(sql, dialect.use(table))


class _Query(Work):
    operations = 1

    def __init__(self, sql: str, use: str) -> None:
        self.sql, self.session = sql, (use,)

    def clients(self, threads: int, dataset_folder: PurePosixPath) -> list[list[Task]]:
        return [[{"statements": [self.sql]}]]  # only the first of several would find the server cold

    def check(self, instance: Instance, tally: Tally) -> str | None:
        return tally.answer


def _derive(dataset: Dataset, table: Table, dialect: Dialect) -> str:
    sql = f"SELECT COUNT(*), {dialect.checksum(table.columns)}\nFROM {dialect.identifier(table.name)}"
    if not table.key or table.rows < 100:
        return sql
    low, high = dataset.rows_at(table, (0.45, 0.55), table.key, dialect.family)
    key = [(dialect.identifier(name), name) for name in table.key]
    return f"{sql}\nWHERE {_beyond(key, low, '>')} AND {_beyond(key, high, '<')}"


def _beyond(key: list[tuple[str, str]], row: dict[str, str], side: str) -> str:
    """Spelled out column by column, because the servers use no index for (a, b) >= (1, 2)."""
    name, value = key[0][0], row[key[0][1]]
    if len(key) == 1:
        return f"{name} {side}= {value}"
    return f"({name} {side} {value} OR {name} = {value} AND {_beyond(key[1:], row, side)})"
