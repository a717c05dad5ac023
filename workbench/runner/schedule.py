"""The variants and trials of a run that is going on: adding to them, and telling how long they will take."""

import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from workbench.experiment.added_variant import complete_variant, with_added_variant
from workbench.experiment.plan import MAX_TRIALS, Plan
from workbench.experiment.reading import MAX_REPEATS
from workbench.model.cancel import CancelToken
from workbench.model.errors import BadInput
from workbench.model.events import TimeLeft
from workbench.model.records import SearchStage, Status, Trial
from workbench.model.variant import Value, Variant
from workbench.runner import fingerprints
from workbench.runner.forecast import Forecast, done_trials
from workbench.runner.recorder import Recorder
from workbench.runner.search.loads import SearchLoads
from workbench.runner.shared_loads import ReusedLoads, SharedLoads
from workbench.runner.trial_queue import TrialQueue


class Schedule:
    """Keeps the plan, the stored run and the queue in step as trials are added. Any thread may use it."""

    def __init__(self, plan: Plan, recorder: Recorder) -> None:
        self.plan = plan
        """Replaced by a longer plan when a variant is added. A variant's index never changes."""
        # Sharing a load changes how every trial begins, so a variant that is added must not start it.
        experiment = plan.experiment
        kind = SearchLoads if experiment.search else ReusedLoads if experiment.precision else SharedLoads
        self.shared_loads = kind(plan.initial)
        self.queue = TrialQueue(runtime.hardware for runtime in plan.runtimes)
        self._recorder = recorder
        self._start_times: dict[int, float] = {}
        """When each trial began, by its position."""
        self._budget_ends: float | None = None
        """When a search, or a run with a precision, stops adding trials."""
        for trial in _in_random_order(recorder.run.trials):
            if trial.status is Status.PENDING:
                self._enqueue(trial, plan)

    def start_budget(self, spent_seconds: float = 0) -> None:
        """Start the clock of the time budget, if the run has a precision or is a search."""
        if seconds := self.plan.experiment.measuring_budget_seconds:
            self._budget_ends = time.monotonic() + seconds - spent_seconds

    @property
    def seconds_left(self) -> float:
        """What is left of the time budget. It is negative once that has been overdrawn."""
        return self._budget_ends - time.monotonic() if self._budget_ends else 0

    def extend_budget(self, seconds: float) -> None:
        """Leave time out of the budget, such as a pause."""
        if self._budget_ends:
            self._budget_ends += seconds

    def has_time_for(self, seconds: float) -> bool:
        return bool(self._budget_ends and time.monotonic() + seconds <= self._budget_ends)

    def add_repeat(self, variant_index: int, is_limited: bool = True) -> Trial:
        """Add one more trial of a variant that the run has, and return that trial.

        A baseline takes part in every round, so the rounds add its trials without the limit on repeats.
        """
        with self._recorder.lock:
            self._refuse_in_search()
            trials = [trial for trial in self._recorder.run.trials if trial.variant_index == variant_index]
            if not trials:
                raise BadInput(
                    f"The run has no variant with the index {variant_index}. "
                    f"Its indexes go from 0 to {len(self.plan.variants) - 1}."
                )
            last = trials[-1]
            if last.status is Status.SKIPPED:
                raise BadInput(f"{last.label} is skipped, so it cannot be repeated. {last.reason}")
            if is_limited and last.repeat >= MAX_REPEATS:
                raise BadInput(f"{last.label} already has {MAX_REPEATS} repeats, which is the limit.")
            return self._add(self.plan, variant_index, last.repeat + 1, {})

    def add_variant(self, axes: Mapping[str, Value]) -> Trial:
        """Add the first trial of a new variant, or another trial if the run has that variant already."""
        self._refuse_in_search()
        variant = complete_variant(self.plan.experiment, axes)
        with self._recorder.lock:
            for index, planned in enumerate(self.plan.variants):
                if planned.variant == variant:
                    return self.add_repeat(index)
            plan = with_added_variant(self.plan, variant)
            inputs = fingerprints.of_configuration(plan, CancelToken()) if "config" in variant else {}
            fingerprints.refuse_changes(self._recorder.run, inputs)
            return self._add(plan, len(plan.variants) - 1, 1, inputs)

    def add_to_search(self, variant: int | Variant, stage: SearchStage, round: int) -> None:
        """Add a trial to a round of a search: of the variant with this index, or of a new plan."""
        with self._recorder.lock:
            plan, run = self.plan, self._recorder.run
            if not isinstance(variant, int):
                plan = with_added_variant(plan, variant | {"label": f"Plan {plan.added_variants + 1}"})
            index = variant if isinstance(variant, int) else len(plan.variants) - 1
            repeat = 1 + sum(trial.variant_index == index for trial in run.compared_trials)
            self._add(plan, index, repeat, {}, stage=stage, round=round)

    def add_recovery(self, index: int, label: str, variant: Variant, round: int) -> None:
        """Add a trial that backs up and recovers a search's variant, with the strategy in `variant`."""
        with self._recorder.lock:
            self._add(
                self.plan, index, 1, {}, stage=SearchStage.RECOVERY, round=round, label=label, variant=variant
            )

    def mark_started(self, trial: Trial) -> None:
        """Note that the trial begins, and tell the listener how long the rest of the run will take."""
        with self._recorder.lock:
            self._start_times[trial.position] = time.monotonic()
            self._emit_time_left()

    def close(self) -> None:
        """Accept no more trials. A trial that is being added is stored before this returns."""
        with self._recorder.lock:
            self.queue.close()

    def _add(
        self, plan: Plan, variant_index: int, repeat: int, inputs: fingerprints.Fingerprints, **fields: Any
    ) -> Trial:
        run, planned = self._recorder.run, plan.variants[variant_index]
        if len(run.trials) >= MAX_TRIALS:
            raise BadInput(f"The run already has {MAX_TRIALS:,} trials, which is the limit.")
        trial = replace(
            Trial(len(run.trials), variant_index, repeat, planned.label, planned.variant), **fields
        )
        # The queue goes first because it may refuse. A worker needs the recorder's lock to start the trial.
        self._enqueue(trial, plan)
        self.plan = plan
        self._recorder.update_run(
            trials=(*run.trials, trial),
            added_variants=plan.added_variants,
            fingerprints=run.fingerprints | inputs,
        )
        self._emit_time_left()
        return trial

    def _refuse_in_search(self) -> None:
        if self._recorder.run.search:
            raise BadInput("A search adds its own trials.")

    def _enqueue(self, trial: Trial, plan: Plan) -> None:
        if runtime := plan.variants[trial.variant_index].runtime:
            self.queue.put(runtime.hardware, trial)

    def _emit_time_left(self) -> None:
        run, now = self._recorder.run, time.monotonic()
        if run.search:
            self._recorder(TimeLeft(max(self.seconds_left, 0)))
        elif done := done_trials(run):
            elapsed = {position: now - started for position, started in self._start_times.items()}
            seconds = Forecast(self.plan, self.shared_loads, done).seconds_left(run, elapsed)
            self._recorder(TimeLeft(max(seconds, (self._budget_ends or now) - now)))


def _in_random_order(trials: Sequence[Trial]) -> list[Trial]:
    """Shuffle each repeat but the first, so that no variant always follows the same other one.

    The first repeat keeps the file's order, which shows the baseline's figures first.
    """
    return sorted(trials, key=lambda trial: (trial.repeat, random.random() if trial.repeat > 1 else 0))
