"""Gathers what a migration plan needs from a server: ALTER TABLE times, and which settings need a restart.

ALTER TABLE is timed in one trial for each storage that a run compares.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from workbench.databases.servers.instance import Instance
from workbench.experiment.axes import FILESYSTEM_AXES, STORAGE_AXES
from workbench.experiment.planned_variant import PlannedVariant
from workbench.model.errors import Failure, StatementRefused
from workbench.model.records import Trial
from workbench.model.variant import Variant, table_axes
from workbench.steps.context import TrialContext
from workbench.steps.support.alter_timing import measure_alters

_SERVER = ("server", "image", "page_size")
_PLACE = ("host", "disk", "disk_profile", "filesystem", *FILESYSTEM_AXES)


def with_alter_times(
    context: TrialContext, variants: Sequence[PlannedVariant], trials: Sequence[Trial]
) -> Trial:
    """Return the trial with `alter_into` and `alter_back`, from an earlier trial where one has them."""
    trial = context.trial
    for other in trials:
        is_alike = _agree(trial.variant, other.variant, *_SERVER, *_PLACE)
        if other.alter_into and is_alike and _store_alike(trial.variant, other.variant):
            return replace(trial, alter_into=other.alter_into, alter_back=other.alter_back)
    if not any(_is_reached_by_alter(trial.variant, planned.variant) for planned in variants):
        return trial
    into, back = measure_alters(context, trial.table_schemas)
    return replace(trial, alter_into=into, alter_back=back)


def _is_reached_by_alter(own: Variant, other: Variant) -> bool:
    """Return whether ALTER TABLE converts between the two variants.

    Another server or page size takes a dump and a restore. Only InnoDB has a page size.
    """
    shared = [axis for axis in _SERVER if axis != "page_size" or (axis in own and axis in other)]
    return _agree(own, other, *shared) and not _store_alike(own, other)


def _store_alike(first: Variant, second: Variant) -> bool:
    return _agree(first, second, "storage", *STORAGE_AXES) and table_axes(first) == table_axes(second)


def _agree(first: Variant, second: Variant, *axes: str) -> bool:
    return all(first.get(axis) == second.get(axis) for axis in axes)


_READ_ONLY_VARIABLE = 1238  # ER_INCORRECT_GLOBAL_LOCAL_VAR


def needs_restart(instance: Instance, names: Iterable[str]) -> dict[str, bool]:
    """Return whether each variable needs a restart. Those without a clear answer are left out."""
    if instance.server.family == "postgres":
        contexts = {row[0]: row[1] for row in instance.query("SELECT lower(name), context FROM pg_settings")}
        return {name: contexts[name] in ("postmaster", "internal") for name in names if name in contexts}
    found = {}
    for name in names:
        try:  # MySQL lists this nowhere, but refuses to set even the present value
            instance.query(f"SET GLOBAL {name} = @@GLOBAL.{name}")
            found[name] = False
        except Failure as failure:
            if isinstance(failure, StatementRefused) and failure.error_number == _READ_ONLY_VARIABLE:
                found[name] = True
    return found
