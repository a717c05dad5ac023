"""The step `range`."""

from pathlib import PurePosixPath

from workbench.agent.sql import identifier
from workbench.agent.tally import Tally
from workbench.datasets.prepared import Dataset, Table
from workbench.servers.instance import Instance
from workbench.workloads.base import Step, StepOptions, Task, Work, candidates, checksum, use


class Range(Step):
    name = "range"
    help = "On a cold server, one aggregate that reads whole rows from about a tenth of the largest table."
    cold = True
    options = ("sql", "table", "time_limit_seconds")

    def plan(self, dataset: Dataset, options: StepOptions) -> Work:
        table = candidates(dataset, options)[0]
        return _Query(table, options.sql or dataset.manifest.sql.get(self.name) or _derive(dataset, table))


class _Query(Work):
    operations = 1

    def __init__(self, table: Table, sql: str) -> None:
        self.sql, self.session = sql, (use(table),)

    def clients(self, threads: int, dataset_folder: PurePosixPath) -> list[list[Task]]:
        return [[{"statements": [self.sql]}]]  # only the first of several would find the server cold

    def check(self, instance: Instance, tally: Tally) -> str | None:
        return tally.answer


def _derive(dataset: Dataset, table: Table) -> str:
    sql = f"SELECT COUNT(*), {checksum(table.columns)}\nFROM {identifier(table.name)}"
    if not table.key or table.rows < 100:
        return sql
    low, high = dataset.rows_at(table, (0.45, 0.55))
    return f"{sql}\nWHERE {_beyond(table.key, low, '>')} AND {_beyond(table.key, high, '<')}"


def _beyond(key: tuple[str, ...], row: dict[str, str], side: str) -> str:
    """Spelled out column by column, because the servers use no index for (a, b) >= (1, 2)."""
    name, value = identifier(key[0]), row[key[0]]
    if len(key) == 1:
        return f"{name} {side}= {value}"
    return f"({name} {side} {value} OR {name} = {value} AND {_beyond(key[1:], row, side)})"
