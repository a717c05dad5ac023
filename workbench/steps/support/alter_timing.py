"""Times the conversion of each table between the family's plain storage and a trial's own.

It works on copies of the tables' first rows, so its time does not depend on the size of the dataset.
"""

import time
from abc import ABC, abstractmethod
from dataclasses import replace

from workbench.databases.dialects.mysql_definitions import is_foreign_key, lines_of
from workbench.databases.servers.base import CLIENT
from workbench.model.dataset import Table
from workbench.model.errors import Failure, StatementRefused
from workbench.model.records import AlterTime, TableSchema
from workbench.model.units import MIB
from workbench.options.storage import STORAGES, plain_storage
from workbench.options.storage.by_table import format_of_table
from workbench.options.storage.conversion import Conversion
from workbench.options.storage.conversion.mysql import AlterTable
from workbench.options.storage.conversion.postgres import RewriteValues
from workbench.steps.context import TrialContext

_MOST_BYTES = 8 * MIB
"""How much of each table is copied, measured as text."""
_BUDGET_SECONDS, _LIMIT_SECONDS = 15, 180
"""No further table is begun after the budget, and the measuring is given up at the limit."""
_DATABASE = "workbench_alter"
_WOULD_BLOCK = (1845, 1846)  # ER_ALTER_OPERATION_NOT_SUPPORTED, without and with a reason

Times = dict[str, AlterTime]


def measure_alters(context: TrialContext, stored: dict[str, TableSchema]) -> tuple[Times, Times]:
    """Return the times into the trial's storage, and back out of it. The largest tables come first."""
    kind = {"mysql": _MySQLCopy, "postgres": _PostgresCopy}[context.instance.server.family]
    into, back = Times(), Times()
    began = time.monotonic()
    with context.instance.agent.within(_LIMIT_SECONDS, "ALTER TABLE took too long."):
        for table in sorted(context.dataset.tables, key=lambda one: -one.logical_bytes):
            title = context.dataset.title_of(table)
            copy = kind(context, table, replace(stored[title], names=(_DATABASE, table.name)))
            if time.monotonic() - began > _BUDGET_SECONDS or not (conversions := copy.conversions()):
                continue
            context.progress("Timing ALTER TABLE for the migration plan")
            try:
                measured = copy.measure(conversions)
            except Failure as failure:  # the other tables may still be measured
                context.instance.agent.check()
                context.instance.log_line(f"ALTER TABLE was not measured on {title}: {failure}")
                continue
            for times, one in zip((into, back), measured, strict=False):
                times[title] = one
    return into, back


class _Copy(ABC):
    """A copy of one table's first rows, on which the conversions are timed."""

    def __init__(self, context: TrialContext, table: Table, stored: TableSchema) -> None:
        self.context, self.instance = context, context.instance
        self.table, self.stored = table, stored
        self.name = context.dialect.identifier(*stored.names)
        self.format = format_of_table(
            context.instance.server, context.planned.variant, context.dataset.title_of(table)
        )

    @abstractmethod
    def conversions(self) -> list[Conversion]:
        """Return the way into the trial's storage and, where it differs, the way back."""

    @abstractmethod
    def create(self) -> None:
        """Create the copy, empty and in the plain storage."""

    def measure(self, conversions: list[Conversion]) -> list[AlterTime]:
        self.create()
        on_empty = [self._try_online(one) for one in conversions]
        logical_bytes = self._fill()
        times = [
            AlterTime(self._time(one, online), empty_seconds, logical_bytes, online)
            for one, (online, empty_seconds) in zip(conversions, on_empty, strict=True)
        ]
        self.instance.query(f"DROP TABLE {self.name}", CLIENT)
        return times

    def _fill(self) -> int:
        table, dialect = self.table, self.context.dialect
        row_bytes = table.logical_bytes / table.rows if table.rows else 1
        columns = ", ".join(dialect.identifier(column.name) for column in table.columns)
        self.instance.query(
            f"INSERT INTO {self.name} ({columns}) {dialect.values.removesuffix('VALUES')} "
            f"SELECT {columns} FROM {dialect.name(table)} LIMIT {max(int(_MOST_BYTES / row_bytes), 1)}",
            CLIENT,
        )
        [[rows]] = self.instance.query(f"SELECT COUNT(*) FROM {self.name}")
        return round(int(rows) * row_bytes)

    def _try_online(self, conversion: Conversion) -> tuple[bool, float]:
        if not conversion.always_blocks:
            try:
                return True, self._time(conversion, online=True)
            except StatementRefused as refusal:
                if refusal.error_number not in _WOULD_BLOCK:
                    raise
        return False, self._time(conversion, online=False)

    def _time(self, conversion: Conversion, online: bool) -> float:
        began = time.monotonic()
        for statement in conversion.statements(online):
            self.instance.query(statement, CLIENT)
        return time.monotonic() - began


class _MySQLCopy(_Copy):
    def conversions(self) -> list[Conversion]:
        innodb = STORAGES[plain_storage("mysql")]
        plain = innodb.table_format(self.instance.server, innodb.defaults)
        before = TableSchema(self.stored.names)
        into = AlterTable(plain, self.format, before, self.stored)
        return [into, AlterTable(self.format, plain, self.stored, before)] if into.is_needed else []

    def create(self) -> None:
        # Foreign keys can rule out LOCK=NONE, so the copy has them unless the plan would drop them first.
        has_foreign_keys = not any(map(is_foreign_key, self.stored.changed))
        lines = [line for line in lines_of(self.table) if has_foreign_keys or not is_foreign_key(line)]
        copy = replace(self.table, database=_DATABASE, definitions=",\n".join(lines))
        self.context.dialect.create_tables(self.instance, [copy], "ENGINE=InnoDB ROW_FORMAT=DYNAMIC")


class _PostgresCopy(_Copy):
    def conversions(self) -> list[Conversion]:
        # Any codec is reached the same way from any other. Without compression, any column may be long.
        is_off = self.format.codec == "none"
        columns = {
            name: replace(column, has_compressed_values=is_off or column.has_compressed_values)
            for name, column in self.stored.long_columns.items()
        }
        table = replace(self.stored, long_columns=columns)
        into = RewriteValues(replace(self.format, codec="another"), self.format, table, table)
        return [into] if into.always_blocks else []

    def create(self) -> None:
        self.instance.query(f"CREATE SCHEMA IF NOT EXISTS {_DATABASE} AUTHORIZATION {CLIENT}")
        self.instance.query(f"GRANT SET ON PARAMETER session_replication_role TO {CLIENT}")
        self.instance.query(
            f"CREATE TABLE {self.name} (LIKE {self.context.dialect.name(self.table)} INCLUDING INDEXES "
            "INCLUDING GENERATED)",
            CLIENT,
        )
