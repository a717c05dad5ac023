"""The runner's entry points: run a plan, resume a stored run, prepare a dataset, and probe a disk."""

import sys
from dataclasses import replace

from workbench.experiment.plan import Plan, make_plan
from workbench.experiment.search_request import SearchRequest, search_experiment
from workbench.model.cancel import CancelToken
from workbench.model.dataset import Dataset
from workbench.model.errors import BadExperiment, BadInput
from workbench.model.events import Listener, Progress
from workbench.model.paths import Workspace
from workbench.model.records import DiskProbe, Run
from workbench.model.units import format_duration
from workbench.options.filesystems.disks import Disk
from workbench.results.store import Store
from workbench.runner import fingerprints
from workbench.runner.controls import Controls
from workbench.runner.disk_probe import probe_disk
from workbench.runner.execution import RunExecution, exclusive_session, new_run
from workbench.runner.experiment_limits import check_limits
from workbench.runner.recorder import Recorder
from workbench.runner.resuming import plan_stored_run, reopen_run, why_not_resume
from workbench.runner.run_context import Provisioner
from workbench.runner.self_testing import with_working_runtimes
from workbench.runner.time_budget import fit_to_time_budget
from workbench.runtimes import choose_runtime
from workbench.runtimes.base import Runtime


def check_plan(plan: Plan) -> None:
    """Raise BadExperiment for a mistake that shows only against the run's figures, such as in a limit."""
    if plan.experiment.limits or plan.experiment.search:
        check_limits(new_run(plan), plan.experiment)


def plan_search(request: SearchRequest, runtime: Runtime | None, workspace: Workspace) -> Plan:
    """Return the checked plan of a search. Its errors name no file, because the user has written none."""
    try:
        check_plan(plan := make_plan(search_experiment(request, runtime), runtime, workspace))
    except BadExperiment as error:
        raise BadInput(error.problem.removeprefix("matrix.")) from None
    return plan


def execute(plan: Plan, runtime: Runtime, listener: Listener, controls: Controls) -> Run:
    """Run the plan and store each result as it arrives. Raises BadInput if the dataset cannot be used."""
    if not plan.runtimes:
        plan = make_plan(plan.experiment, runtime, plan.workspace)
    if not plan.runnable:
        raise BadExperiment(plan.experiment.source, f"no variant can run here. {plan.variants[0].skipped}")
    check_plan(plan)
    planned_runtime, plan = plan.runtime, with_working_runtimes(plan, listener, controls.cancel)
    with Store(plan.workspace) as store:
        notes: tuple[str, ...] = ()
        if plan.runtime and plan.runtime is not planned_runtime:
            notes = (f"The run used the local runtime. {plan.runtime.fallback_reason}",)
        if (
            budget_seconds := plan.experiment.time_budget_seconds
        ) and not plan.experiment.measuring_budget_seconds:
            plan = fit_to_time_budget(plan, budget_seconds, listener, controls)
            notes += (f"The dataset was sized for a time budget of {format_duration(budget_seconds)}.",)
        with store.recording(replace(new_run(plan), notes=notes)) as run:
            return _run_trials(plan, Recorder(run, listener, store), controls)


def resume(
    run_id: int, workspace: Workspace, listener: Listener, controls: Controls, added_repeats: int = 0
) -> Run:
    """Run the trials that are not done, and then any further repeats, in the run's own runtime."""
    with Store(workspace) as store:
        if reason := why_not_resume(stored := store.run(run_id)):
            raise BadInput(reason)
        run = reopen_run(stored, added_repeats)
        # If every variant names its host, this machine does not need Docker.
        has_hosts = all("host" in trial.variant for trial in run.trials)
        runtime = choose_runtime("local" if has_hosts else stored.runtime)
        plan = plan_stored_run(run, runtime, workspace)
        if run.dataset or run.fingerprints:
            _check_inputs(run, plan, runtime, listener, controls.cancel)
        with store.resuming(stored):
            return _run_trials(plan, Recorder(run, listener, store), controls)


def _run_trials(plan: Plan, recorder: Recorder, controls: Controls) -> Run:
    """Execute a stored run. Unlike a pilot run, it accepts the trials that are added through `controls`."""
    execution = RunExecution(plan, recorder, controls)
    controls.attach(execution.schedule)
    return execution.run()


def _check_inputs(run: Run, plan: Plan, runtime: Runtime, listener: Listener, cancel: CancelToken) -> None:
    """Refuse a changed input before the stored run is touched, and before an edited dump is read."""
    source = plan.experiment.dataset
    fingerprints.pull_missing_images(plan, run, listener, cancel)
    other_inputs = fingerprints.of_configuration(plan, cancel) | fingerprints.of_images(plan)
    fingerprints.refuse_changes(run, other_inputs | source.fingerprints(None, cancel))
    dataset = prepare_dataset(plan, runtime, listener, cancel)
    other_inputs |= fingerprints.of_logs(plan, dataset)
    fingerprints.refuse_changes(run, other_inputs | source.fingerprints(dataset, cancel), is_complete=True)
    if run.dataset and dataset.logical_bytes != run.dataset.logical_bytes:
        raise BadInput(f"The dataset has changed since run {run.id}. Run it again.")


def prepare_dataset(
    plan: Plan, runtime: Runtime, listener: Listener, cancel: CancelToken, again: bool = False
) -> Dataset:
    """Prepare the dataset before a run, to show its tables and SQL. `again` discards the cached copy."""
    if plan.experiment.dataset.reader_family:
        plan = with_working_runtimes(plan, listener, cancel)
    reader = plan.dump_reader
    runtime = plan.runtime_for(reader) or runtime
    with exclusive_session([runtime], listener, cancel):
        if again:
            plan.experiment.dataset.remove_from_cache(plan.workspace, reader)
        return Provisioner(plan, runtime, listener, cancel).prepare_dataset(reader)


def probe_disk_exclusively(disk: Disk, listener: Listener, cancel: CancelToken) -> DiskProbe:
    """Probe a disk, after waiting for any run to end, because each would distort the other's figures."""
    if sys.platform != "linux":
        raise BadInput(
            "Disks can be probed directly only on Linux. A run in Docker probes the disks it uses."
        )
    runtime = choose_runtime("local")
    with exclusive_session([runtime], listener, cancel):
        return probe_disk(disk, runtime, lambda text: listener(Progress(text)), cancel)
