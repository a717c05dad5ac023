"""The step `update`."""

import hashlib
import random
import re
from pathlib import PurePosixPath

from workbench.agent.tally import Tally
from workbench.datasets.prepared import Column, Dataset, Table
from workbench.dialects.base import Dialect
from workbench.errors import BadInput, Failure, suggest
from workbench.servers.instance import Instance
from workbench.workloads.base import NotApplicable, Step, StepOptions, Task, Work, candidates

# By type, the best first. Each changes any value, NULL too, never overflows and keeps the row's length.
_CHANGES = {
    r"(tiny|small|medium|big)?int": "IF({c} > 0, {c} - 1, COALESCE({c}, 0) + 1)",
    r"decimal": "IF({c} > 0, {c} - {unit}, COALESCE({c}, 0) + {unit})",
    r"date|datetime|timestamp": "IF({c} > '2000-01-01', {c} - INTERVAL 1 DAY, '2020-01-01')",
    r"float|double": "IF({c} = 0.5, 0, 0.5)",
    r"(var)?(char|binary)|\w*text|\w*blob": (
        "CONCAT(IF(ASCII({c}) = 97, 'b', 'a'), COALESCE(SUBSTRING({c}, 2), ''))"
    ),
}


class Update(Step):
    name = "update"
    help = "On a cold server, updates of random rows: a transaction for each, or one scattered statement."
    cold = True
    changes_rows = True
    options = ("sql", "table", "count", "time_limit_seconds")

    def check(self, table: Table, options: StepOptions) -> None:
        super().check(table, options)
        names = [column.name for column in table.columns]
        for word in re.findall(r"\{(\w+)\}", re.sub(r"'[^']*'", "", options.sql or "")):
            if word not in (*names, "every"):
                raise BadInput(f'sql: {table.name} has no column "{word}". {suggest(word, names)}')

    def plan(self, dataset: Dataset, options: StepOptions, dialect: Dialect) -> Work:
        for rank, table in enumerate(candidates(dataset, options)):
            if sql := options.sql or dataset.own_sql(dialect.family, self.name) or _derive(table, dialect):
                self.check(table, options)
                remark = (
                    "\n-- No larger table has both a key and a column outside its indexes." if rank else ""
                )
                return _Updates(dataset, table, sql + remark, options, dialect)
        raise NotApplicable("No table has both a key and a plain column outside its indexes.")


class _Updates(Work):
    def __init__(
        self, dataset: Dataset, table: Table, sql: str, options: StepOptions, dialect: Dialect
    ) -> None:
        self._is_bulk = "{every}" in sql and all(column.name != "every" for column in table.columns)
        self.sql = sql.replace("{every}", str(max(table.rows // options.count, 1))) if self._is_bulk else sql
        self.session, self.operations = (dialect.use(table),), 1 if self._is_bulk else options.count
        self._dataset, self._table, self._dialect, self._is_ours = (
            dataset,
            table,
            dialect,
            options.sql is None,
        )

    def clients(self, threads: int, dataset_folder: PurePosixPath) -> list[list[Task]]:
        positions = random.Random(1)
        fractions = (positions.random() for _ in range(self.operations))
        names = "|".join(re.escape(column.name) for column in self._table.columns)
        # Split, not replaced, so that a value that looks like a placeholder stays a value.
        parts = re.split(rf"\{{({names})\}}", self.sql)
        rows = self._dataset.rows_at(self._table, fractions, parts[1::2], self._dialect.family)
        statements = [
            "".join(row[part] if odd % 2 else part for odd, part in enumerate(parts)) for row in rows
        ]
        return [[{"statements": statements[first::threads]}] for first in range(threads)]

    def check(self, instance: Instance, tally: Tally) -> str | None:
        if not tally.changed_rows:
            raise Failure("The updates changed no row.")
        if not self._is_ours:  # the user's statement may depend on the order in which threads reach a row
            return None
        if not self._is_bulk and tally.changed_rows != self.operations:
            raise Failure(f"{self.operations:,} updates changed {tally.changed_rows:,} rows.")
        dialect, table = self._dialect, self._table
        content = instance.query(f"SELECT {dialect.checksum(table.columns)} FROM {dialect.name(table)}")
        return hashlib.sha256(repr(content).encode()).hexdigest()[:16]


def _derive(table: Table, dialect: Dialect) -> str | None:
    identifier = dialect.identifier
    for kinds, change in _CHANGES.items():
        for column in table.columns if table.key else ():
            if column.free and not column.automatic and re.fullmatch(kinds, column.kind):
                name = identifier(column.name)
                where = " AND ".join(f"{identifier(part)} = {{{part}}}" for part in table.key)
                value = change.format(c=name, unit=_smallest_step(column))
                return f"UPDATE {identifier(table.name)} SET {name} = {value}\nWHERE {where}"
    return None


def _smallest_step(column: Column) -> str:
    scale = re.search(r",(\d+)\)", column.type)
    return f"0.{'1':0>{scale[1]}}" if scale and int(scale[1]) else "1"
