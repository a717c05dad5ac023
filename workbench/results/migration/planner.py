"""Building a migration plan from the differences between the baseline and the winner."""

from workbench.results.migration import data_directory, dump_and_restore, operations
from workbench.results.migration.deployment import Deployment
from workbench.results.migration.losses import losses
from workbench.results.migration.plan import MigrationPlan, MigrationStep
from workbench.results.migration.scope import MigrationScope
from workbench.results.migration.settings import new_server_step, settings_steps
from workbench.results.migration.stored_text import toast_steps
from workbench.results.migration.summary import describe_changes, describe_totals, plan_notes
from workbench.results.migration.tables import recompressing_steps, table_steps
from workbench.results.projection.estimates import Projection
from workbench.results.statistics.variant_results import VariantResult

_ONLINE_NOTES = {
    "mysql": (
        "Run each command on the primary in place of that table's ALTER. Its changes reach the replicas "
        "through replication. LOGIN is an option file with an administrator's login. The tool can lose "
        "data: it skips rows that become duplicates in a unique key, without an error. It renames foreign "
        "keys, and rebuilds the tables that refer to the converted one."
    ),
    "postgres": (
        "Run each command in place of that table's statements, as a superuser. It rewrites the values in "
        "short transactions. pg_repack then frees the old space, and needs CREATE EXTENSION pg_repack."
    ),
}


def migration_plan(baseline: VariantResult, winner: VariantResult, projection: Projection) -> MigrationPlan:
    """Return the plan for moving a production server from the baseline to the winner."""
    try:
        source, target = Deployment(baseline), Deployment(winner)
    except KeyError as unknown:
        summary = f"There is no plan, because this version of the workbench does not know {unknown}."
        return MigrationPlan(baseline.label, winner.label, "", (summary,))
    migration = MigrationScope(source, target, projection)
    names = (source.label, target.label, target.server.family)
    if not (steps := _steps(migration, source, target)) and not migration.lacks_tables:
        return MigrationPlan(*names, ("There is nothing to change.",))
    way_back = (
        [dump_and_restore.SWITCH_BACK_STEP] if migration.needs_restore else _steps(migration, target, source)
    )
    has_command = any(table.online_command for table in migration.tables)
    return MigrationPlan(
        *names,
        summary=(*describe_changes(migration), *describe_totals(migration, steps)),
        losses=tuple(losses(source, target, migration.conversions, migration.converted)),
        steps=tuple(steps),
        tables=migration.tables,
        left_out=tuple(migration.left_out),
        way_back=tuple(way_back),
        saved_bytes=migration.saved_bytes,
        saved_bytes_of_all_tables=migration.saved_bytes_of_all_tables,
        is_at_production_size=migration.is_projected,
        notes=tuple(plan_notes(migration)),
        online_note=_ONLINE_NOTES[target.server.family] if has_command else "",
        is_by_table=bool(target.own_tables),
    )


def _steps(migration: MigrationScope, source: Deployment, target: Deployment) -> list[MigrationStep]:
    """Return the steps from `source` to `target`, with the settings before the tables.

    The way back consists of the same steps with the two deployments exchanged.
    """
    with_cache = "cache" in migration.chosen_conditions
    is_way_back = source is migration.target
    steps = data_directory.filesystem_steps(source, target, is_way_back)
    if migration.needs_restore:
        steps.append(new_server_step(source, target, with_cache))
        steps += [*dump_and_restore.dump_and_restore_steps(source, target), dump_and_restore.SWITCH_OVER_STEP]
    else:
        steps += settings_steps(source, target, with_cache, is_way_back)
        steps += data_directory.copy_steps(source, target, "disk" in migration.chosen_conditions)
        steps += recompressing_steps(source, target)
        if migration.converted:
            steps += table_steps(source, target, migration.converted)
        if migration.lacks_tables:
            steps += toast_steps(source.trial, target.trial)
    steps += operations.condition_steps(source, target, migration.chosen_conditions)
    if operations.changes_backup(source, target):
        steps.append(operations.KEEP_OLD_BACKUPS_STEP if is_way_back else operations.backup_step(target))
    return steps
