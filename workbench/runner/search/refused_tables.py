"""Lets an option of a search go on with its other tables, if the server refuses to create some in it."""

from dataclasses import replace

from workbench.experiment.planned_variant import PlannedVariant
from workbench.model.records import Run, SearchStage, Trial
from workbench.model.variant import Variant
from workbench.options.storage import plain_storage
from workbench.options.storage.by_table import with_tables


def may_leave_tables_plain(run: Run, trial: Trial) -> bool:
    """Return whether this is the first load of an option. The baseline and a plan must hold every table."""
    is_option = trial.variant_index > 0 and not run.is_plan(trial.variant_index)
    is_plain = trial.variant["storage"] == plain_storage("mysql")
    return trial.stage is SearchStage.SCREEN and is_option and not is_plain


def with_refused_tables_plain(planned: PlannedVariant, run: Run, index: int) -> PlannedVariant:
    """Return the variant with this index, with the plain storage for each table that it cannot hold."""
    refused = [
        title for trial in run.trials if trial.variant_index == index for title in trial.refused_tables
    ]
    if not refused:
        return planned
    plain: Variant = {"storage": plain_storage(planned.server.family)}
    return replace(planned, variant=with_tables(planned.variant, dict.fromkeys(refused, plain)))
