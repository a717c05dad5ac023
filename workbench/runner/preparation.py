"""Get a run ready for its trials: install the software, prepare the dataset, and check that it fits."""

import threading
import time
from dataclasses import replace

from workbench.databases.servers.base import Server
from workbench.datasets.generated_source import GeneratedSource
from workbench.datasets.source import DatasetSource
from workbench.experiment.axes import cache_share
from workbench.experiment.plan import Plan
from workbench.experiment.planned_variant import PlannedVariant
from workbench.experiment.step_plans import StepPlans
from workbench.model.cancel import CancelToken
from workbench.model.dataset import Dataset
from workbench.model.errors import BadInput, Failure
from workbench.model.events import TrialChanged
from workbench.model.records import DatasetFacts, Status, TableFacts
from workbench.runner import fingerprints
from workbench.runner.answer_check import AnswerCheck
from workbench.runner.cache_share import measure_data_bytes
from workbench.runner.capacity_check import CapacityCheck
from workbench.runner.emulation_check import EmulationCheck
from workbench.runner.experiment_limits import goal_with_limits
from workbench.runner.forecast import done_trials
from workbench.runner.recorder import Recorder
from workbench.runner.run_context import Provisioner, RunContext
from workbench.runner.schedule import Schedule
from workbench.runtimes.base import Runtime


