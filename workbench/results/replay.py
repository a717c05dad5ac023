"""Replaying a stored run: its state at any moment."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from workbench.model.events import Progress, Stage
from workbench.model.records import Run, Sample, Status


class Moment(NamedTuple):
    """The state of a replayed run at one moment."""

    run: Run
    progress: Progress
    samples: list[Sample]
    """The samples so far of the trial that was running."""


class Replay:
    """A stored run with a clock that covers only its trials, without the set-up and pauses between them."""

    def __init__(self, run: Run, samples_of: Callable[[int], list[Sample]]) -> None:
        self.run, self._samples_of = run, samples_of
        self._timed_trials = [trial for trial in run.trials if trial.seconds]
        *self._starts, self.seconds = accumulate(
            (trial.seconds or 0 for trial in self._timed_trials), initial=0.0
        )
        # The views redraw whenever they get a different object, so equal states must be the same object.
        self._run_at = cache(self._run_in_progress)

    def at(self, seconds: float) -> Moment:
        """Return the state of the run this many seconds into the replay."""
        if seconds >= self.seconds:
            return Moment(self.run, Progress(""), [])
        index = bisect_right(self._starts, seconds) - 1
        trial, trial_seconds = self._timed_trials[index], seconds - self._starts[index]
        samples = self._samples_of(trial.position)
        so_far = samples[: bisect_right(samples, trial_seconds, key=lambda sample: sample.at_seconds)]
        step_ends = {sample.step: sample.at_seconds for sample in samples}
        finish_times = accumulate((step_ends.get(step.name, 0) for step in trial.steps), max)
        run = self._run_at(trial.position, sum(end <= trial_seconds for end in finish_times))
        if not so_far:
            return Moment(
                run, Progress("Starting the server", trial.position, stage=Stage.STARTING_TRIAL), []
            )
        if step_ends[so_far[-1].step] <= trial_seconds:
            return Moment(run, Progress("Between steps", trial.position), so_far)
        last = so_far[-1]
        start = next(sample.at_seconds for sample in so_far if sample.step == last.step)
        fraction = (trial_seconds - start) / (step_ends[last.step] - start)
        text, stage = ("Settling", Stage.SETTLING) if last.settling else ("Running", Stage.MEASURING)
        return Moment(run, Progress(text, trial.position, last.step, fraction, stage), so_far)

    def _run_in_progress(self, position: int, steps_done: int) -> Run:
        """Return the run as it was when the trial at `position` had finished so many steps."""
        trials, current = self.run.trials, self.run.trials[position]
        running = replace(
            current, status=Status.RUNNING, reason=None, seconds=None, steps=current.steps[:steps_done]
        )
        later = (
            trial if trial.status is Status.SKIPPED else trial.reset()
            for trial in trials[position + 1 :]
            if not trial.stage or trial.round == current.round  # a search had not planned its later rounds
        )
        return replace(
            self.run, status=Status.RUNNING, reason=None, trials=(*trials[:position], running, *later)
        )
