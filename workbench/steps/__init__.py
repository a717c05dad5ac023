"""The table of steps. To add a step, write a module with a subclass of `Step`, and add it to `STEPS`."""

from collections.abc import Iterable, Mapping
from typing import Any

from workbench.model.records import Run
from workbench.model.variant import Axis
from workbench.steps.backup import Backup
from workbench.steps.base import Step
from workbench.steps.crash_recovery import CrashRecovery
from workbench.steps.empty_backup import EmptyBackup
from workbench.steps.galera_join import GaleraJoin
from workbench.steps.guessed_mix import GuessedMix
from workbench.steps.load import Load
from workbench.steps.options import StepOptions
from workbench.steps.point_in_time import PointInTime
from workbench.steps.query import Query
from workbench.steps.range import Range
from workbench.steps.replica import Replica
from workbench.steps.restore import Restore
from workbench.steps.transactions import IndexedUpdate, Insert, PointSelect, ReadOnly, ReadWrite, RowUpdate
from workbench.steps.update import Update
from workbench.steps.warm_up import WarmUp


def table_of(steps: Iterable[Step[Any]]) -> dict[str, Step[Any]]:
    """Return the steps by their kind. Raise ValueError for a wrong declaration or a repeated figure."""
    table = {step.name: step for step in steps}
    owners: dict[str, str] = {}
    for step in table.values():
        step.check_declaration()
        for figure in step.figures:
            if not figure.of_workload and owners.setdefault(figure.key, step.name) != step.name:
                raise ValueError(
                    f"The steps {owners[figure.key]} and {step.name} both have a figure {figure.key}."
                )
    return table


STEPS = table_of(
    (
        Load(),
        Range(),
        Update(),
        PointSelect(),
        ReadOnly(),
        ReadWrite(),
        RowUpdate(),
        IndexedUpdate(),
        Insert(),
        Query(),
        GuessedMix(),
        Backup(),
        Restore(),
        WarmUp(),
        PointInTime(),
        Replica(),
        GaleraJoin(),
        EmptyBackup(),
        CrashRecovery(),
    )
)
"""Every step by its kind. The steps that come last in a trial must run in the order of this table."""

WORKLOADS = tuple(kind for kind, step in STEPS.items() if step.is_workload)
LAST_STEPS = tuple(kind for kind, step in STEPS.items() if step.comes_last)
STORAGE_STEPS: tuple[str, ...] = ("load", "range", "update")
"""The steps of an experiment that lists none."""
BACKUP_STEPS: tuple[str, ...] = ("load", "backup", "restore")
"""The steps of an experiment that lists none and has the axes of a backup."""


def step_keys() -> dict[str, Axis]:
    """Return the keys of all steps. Where steps share a key, the workloads' form has the widest range."""
    keys: dict[str, Axis] = {}
    for step in sorted(STEPS.values(), key=lambda step: step.is_workload):
        keys |= step.options
    return keys


def prerequisites(kind: str) -> list[str]:
    """Return the kinds of step that must run before this kind, the nearest first."""
    needed = STEPS[kind].follows
    return [needed, *prerequisites(needed)] if needed else []


def backs_up(kinds: Iterable[str]) -> bool:
    """Return whether steps of these kinds take a backup, and so need a strategy."""
    return any(STEPS[kind].uses_strategy for kind in kinds if kind in STEPS)


def step_rank(kind: str) -> int:
    """Return a key for a stable sort that moves the last steps to the end, each with its followers."""
    if kind not in STEPS or not STEPS[kind].comes_last:
        return -1
    return list(STEPS).index([kind, *prerequisites(kind)][-1])


def recorded_kinds(steps: Mapping[str, StepOptions]) -> dict[str, str]:
    """Return the value of `Run.kinds` for an experiment's steps."""
    return {name: one.kind for name, one in steps.items() if name != one.kind or STEPS[one.kind].is_workload}


def workloads_of(run: Run) -> list[str]:
    """Return the names of the run's steps that are workloads."""
    return [name for name, kind in run.kinds.items() if kind in STEPS and STEPS[kind].is_workload]
