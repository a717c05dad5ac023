"""Size the dataset to a time budget, by timing pilot trials that are not stored."""

import time
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

import tomlkit

from workbench.datasets.generated_source import GeneratedSource
from workbench.experiment.plan import Plan
from workbench.experiment.reading_dataset import MAX_ROWS
from workbench.experiment.resource_needs import estimated_disk_bytes
from workbench.model.errors import BadExperiment, Cancelled, Failure
from workbench.model.events import Event, Listener, Logged, Progress, Stage
from workbench.model.records import Run, Status
from workbench.model.units import MIB, format_duration
from workbench.runner.controls import Controls
from workbench.runner.execution import RunExecution, new_run
from workbench.runner.forecast import Forecast, done_trials
from workbench.runner.recorder import Recorder
from workbench.runner.shared_loads import SharedLoads

_MIN_ROWS = 1000
_PILOT_ROWS = 40_000
_PILOT_BYTES = 5 * MIB
_PILOT_SHARE = 0.1
_MARGIN = 0.85  # time grows faster than the data once that outgrows the cache


def fit_to_time_budget(plan: Plan, budget_seconds: float, listener: Listener, controls: Controls) -> Plan:
    """Return the plan with as many rows as fit the budget.

    Its experiment names the rows in place of the budget, so that the run can be resumed and repeated.
    """
    source = plan.experiment.dataset
    rows = _PILOT_BYTES // source.row_bytes if isinstance(source, GeneratedSource) else _PILOT_ROWS
    estimate = _PilotEstimate(plan, *_pilot(plan, rows, listener, controls))
    left_seconds = budget_seconds - estimate.spent_seconds
    if (min_seconds := estimate.run_seconds(_MIN_ROWS)) > left_seconds:
        raise BadExperiment(
            plan.experiment.source,
            f"time_budget: even on {_MIN_ROWS:,} rows this takes about "
            f"{format_duration(min_seconds + estimate.spent_seconds)}. "
            "Allow more time, or remove variants or repeats.",
        )
    # A second pilot is as large as a small share of the budget allows.
    larger = min(
        _max_rows(estimate.pilot_seconds, _PILOT_SHARE * budget_seconds), estimate.rows_within(left_seconds)
    )
    if larger > 3 * rows and estimate.rows > rows / 2:
        estimate = _PilotEstimate(plan, *_pilot(plan, larger, listener, controls))
        left_seconds -= estimate.spent_seconds
    return _with_rows(plan, estimate.rows_within(left_seconds))


class _PilotEstimate:
    """Scales a pilot run's times and sizes to other numbers of rows."""

    def __init__(self, plan: Plan, pilot: Run, spent_seconds: float) -> None:
        assert pilot.dataset
        self.rows, self._data_bytes = pilot.dataset.rows, pilot.dataset.logical_bytes
        self.spent_seconds = spent_seconds
        self._plan, self._run = plan, new_run(plan)
        self._forecast = Forecast(plan, SharedLoads(plan), done_trials(pilot))
        self._one_time_seconds = max(trial.preparing_seconds for trial in pilot.trials)

    def run_seconds(self, rows: int) -> float:
        return self._one_time_seconds + self._forecast.seconds_left(self._run, {}, rows / self.rows)

    def pilot_seconds(self, rows: int) -> float:
        first = self._plan.variants.index(self._plan.runnable[0])
        return self._forecast.trial_seconds(first, rows / self.rows)

    def rows_within(self, seconds: float) -> int:
        """Return the most rows that fit both these seconds and the disks' free space.

        The space must also hold the prepared rows and Docker's copy of them.
        """
        free = [planned.disk.free_bytes for planned in self._plan.runnable if planned.disk.free_bytes]

        def space_bytes(rows: int) -> float:
            return estimated_disk_bytes(self._plan.experiment, 2 * self._data_bytes * rows // self.rows)

        by_space = _max_rows(space_bytes, min(free)) if free else MAX_ROWS
        return min(_max_rows(self.run_seconds, _MARGIN * seconds), by_space)


def _max_rows(cost: Callable[[int], float], limit: float) -> int:
    """Return the largest number of rows with two significant digits whose cost is below the limit."""
    choices: list[int] = [digits * 10**power for power in range(2, 9) for digits in range(10, 100)]
    return choices[max(bisect_left(choices, limit, key=cost) - 1, 0)]


def _pilot(plan: Plan, rows: int, listener: Listener, controls: Controls) -> tuple[Run, float]:
    """Run the first variant of each runtime once. Return the run, and its seconds without installing."""
    started = time.monotonic()
    firsts = {planned.runtime: planned for planned in reversed(plan.runnable)}
    sized = _with_rows(replace(plan, variants=tuple(reversed(firsts.values()))), rows)
    sized = replace(sized, experiment=replace(sized.experiment, repeats=1, limits=()))

    def forward(event: Event) -> None:
        nonlocal started
        match event:
            case Progress(stage=Stage.PREPARING_DATASET):
                started = time.monotonic()
                listener(event)
            case Progress(_, None) | Logged(_, None):
                listener(event)
            case Progress(stage=Stage.STARTING_TRIAL):
                listener(Progress(f"Timing a pilot trial on {rows:,} rows, to size the dataset"))

    pilot = RunExecution(sized, Recorder(new_run(sized), forward, None), controls).run()
    for trial in pilot.trials:
        if trial.status is Status.CANCELLED and pilot.status is not Status.FAILED:
            raise Cancelled
        if trial.status is not Status.DONE:
            raise Failure(f"The pilot trial for the time budget failed. {trial.reason or pilot.reason}")
    return pilot, time.monotonic() - started


def _with_rows(plan: Plan, rows: int) -> Plan:
    """Return the plan with this many rows and no time budget, also in its experiment's text."""
    source = plan.experiment.dataset.with_rows(rows)
    document = tomlkit.parse(plan.experiment.text + "\n")
    document.pop("time_budget", None)
    document.setdefault("dataset", {})["rows"] = getattr(source, "rows", rows)
    experiment = replace(
        plan.experiment, dataset=source, text=tomlkit.dumps(document), time_budget_seconds=None
    )
    return replace(
        plan,
        experiment=experiment,
        variants=tuple(replace(planned, experiment=experiment) for planned in plan.variants),
    )
