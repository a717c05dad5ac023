"""Make a stored run ready to resume: plan its stored variants, and reopen or add trials."""

from dataclasses import replace
from pathlib import Path

import tomlkit

from workbench.experiment.plan import Plan, plan_variants
from workbench.experiment.reading import MAX_REPEATS, parse_experiment
from workbench.model.errors import BadInput
from workbench.model.paths import Workspace
from workbench.model.records import Run, Status, Trial
from workbench.results.advice.precision import unsettled
from workbench.results.statistics.comparison import Comparison
from workbench.runner.search.strategy import Clock, next_round
from workbench.runtimes.base import Runtime

_TRIALS_IN_BUDGET = 50


def why_not_resume(run: Run) -> str | None:
    """Return why the run can neither be resumed nor get more repeats, or None if it can."""
    if run.imported or run.parts:
        how = "imported" if run.imported else "combined"
        return f"Run {run.id} was {how}, so it cannot go on. Run its experiment again."
    return f"Run {run.id} is still going on." if run.status.is_open else None


def can_resume(run: Run) -> bool:
    """Return whether the run can be resumed and has a trial left to run."""
    has_trials = any(_reopen_trial(trial, retry_failed=True).status is Status.PENDING for trial in run.trials)
    return not why_not_resume(run) and (has_trials or _wants_more(run))


def _wants_more(run: Run) -> bool:
    """Return whether the run would add trials by itself if it had another time budget."""
    if run.search and (seconds := run.budget_seconds):
        return next_round(run, Clock(seconds, seconds, seconds / _TRIALS_IN_BUDGET, 0)) is not None
    return bool(run.precision and unsettled(Comparison.of(run)))


def plan_stored_run(run: Run, runtime: Runtime, workspace: Workspace) -> Plan:
    """Plan the variants that the run's trials hold, with their stored order and labels.

    The experiment's text supplies the dataset and the steps. Its matrix is not expanded again, because this
    release may have other defaults, another order or other labels than the one that began the run.
    """
    experiment = parse_experiment(run.experiment, Path(run.source), has_run=True)
    stored = {trial.variant_index: (trial.label, trial.variant) for trial in run.compared_trials}
    plan = plan_variants(experiment, [stored[index] for index in sorted(stored)], runtime, workspace)
    for trial in run.trials:
        if trial.status is not Status.SKIPPED and (reason := plan.variants[trial.variant_index].skipped):
            raise BadInput(f"{trial.label} can no longer run here. {reason}")
    return replace(plan, added_variants=run.added_variants)


def reopen_run(run: Run, added_repeats: int) -> Run:
    """Return the run with its unfinished trials pending again, and with more repeats of every variant.

    Failed trials are retried only if no repeats are added. A trial keeps its steps until it starts again.
    """
    if run.search and added_repeats:
        raise BadInput(f"Run {run.id} is a search, which adds its own trials. Resume it without repeats.")
    # Variants can differ in their repeats, because single trials can be added to a run.
    last_repeats = {trial.variant_index: trial.repeat for trial in run.trials}
    if added_repeats and (most := max(last_repeats.values())) + added_repeats > MAX_REPEATS:
        raise BadInput(f"A run has at most {MAX_REPEATS} repeats, and this one has {most}.")
    trials = [_reopen_trial(trial, retry_failed=not added_repeats) for trial in run.trials]
    first_trials = [trial for trial in trials if trial.repeat == 1 and trial.status is not Status.SKIPPED]
    for added in range(1, added_repeats + 1):
        for first in first_trials:
            repeat = last_repeats[first.variant_index] + added
            trials.append(replace(first.reset(), position=len(trials), repeat=repeat))
    if not any(trial.status is Status.PENDING for trial in trials) and not _wants_more(run):
        remedy = "Its search has ended." if run.search else "Add repeats to measure more."
        raise BadInput(f"Run {run.id} has no trial left to run. {remedy}")
    document = tomlkit.parse(run.experiment)
    if added_repeats:
        document["repeats"] = int(document.get("repeats", 1)) + added_repeats
    text = tomlkit.dumps(document)
    return replace(
        run, status=Status.RUNNING, reason=None, finished=None, experiment=text, trials=tuple(trials)
    )


def _reopen_trial(trial: Trial, retry_failed: bool) -> Trial:
    """Return the trial as pending if it should run again. Lost data is a finding that no retry may erase."""
    if trial.status in (Status.DONE, Status.SKIPPED):
        return trial
    if trial.status is Status.FAILED:
        return replace(trial, status=Status.PENDING) if retry_failed and not trial.lost_data else trial
    return replace(trial, status=Status.PENDING, reason=None)
