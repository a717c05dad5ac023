"""The sentences at the top of a migration plan, and the notes at its end."""

from collections.abc import Iterator

from workbench.model.units import format_count
from workbench.options.storage.by_table import storage_title
from workbench.results.formatting import join_with_and, rough_bytes, rough_seconds, truncate_list
from workbench.results.migration import data_directory, operations
from workbench.results.migration.plan import MigrationStep
from workbench.results.migration.scope import MigrationScope
from workbench.results.migration.tables import recompressing_steps
from workbench.steps.load import LOAD_TIME


def describe_changes(migration: MigrationScope) -> Iterator[str]:
    """Yield the sentences that say what the migration changes, with the largest change first."""
    source, target = migration.source, migration.target
    if migration.changes_server:
        yield (
            f"This changes the server from {source.server_title} to {target.server_title}, which takes a "
            "dump and a restore."
        )
    elif migration.fixed_setting:
        yield (
            f"This changes {migration.fixed_setting}, which takes a new data directory, a dump and a restore."
        )
    if source.engines != target.engines and source.server.family == target.server.family:
        yield f"This changes the storage engine from {source.engine_title} to {target.engine_title}."
    if migration.lacks_tables and target.server.family == "postgres":
        yield (
            "The new codec applies only to new values. This run did not record the columns, so changing "
            "the existing values takes a dump and a restore."
        )
    elif migration.lacks_tables:
        yield (
            f"Each table needs {target.storage.table_options(target.server, target.axes)}, but this run did "
            "not record the tables."
        )
    elif migration.converted:
        count = f"{len(migration.converted):,} of {format_count(len(migration.conversions), 'table')}"
        where = f": {_describe_targets(migration)}" if target.own_tables else f" to {target.storage.title}"
        yield f"The plan converts {count}{where}."
    elif not migration.needs_restore and not recompressing_steps(source, target):
        yield "No table is altered."
    if data_directory.changes_filesystem(source, target):
        yield f"The filesystem changes to {target.filesystem.title}."
    if operations.changes_backup(source, target):
        old, new = map(operations.strategy_title, (source, target))
        yield f"The options of {new} change." if old == new else f"The backups change from {old} to {new}."


def _describe_targets(migration: MigrationScope) -> str:
    """Return a phrase such as "events and logs to Barracuda 8k; users to MyRocks lz4"."""
    groups: dict[str, list[str]] = {}
    for title in migration.converted:
        groups.setdefault(storage_title(migration.target.axes_of(title)), []).append(title)
    return "; ".join(f"{join_with_and(truncate_list(titles))} to {name}" for name, titles in groups.items())


def describe_totals(migration: MigrationScope, steps: list[MigrationStep]) -> Iterator[str]:
    """Yield the sentences on the space saved, the time needed, and the steps that can lose data."""
    scale = "at production's size" if migration.is_projected else "on the measured data"
    saved, saved_if_all = migration.saved_bytes, migration.saved_bytes_of_all_tables
    changes_size = (
        migration.converted
        or migration.needs_restore
        or data_directory.changes_filesystem(migration.source, migration.target)
        or recompressing_steps(migration.source, migration.target)
    )
    if changes_size and saved is not None and saved_if_all is not None:
        yield f"The migration {_describe_saving(saved)} {scale}."
        if _describe_saving(saved_if_all) != _describe_saving(saved):
            yield f"Converting every table, as the estimates assume, {_describe_saving(saved_if_all)}."
    if migration.needs_restore and (
        seconds := migration.projection.scaled(LOAD_TIME, migration.target.result)
    ):
        yield f"At the rate measured in the load step, copying the rows takes about {rough_seconds(seconds)}."
    if migration.tables:
        yield from _describe_effort(migration)
    if risky := [f'"{step.title}"' for step in steps if step.data_loss]:
        yield f"The {'steps' if len(risky) > 1 else 'step'} {join_with_and(risky)} can lose data."


