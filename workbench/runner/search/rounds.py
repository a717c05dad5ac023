"""Runs the rounds that a search's strategy asks for, and keeps the search's clock."""

import random
import time
from collections.abc import Callable
from dataclasses import replace

from workbench.model.records import Run, SearchStage, Status, Trial
from workbench.results.schedule.planner import has_objectives
from workbench.results.search.outcome import Outcome
from workbench.runner.recorder import Recorder
from workbench.runner.schedule import Schedule
from workbench.runner.search.recoveries import recovery_variants
from workbench.runner.search.strategy import Clock, next_round
from workbench.steps.load import load_of

_MOST_AT_ONCE = 8
_SERVER_SECONDS = 4
"""What a trial is expected to need beside its steps, until a round has been timed."""
_MIGRATION_SHARE, _MOST_MIGRATION_SECONDS = 0.05, 20
"""The end of the budget is kept for timing the winner's ALTER statements."""


class SearchRounds:
    """Takes the place of `Rounds` in a search."""

    def __init__(self, schedule: Schedule, recorder: Recorder, capacity: Callable[[int], int]) -> None:
        """`capacity` gives, for a variant's index, how many such servers fit on its machine at once."""
        self._schedule, self._recorder, self._capacity = schedule, recorder, capacity
        steps = schedule.plan.experiment.steps.values()
        self._trial_seconds = _SERVER_SECONDS + sum(
            float(options.get(key) or 0) for options in steps for key in ("seconds", "warm_seconds")
        )
        self._load_seconds = 2 * self._trial_seconds
        self._earlier_seconds = recorder.run.search.seconds if recorder.run.search else 0

    def around(self, first: Trial) -> list[Trial]:
        """Return the trial with as many of its round as fit on the machine."""
        with self._recorder.lock:
            members, machine = [first], self._schedule.queue.machines[0]
            for other in self._recorder.run.trials:
                is_due = (other.status, other.stage, other.round) == (
                    Status.PENDING,
                    first.stage,
                    first.round,
                )
                room = min(_MOST_AT_ONCE, *(self._capacity(one.variant_index) for one in members))
                if is_due and len(members) < room and other.variant_index != first.variant_index:
                    members += filter(None, [self._schedule.queue.take_variant(machine, other.variant_index)])
            return [trial.reset() for trial in members]

    def note_time(self, members: list[Trial], began: float) -> None:
        if members[0].stage is SearchStage.RECOVERY:
            self._schedule.extend_budget(time.monotonic() - began)
            return
        seconds = (time.monotonic() - began) / len(members)
        if members[0].stage is SearchStage.SCREEN:
            self._load_seconds = seconds * (2 if len(members) > 2 else 1)  # one load keeps one core busy
        else:
            self._trial_seconds = seconds
        self._update(is_out_of_time=False)

    def extend(self) -> None:
        """Add the next round's trials, unless the search is over."""
        with self._recorder.lock:
            self._recorder.read_goal()
            run = self._recorder.run
            if any(trial.status.is_open for trial in run.trials):
                return
            if not run.baseline_data_bytes:
                self._recorder.update_run(baseline_data_bytes=_baseline_bytes(run))
            budget_seconds = run.budget_seconds or 0
            reserve_seconds = min(_MIGRATION_SHARE * budget_seconds, _MOST_MIGRATION_SECONDS)
            seconds_left = self._schedule.seconds_left - reserve_seconds
            clock = Clock(budget_seconds, seconds_left, self._trial_seconds, self._load_seconds)
            number = 1 + max(trial.round or 0 for trial in run.trials)
            if not (wanted := next_round(run, clock)):
                self._update(
                    is_out_of_time=bool(next_round(run, clock._replace(seconds_left=budget_seconds)))
                )
                self._add_recoveries(run, number)
                return
            for index in random.sample(wanted.indexes, len(wanted.indexes)):
                self._schedule.add_to_search(index, wanted.stage, number)
            for variant in wanted.new_plans:
                self._schedule.add_to_search(variant, wanted.stage, number)

    def _add_recoveries(self, run: Run, number: int) -> None:
        """Add the backups of the chosen plan, once, if a schedule is wanted. They run beyond the budget."""
        if not (has_objectives(run) and run.has_figures):
            return
        index = Outcome(run).recommended.index
        if not any(
            (trial.stage, trial.variant_index) == (SearchStage.RECOVERY, index) for trial in run.trials
        ):
            strategies = recovery_variants(self._schedule.plan.variants[index], run.goal.production)
            for own_number, (label, variant) in enumerate(strategies, number):
                self._schedule.add_recovery(index, label, variant, own_number)

    def _update(self, is_out_of_time: bool) -> None:
        with self._recorder.lock:
            run = self._recorder.run
            assert run.search
            seconds = self._earlier_seconds + (run.budget_seconds or 0) - self._schedule.seconds_left
            self._recorder.update_run(
                search=replace(run.search, seconds=seconds, is_out_of_time=is_out_of_time, goal=run.goal)
            )


def _baseline_bytes(run: Run) -> int | None:
    baseline = next(trial for trial in run.trials if trial.status is not Status.SKIPPED)
    return (load.used_bytes or load.data_bytes) if (load := load_of(baseline)) else None
