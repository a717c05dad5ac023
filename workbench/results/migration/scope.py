"""The scope of a migration: what differs, which tables are worth converting, and how long each takes."""

from collections.abc import Mapping
from functools import cached_property
from statistics import median

from workbench.experiment.axes import STORAGE_AXES
from workbench.model.records import AlterTime
from workbench.options.storage.conversion.mysql import AlterTable
from workbench.results.figures import default_priority
from workbench.results.formatting import round_to_two_digits
from workbench.results.migration import data_directory, dump_and_restore
from workbench.results.migration.deployment import Deployment
from workbench.results.migration.plan import TableChange, sql_script
from workbench.results.migration.tables import (
    conversions_between,
    is_online,
    recompressing_steps,
    statements_of,
)
from workbench.results.projection.estimates import Projection
from workbench.steps.load import SIZE, SIZE_IN_USE


class MigrationScope:
    """What must change between the baseline (`source`) and the winner (`target`), table by table."""

    def __init__(self, source: Deployment, target: Deployment, projection: Projection) -> None:
        self.source, self.target, self.projection = source, target, projection
        self.run = projection.comparison.run
        self.chosen_conditions = [
            axis for axis in projection.comparison.choices.chosen_conditions if source.differs(target, axis)
        ]
        """The conditions that count as choices in this run, and in which the two deployments differ."""
        self.changes_server = source.differs(target, "server", "image")
        self.fixed_setting = dump_and_restore.differing_fixed_setting(source, target)
        self.needs_restore = self.changes_server or bool(self.fixed_setting)
        differs = source.differs(target, "storage", *STORAGE_AXES) or source.own_tables != target.own_tables
        changes_storage = differs and not self.needs_restore
        self.conversions = conversions_between(source, target) if changes_storage else {}
        self.lacks_tables = changes_storage and not any(self.conversions)
        self.before, self.after = self._table_bytes(source), self._table_bytes(target)
        self.savings = {
            title: size - self.after[title] for title, size in self.before.items() if title in self.after
        }

    @cached_property
    def is_projected(self) -> bool:
        """Whether the sizes and times are estimates for production, rather than measurements."""
        return self.projection.scaled(SIZE, self.target.result) is not None

    @cached_property
    def candidates(self) -> list[str]:
        """The tables whose format differs between the deployments, with the largest saving first."""
        repacks = self.source.format.is_packed != self.target.format.is_packed
        titles = [title for title, conversion in self.conversions.items() if conversion.is_needed or repacks]
        return sorted(titles, key=lambda title: -self.savings.get(title, 0))

    @cached_property
    def is_for_size(self) -> bool:
        """Whether the migration's only purpose is to make the tables smaller.

        If it has another purpose, every table is converted, because that is how the winner was measured.
        """
        source, target = self.source, self.target
        priority = self.run.goal.priority or default_priority(self.run).key
        has_other_purpose = bool(source.axes.get("encrypted")) != bool(target.axes.get("encrypted"))
        saves_per_table = not has_other_purpose and not data_directory.changes_filesystem(source, target)
        return (
            priority.strip().lower() in (SIZE.key, SIZE_IN_USE.key, "cost")
            and saves_per_table
            and sum(self.savings.values()) > 0
        )

    @cached_property
    def converted(self) -> list[str]:
        """The tables that the plan converts, with the largest saving first."""
        return [
            title
            for title in self.candidates
            if title not in self._not_worth_converting or title in self.converted_to_match
        ]

    @cached_property
    def converted_to_match(self) -> list[str]:
        """The tables that gain nothing, but are converted so that their keys still match the others."""
        return [
            title
            for title in self.candidates
            if title in self._not_worth_converting and self._must_match_others(title)
        ]

    @cached_property
    def _not_worth_converting(self) -> set[str]:
        """The tables to leave out. There are none if the winner was measured with a storage for each."""
        is_open = self.is_for_size and not self.target.own_tables
        return not_worth_converting(self.before, self.savings) if is_open else set()

    @cached_property
    def left_out(self) -> list[str]:
        """The tables that stay as they are."""
        if recompressing_steps(self.source, self.target):
            return []
        return [title for title in self.conversions if title not in self.converted]

    @cached_property
    def tables(self) -> tuple[TableChange, ...]:
        source, target = self.source, self.target
        changes = []
        reverse_conversions = conversions_between(target, source) if self.converted else {}
        for title in self.converted:
            conversion, size = self.conversions[title], self.after.get(title)
            online = is_online(source, target, title, conversion)
            changes.append(
                TableChange(
                    table=title,
                    baseline_bytes=self.before.get(title),
                    winner_bytes=size,
                    saved_bytes=self.savings.get(title),
                    statement=sql_script(statements_of(source, target, title, conversion)),
                    blocks_writes=None if online is None else not online,
                    spare_bytes=None
                    if size is None
                    else conversion.required_free_bytes(self.before.get(title, size), size),
                    seconds=self._conversion_seconds(title),
                    way_back=sql_script(statements_of(target, source, title, reverse_conversions[title])),
                    online_command=None if online else conversion.online_command(),
                )
            )
        return tuple(changes)

    @cached_property
    def saved_bytes_of_all_tables(self) -> float | None:
        """The saving if every table were converted."""
        results = self.source.result, self.target.result
        if self.is_projected:
            before, after = (self.projection.scaled(SIZE, variant) for variant in results)
        elif self.savings:
            return sum(self.savings.values())
        else:
            before, after = (variant.median(self.projection.deciding_figure(SIZE)) for variant in results)
        return None if before is None or after is None else before - after

    @cached_property
    def saved_bytes(self) -> float | None:
        """The saving from the tables that the plan converts."""
        total = self.saved_bytes_of_all_tables
        return None if total is None else total - sum(self.savings.get(title, 0) for title in self.left_out)

    def _table_bytes(self, deployment: Deployment) -> dict[str, float]:
        """Return each table's size. An older run has no sizes by table, unless it has only one table."""
        sizes, titles = self.projection.table_bytes(deployment.result), deployment.trial.tables
        total = deployment.result.median(self.projection.deciding_figure(SIZE))
        return dict.fromkeys(titles, total) if not sizes and len(titles) == 1 and total else sizes

    def _must_match_others(self, title: str) -> bool:
        """Return whether a table must be converted because other tables are.

        A join on text keys fails if its tables have different collations, and a foreign key can be added only
        between two tables of the same engine.
        """
        conversion = self.conversions[title]
        if not isinstance(conversion, AlterTable):
            return False
        becomes_parent = conversion.after.is_referenced and not conversion.before.is_referenced
        return conversion.changes_collation_of_key or bool(conversion.added_foreign_keys) or becomes_parent

    def _conversion_seconds(self, title: str) -> float | None:
        """Return the estimated duration of a table's conversion.

        Writing the new table takes most of the time, so the duration depends only on the target's format.
        """
        source, target, dataset = self.source, self.target, self.run.origin_of(self.target.trial).dataset
        if not dataset or title not in dataset.by_table or not self.conversions[title].is_needed:
            return None
        logical_bytes = dataset.by_table[title].logical_bytes * self.projection.table_factors.get(title, 1)
        seconds = alter_seconds(
            source.alter_back if target.is_plain(title) else target.alter_into, title, logical_bytes
        )
        return None if seconds is None else round_to_two_digits(seconds)


