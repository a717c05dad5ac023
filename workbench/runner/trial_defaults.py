"""The defaults that a trial starts with. A resumed run keeps those that its earlier trials had."""

from dataclasses import dataclass
from datetime import datetime

from workbench.databases.servers.clock import DEFAULT_TIME, NEWEST, REAL
from workbench.datasets.newest_time import newest_time
from workbench.experiment.axes import cache_share
from workbench.experiment.plan import Plan
from workbench.experiment.planned_variant import PlannedVariant
from workbench.model.dataset import Dataset
from workbench.model.records import Run
from workbench.model.units import MIB, format_bytes, parse_size
from workbench.model.variant import Value, settings_of


@dataclass(frozen=True)
class Clock:
    """The time that `NOW()` gives in a trial, and the sentence that records it."""

    time: datetime | None
    """It is None for the real clock."""
    proof: str


def clock_for(planned: PlannedVariant, plan: Plan, run: Run, dataset: Dataset) -> Clock:
    """Return the clock that the variant asks for, or else one fixed at the data's newest time."""
    asked, server = planned.variant.get("clock"), planned.server
    if not server.can_fix_clock:
        return Clock(None, f"NOW() gave the real time, because {server.product}'s clock cannot be fixed.")
    if asked == REAL:
        return Clock(None, "NOW() gave the real time, as the axis clock asks.")
    if asked not in (None, NEWEST):
        time = datetime.fromisoformat(str(asked))
        return Clock(time, f"NOW() was fixed at {time} UTC, as the axis clock asks.")
    newest = newest_time(dataset)
    if not asked and (earlier := _earlier_time(plan, run)) not in (None, newest.time):
        return Clock(earlier, f"NOW() was fixed at {earlier} UTC, as in this run's earlier trials.")
    why = f"the newest time in {newest.column}" if newest.column else "because the data holds no usable time"
    return Clock(newest.time, f"NOW() was fixed at {newest.time} UTC, {why}.")


def _earlier_time(plan: Plan, run: Run) -> datetime | None:
    for trial in run.trials:
        if (
            trial.steps
            and "clock" not in trial.variant
            and plan.variants[trial.variant_index].server.can_fix_clock
        ):
            # Trials from before the clock was recorded all had the default time.
            return datetime.fromisoformat(trial.clock) if trial.clock else DEFAULT_TIME
    return None


def describe_cache_share(planned: PlannedVariant, data_bytes: int | None) -> tuple[list[str], list[str]]:
    """Return the proof and the notes on a cache that is a share of the baseline's data."""
    if not (share := cache_share(planned.variant["cache"])) or not data_bytes:
        return [], []
    size_bytes = parse_size(planned.cache(data_bytes))
    opening = f"The cache is {format_bytes(size_bytes)}"
    wanted = f"{planned.variant['cache']} of the baseline's {format_bytes(data_bytes)}"
    if size_bytes > share * data_bytes + MIB:
        return [], [f"{opening}, which is the server's minimum, and not {wanted}. Use more rows."]
    return [f"{opening}, which is {wanted}."], []


def earlier_defaults(planned: PlannedVariant, plan: Plan, run: Run) -> dict[str, Value]:
    """Return what the run's earlier trials on this server had in place of its `initial_defaults`.

    Those trials may be from a release that had other defaults.
    """
    server = planned.server
    return {
        name: trial.variables[name]
        for trial in run.trials
        if trial.steps and plan.variants[trial.variant_index].server == server
        if trial.variant.get("config") == planned.variant.get("config")
        for name in server.uniform_defaults
        if name in trial.variables and name not in settings_of(trial.variant)
    }