def _describe_effort(migration: MigrationScope) -> Iterator[str]:
    """Yield the sentences on how long the conversion takes, the free space it needs, and what it blocks."""
    durations = [change.seconds for change in migration.tables]
    spare_sizes = [change.spare_bytes for change in migration.tables]
    if None in durations:
        yield "How long the conversion takes was not measured."
    else:
        yield f"The conversion takes about {rough_seconds(sum(filter(None, durations)))} on each server."
    if None not in spare_sizes:
        yield f"It needs up to {rough_bytes(max(value or 0 for value in spare_sizes))} of free space."
    blocking = [change.blocks_writes for change in migration.tables]
    if True in blocking:
        yield f"It blocks writes to {format_count(blocking.count(True), 'table')}, one at a time."
        if longest := max(change.seconds or 0 for change in migration.tables if change.blocks_writes):
            yield (
                f"Writes to a table are blocked for up to about {rough_seconds(longest)}, unless an online "
                "tool is used."
            )
    if None in blocking:
        yield f"Whether it blocks writes was not measured for {format_count(blocking.count(None), 'table')}."
    if all(blocks_writes is False for blocks_writes in blocking):
        yield "It blocks no writes, apart from a brief lock at the start and the end of each statement."


def plan_notes(migration: MigrationScope) -> Iterator[str]:
    """Yield the notes at the end of the plan."""
    source, target = migration.source, migration.target
    if migration.left_out and migration.converted and not target.own_tables:
        yield "The other figures were measured with every table converted."
    elif (
        migration.converted
        and not migration.is_for_size
        and any(value <= 0 for value in migration.savings.values())
    ):
        yield (
            "Tables that save no space are converted too, because the winner was not chosen for its table "
            "sizes alone."
        )
    if any(change.seconds for change in migration.tables):
        yield (
            "Durations are scaled from a measured conversion of each table's first rows on an idle server. "
            "Expect them to be longer once the indexes outgrow the memory. A table with too few rows to "
            "time gets the rate of the others, which can be far off."
        )
    if matching := migration.converted_to_match:
        yield (
            "These tables save next to nothing or grow, but are converted so that text keys and foreign "
            f"keys still match across the tables: {', '.join(matching)}."
        )
    without_primary_key = [
        change.table
        for change in migration.tables
        if change.blocks_writes and not migration.conversions[change.table].after.has_key
    ]
    if without_primary_key:
        yield f"No online tool can convert a table without a primary key: {', '.join(without_primary_key)}."
    if any(target.format_of(title).engine == "InnoDB" for title in migration.converted):
        yield (
            "InnoDB also sorts each index in the temporary folder, which can take the table's uncompressed "
            "size."
        )
    if any(
        "key_block_size" in source.axes_of(title) | target.axes_of(title) for title in migration.converted
    ):
        yield (
            "After a table is converted away from a key block size, SHOW CREATE TABLE may still print "
            "KEY_BLOCK_SIZE beside each key. That option no longer compresses anything."
        )
    if target.format.is_packed and migration.converted:
        yield "The durations do not include packing the tables."
    if len(target.engines) > 1:
        yield (
            f"Divide the memory equally between {join_with_and(target.storage.cache_variables)}, as it was "
            "measured, and check that your backup tool copies the files of every engine."
        )
    elif source.engines != target.engines and not migration.needs_restore:
        yield (
            f"Move memory from {source.storage.cache_variable} to {target.storage.cache_variable} as the "
            "tables move, and check that your backup tool copies the new engine's files."
        )
        if migration.left_out:
            yield (
                "A transaction that changes tables of both engines may be only half committed after a crash."
            )
    if (source.setup.options or source.setup.files) and migration.converted:
        yield "Keep the baseline's plugins and keys configured: the way back and older backups need them."
    if "cache" in migration.chosen_conditions:
        yield (
            "The cache size was chosen for the measured data. In production, keep the same ratio of cache "
            "to data."
        )


def _describe_saving(saved_bytes: float) -> str:
    return (
        f"saves about {rough_bytes(saved_bytes)}"
        if saved_bytes >= 0
        else f"takes about {rough_bytes(-saved_bytes)} more"
    )