class Preparation:
    """Prepares each variant once. The trials of a variant that cannot run end here, with the reason."""

    def __init__(self, schedule: Schedule, recorder: Recorder, cancel: CancelToken) -> None:
        self._schedule, self._recorder, self._cancel = schedule, recorder, cancel
        # The plan and the run as they are before any trial can be added.
        self._plan, self._run = schedule.plan, recorder.run
        self._provisioners: dict[Runtime | None, Provisioner] = {
            runtime: Provisioner(self._plan, runtime, recorder, cancel) for runtime in self._plan.runtimes
        }
        self._contexts: dict[Runtime | None, RunContext] = {}
        self._emulation = EmulationCheck(recorder, cancel)
        self._measuring_baseline = threading.Lock()
        self._prepared: set[int] = set()
        self.reading_seconds = 0.0
        """The time that preparing the run took once its servers were installed."""
        self._capacities: dict[int, int] = {}
        self._obstacles: dict[int, tuple[Status, str]] = {}
        """For each variant that cannot run, the status and the reason that its trials get."""

    def prepare_run(self, configuration: fingerprints.Fingerprints) -> None:
        """Prepare the dataset and the plan's variants. `configuration` has its files' fingerprints."""
        plan, initial = self._plan, self._plan.initial
        installed = {
            index: planned
            for index, planned in enumerate(initial.variants)
            if not planned.skipped and self._install(index, planned)
        }
        if not installed:
            first_reason = next(
                (reason for _, reason in self._obstacles.values()), initial.variants[0].skipped
            )
            raise Failure(f"No variant can run here. {first_reason}")
        reader, began = plan.dump_reader_among(list(installed.values())), time.monotonic()
        dataset = self._prepare_dataset(reader, configuration | fingerprints.of_images(plan))
        step_plans = StepPlans(plan.experiment, dataset)
        capacities: dict[Runtime | None, CapacityCheck] = {
            runtime: CapacityCheck(runtime, dataset.logical_bytes, self._cancel) for runtime in plan.runtimes
        }
        for index, planned in installed.items():
            self._check_fit(index, planned, step_plans, capacities[planned.runtime])
        facts = dataset_facts(plan.experiment.dataset, dataset)
        self._recorder.update_run(
            dataset=facts, sql=initial.sql(step_plans), mixes=step_plans.mixes(installed.values())
        )
        self._adopt_limits()
        answers = AnswerCheck()
        for trial in done_trials(self._run):
            answers.remember(plan.variants[trial.variant_index], trial)
        self._contexts = {
            runtime: RunContext(
                plan, step_plans, answers, self._schedule.shared_loads, self._recorder, provisioner
            )
            for runtime, provisioner in self._provisioners.items()
        }
        self._prepared.update(range(len(initial.variants)))
        if any(
            cache_share(installed[index].variant["cache"])
            for index in installed.keys() - self._obstacles.keys()
        ):
            self._measure_baseline(plan)
        for index in range(len(initial.variants), len(plan.variants)):  # added before the run was resumed
            if not plan.variants[index].skipped:
                self.context_for(index)
        self.reading_seconds = time.monotonic() - began

    def context_for(self, variant_index: int) -> RunContext | None:
        """Return the context for a trial of this variant, or None if the variant cannot run.

        An added variant is prepared here, by its machine's worker, so that no installation disturbs a trial.
        """
        with self._recorder.lock:
            plan = self._schedule.plan
            for run_context in self._contexts.values():
                run_context.plan = plan
        planned = plan.variants[variant_index]
        if variant_index not in self._prepared:
            self._prepare_added(variant_index, planned)
        if obstacle := self._obstacles.get(variant_index):
            self._reject(variant_index, *obstacle)
            return None
        if cache_share(planned.variant["cache"]):
            self._measure_baseline(plan)
        return self._contexts[planned.runtime]

    def _measure_baseline(self, plan: Plan) -> None:
        """Record the size of the baseline's data, unless the run has it or gets it from its search."""
        with self._measuring_baseline:
            if not (self._recorder.run.baseline_data_bytes or self._run.search):
                index = min(
                    index
                    for index in self._prepared - self._obstacles.keys()
                    if not plan.variants[index].skipped
                )
                size_bytes = measure_data_bytes(
                    self._contexts[plan.variants[index].runtime], index, self._cancel
                )
                self._recorder.update_run(baseline_data_bytes=size_bytes)

    def capacity(self, variant_index: int) -> int:
        """Return how many servers like this variant's fit on its machine at once."""
        return self._capacities.get(variant_index, 1)

    def _adopt_limits(self) -> None:
        """Make the experiment's limits the run's goal. Only now are all figures known that they may name."""
        experiment, recorder = self._plan.experiment, self._recorder
        if (experiment.limits or experiment.search) and not recorder.run.goal.limits:
            recorder.update_run(goal=goal_with_limits(recorder.run, experiment, dict(experiment.limits)))

    def _prepare_added(self, index: int, planned: PlannedVariant) -> None:
        """Prepare a variant that was added. A mistake in it fails its own trials, and not the run."""
        if not self._install(index, planned):
            self._prepared.add(index)
            return
        run_context, recorder = self._contexts[planned.runtime], self._recorder
        step_plans = run_context.step_plans
        try:
            images = fingerprints.of_images(replace(run_context.plan, variants=(planned,)))
            fingerprints.refuse_changes(recorder.run, images)
            capacity = CapacityCheck(
                run_context.provisioner.runtime, step_plans.dataset.logical_bytes, self._cancel
            )
            self._check_fit(index, planned, step_plans, capacity)
        except (BadInput, Failure, OSError) as error:  # Docker's errors are OSErrors
            self._reject(index, Status.FAILED, str(error))
            images = {}
        with recorder.lock:
            self._prepared.add(index)
            usable = tuple(
                other
                for other_index, other in enumerate(run_context.plan.variants)
                if other_index in self._prepared
                if other_index not in self._obstacles or not self._is_added(other_index)
            )
            sql = replace(run_context.plan, variants=usable).sql(step_plans)
            recorder.update_run(sql=sql, fingerprints=recorder.run.fingerprints | images)

    def _is_added(self, index: int) -> bool:
        return index >= len(self._plan.variants) - self._plan.added_variants

    def _install(self, index: int, planned: PlannedVariant) -> bool:
        """Install what the variant needs, and return whether it can still run."""
        if obstacle := self._provisioners[planned.runtime].provision(planned):
            self._reject(index, *obstacle)
        return not obstacle

    def _prepare_dataset(self, reader: Server, other_inputs: fingerprints.Fingerprints) -> Dataset:
        """Prepare the dataset and record all fingerprints. A resumed run must find them unchanged."""
        source, recorder = self._plan.experiment.dataset, self._recorder
        before = source.fingerprints(None, self._cancel)
        dataset = self._provisioners[self._plan.runtime_for(reader)].prepare_dataset(reader)
        found = (
            source.fingerprints(dataset, self._cancel)
            | other_inputs
            | fingerprints.of_logs(self._plan, dataset)
        )
        if not before.items() <= found.items():
            raise BadInput(f"{source.title} changed while it was being read. Try again.")
        fingerprints.refuse_changes(self._run, found, is_complete=True)
        # If a release without fingerprints measured some trials, their inputs are unknown and stay so.
        if self._run.fingerprints or not self._run.has_figures:
            with recorder.lock:
                recorder.update_run(fingerprints=recorder.run.fingerprints | found)
        return dataset

    def _check_fit(
        self, index: int, planned: PlannedVariant, step_plans: StepPlans, capacity: CapacityCheck
    ) -> None:
        """Reject the variant if its server cannot hold the dataset, or its disk or memory is too small."""
        if reason := step_plans.why_not(planned) or self._emulation.why_not(planned):
            self._reject(index, Status.SKIPPED, reason)
            return
        self._capacities[index] = capacity.most_at_once(planned)
        for shortage in capacity.shortages(planned):
            if shortage.is_certain:
                self._reject(index, Status.FAILED, shortage.text)
            elif not planned.disk.is_local or self._is_added(index):  # no plan has warned of these
                self._recorder.add_note(shortage.text)

    def _reject(self, variant_index: int, status: Status, reason: str) -> None:
        """End the variant's pending trials without running them."""
        with self._recorder.lock:
            self._obstacles.setdefault(variant_index, (status, reason))
            for trial in self._recorder.run.trials:
                if trial.variant_index == variant_index and trial.status is Status.PENDING:
                    self._recorder(TrialChanged(replace(trial, status=status, reason=reason)))


def dataset_facts(source: DatasetSource, dataset: Dataset) -> DatasetFacts:
    """Return what a run records about its dataset."""
    return DatasetFacts(
        source.title,
        len(dataset.tables),
        dataset.rows,
        dataset.logical_bytes,
        dataset.manifest.notes,
        full_rows=sum(table.full_rows or 0 for table in dataset.tables) or None,
        full_bytes=sum(table.full_bytes or 0 for table in dataset.tables) or None,
        generated=isinstance(source, GeneratedSource),
        warnings=dataset.manifest.warnings,
        by_table={
            dataset.title_of(table): TableFacts(
                table.rows, table.logical_bytes, table.full_rows, table.full_bytes, table.full_logical_bytes
            )
            for table in dataset.tables
        },
    )
