"""Measures the baseline's data before the trials, for variants whose cache is a share of it."""

from dataclasses import replace

from workbench.model.cancel import CancelToken
from workbench.model.errors import Failure
from workbench.model.events import Progress
from workbench.model.records import Trial
from workbench.runner.answer_check import AnswerCheck
from workbench.runner.recorder import Recorder
from workbench.runner.run_context import RunContext
from workbench.runner.shared_loads import SharedLoads
from workbench.runner.trial import TrialRunner
from workbench.steps.load import load_of


def measure_data_bytes(run_context: RunContext, variant_index: int, cancel: CancelToken) -> int:
    """Load the variant in a trial that is not stored, and return the size of its data in use."""
    plan, planned = run_context.plan, run_context.plan.variants[variant_index]
    run_context.recorder(Progress(f"Loading {planned.label} once, to size the cache by its data"))
    planned = planned.for_sizes()
    plan = replace(plan, experiment=planned.experiment, variants=(planned,), added_variants=0)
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
