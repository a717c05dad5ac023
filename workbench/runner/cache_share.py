"""Measures the baseline's data before the trials, for variants whose cache is a share of it."""

from dataclasses import replace

from workbench.experiment.axes import CACHE, is_backup_axis
from workbench.model.cancel import CancelToken
from workbench.model.errors import Failure
from workbench.model.events import Progress
from workbench.model.records import Trial
from workbench.options.filesystems.disk_profiles import DISK_PROFILE
from workbench.runner.answer_check import AnswerCheck
from workbench.runner.recorder import Recorder
from workbench.runner.run_context import RunContext
from workbench.runner.shared_loads import SharedLoads
from workbench.runner.trial import TrialRunner
from workbench.steps.load import load_of


def measure_data_bytes(run_context: RunContext, variant_index: int, cancel: CancelToken) -> int:
    """Load the variant in a trial that is not stored, and return the size of its data in use.

    The size does not depend on the cache or on the disk's speed, so the trial has the quickest of both.
    """
    plan, planned = run_context.plan, run_context.plan.variants[variant_index]
    run_context.recorder(Progress(f"Loading {planned.label} once, to size the cache by its data"))
    axes = {
        name: value
        for name, value in planned.variant.items()
        if name != DISK_PROFILE.name and not is_backup_axis(name)
    }
    experiment = replace(plan.experiment, steps={"load": planned.steps["load"]})
    planned = replace(planned, variant=axes | {CACHE.name: str(CACHE.default)}, experiment=experiment)
    plan = replace(plan, experiment=experiment, variants=(planned,), added_variants=0)
    trial = Trial(0, 0, 1, planned.label, planned.variant)
    recorder = Recorder(replace(run_context.recorder.run, trials=(trial,)), lambda event: None, None)
    pilot = replace(
        run_context, plan=plan, answers=AnswerCheck(), shared_loads=SharedLoads(plan), recorder=recorder
    )
    TrialRunner(pilot, trial, cancel).run()
    cancel.check()
    [trial] = recorder.run.trials
    if not (load := load_of(trial)) or not (size_bytes := load.used_bytes or load.data_bytes):
        raise Failure(
            f"The cache is a share of the data, but {planned.label} could not be loaded. {trial.reason}"
        )
    return size_bytes