_LEAST_TIME_RATIO = 2
"""How many times longer than on an empty table an ALTER must take for its time per row to be reliable."""


def alter_seconds(times: Mapping[str, AlterTime], title: str, logical_bytes: float) -> float | None:
    """Estimate how long a table's ALTER takes, by scaling the part of the measured time that grows with rows.

    A table that was not measured, or whose rows took too little time, gets the rate of the other tables.
    """
    measured = times.get(title)
    if measured and logical_bytes <= measured.logical_bytes:
        return measured.seconds
    reliable = [
        timing for timing in times.values() if timing.seconds >= _LEAST_TIME_RATIO * timing.empty_seconds
    ]
    samples = [measured] if measured and measured in reliable else reliable or list(times.values())
    if not (measured_bytes := sum(timing.logical_bytes for timing in samples)):
        return None
    # If no measurement is reliable, this is an upper bound on the time that the rows took.
    growing_seconds = sum(
        max(timing.seconds - timing.empty_seconds, timing.seconds / _LEAST_TIME_RATIO) for timing in samples
    )
    fixed_seconds = measured.empty_seconds if measured else median(timing.empty_seconds for timing in samples)
    return fixed_seconds + growing_seconds * logical_bytes / measured_bytes


_LEAST_SHARE_OF_TABLE = 0.02
"""A table must shrink by more than this share, because sizes are not known more precisely."""
_NEGLIGIBLE_SHARE_OF_SAVINGS = 0.001


def not_worth_converting(sizes: Mapping[str, float], savings: Mapping[str, float]) -> set[str]:
    """Return the tables that do not shrink, and the smallest tables, whose combined saving is negligible."""
    negligible = {title for title, saved in savings.items() if saved <= _LEAST_SHARE_OF_TABLE * sizes[title]}
    shrinking = sorted(savings.keys() - negligible, key=lambda title: (savings[title], title))
    allowance = _NEGLIGIBLE_SHARE_OF_SAVINGS * sum(savings[title] for title in shrinking)
    for title in shrinking:
        if (allowance := allowance - savings[title]) >= 0:
            negligible.add(title)
    return negligible if shrinking else set()
