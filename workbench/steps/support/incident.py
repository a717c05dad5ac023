"""The writes and the mistake from which a point-in-time recovery starts, and the proof of where it ended."""

import itertools

from workbench.agent.load_generator.stats import LoadStats
from workbench.databases.dialects.contents import Contents
from workbench.databases.servers.base import CLIENT
from workbench.model.step_result import StepResult
from workbench.model.units import format_count
from workbench.steps.backup import TakenBackup
from workbench.steps.context import TrialContext
from workbench.steps.support.row_changes import changeable_rows, row_changes
from workbench.steps.support.statements import candidate_tables, round_robin

_FIRST_SEED = 10_000  # beyond those of the changes between a chain's backups
_FIRST, _LAST, _AFTER = "1", "2", "3"
"""The rows that the first transaction after the backup, the last before the mistake, and the next one add."""


class Incident:
    """Transactions on all tables, a DROP TABLE of the largest, and one more transaction."""

    def __init__(self, context: TrialContext, backup: TakenBackup, limit_seconds: float) -> None:
        self._context, self._instance, self._backup = context, context.instance, backup
        self._limit_seconds = limit_seconds
        self._dropped = candidate_tables(context.dataset)[0]
        self._markers = context.dialect.identifier(self._dropped.database, "workbench_markers")
        self._expected = Contents()
        self.target = ""
        """The mistake's position in the binary log, or its transaction's id."""
        self.transactions = self.log_bytes = self.archived_bytes = 0
        self.sampled: tuple[LoadStats, int] | None = None
        """The statistics and the written bytes with which the writes' samples ended."""

    def happen(self, count: int) -> None:
        """Run about this many transactions, make the mistake, and archive the log."""
        context, instance, dialect, files = (
            self._context,
            self._instance,
            self._context.dialect,
            self._backup.target,
        )
        instance.query(f"CREATE TABLE {self._markers} (id int PRIMARY KEY)", CLIENT)
        self._add_marker(_FIRST)
        archived_before = files.archive_log(self._limit_seconds)
        log_before = dialect.log_bytes(instance)
        self._write(count)
        self._add_marker(_LAST)
        self.log_bytes = dialect.log_bytes(instance) - log_before
        # The log is archived before the tables are read, because reading makes PostgreSQL write more of it.
        self.archived_bytes = files.archive_log(self._limit_seconds) - archived_before
        context.progress("Reading the source")
        self._expected = dialect.contents(instance, context.dataset)
        self.target = dialect.drop_and_locate(instance, self._dropped)
        context.meter.mark("table dropped by mistake")
        self._add_marker(_AFTER)
        files.archive_log(self._limit_seconds)

    def problems(self) -> list[str]:
        """Return how the recovered server differs from the source just before the mistake."""
        context, instance = self._context, self._instance
        found = {marker for [marker] in instance.query(f"SELECT id FROM {self._markers}")}
        problems = [
            sentence
            for is_wrong, sentence in (
                (_FIRST not in found, "The first transaction after the backup is missing."),
                (_LAST not in found, "The last transaction before the mistake is missing."),
                (_AFTER in found, "A transaction from after the mistake was replayed."),
            )
            if is_wrong
        ]
        problems += self._expected.differences(context.dialect.contents(instance, context.dataset))
        if not problems:
            context.planned.storage.prove_tables(instance, context.planned.variant, context.dataset)
        return problems

    @property
    def proof(self) -> str:
        return (
            f"After {format_count(self.transactions, 'transaction')}, the table {self._dropped.name} was "
            "dropped. The recovered server holds the last transaction before that and not the next one. "
            "Every table equals the source at that moment, by count and checksum."
        )

    def clean_up(self) -> None:
        self._instance.query(f"DROP TABLE {self._markers}")
        if self._backup.ledger:
            self._backup.ledger.drop()

    def _write(self, count: int) -> None:
        context = self._context
        rows = changeable_rows(context.dataset, context.dialect)
        if not (count and rows):
            return
        statements: list[str] = []
        seeds = itertools.count(_FIRST_SEED)
        while len(statements) < count:  # a dataset may have fewer rows than there are to be transactions
            share = min((count - len(statements)) / rows, 1)
            statements += row_changes(
                context.dataset, context.dialect, share, self._backup.newest_share, next(seeds)
            )
        context.meter.connect(round_robin(statements[:count], context.threads), ())
        written, stats = context.meter.measure(
            StepResult(context.step_name),
            False,
            self._limit_seconds,
            lambda stats: stats.operations / count / 2,
        )
        self.transactions, self.sampled = stats.operations, (stats, written.written_bytes or 0)

    def _add_marker(self, marker: str) -> None:
        self._instance.query(f"INSERT INTO {self._markers} VALUES ({marker})", CLIENT)
