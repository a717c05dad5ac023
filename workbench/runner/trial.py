"""A trial's life: a fresh server, the proof, each step, and nothing left behind."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from workbench.cancel import Cancel
from workbench.datasets import schema
from workbench.datasets.prepared import Dataset
from workbench.errors import Cancelled, Failure
from workbench.events import Listener, Logged, Progress, Sampled, TrialChanged
from workbench.measure.meter import Meter
from workbench.records import Sample, Status, StepResult, Trial
from workbench.runtimes.base import Runtime
from workbench.servers import settings
from workbench.servers.instance import Instance
from workbench.spec.disks import concern
from workbench.spec.plan import Plan, disk_of, limits_of, server_of, storage_of
from workbench.variant import settings_of
from workbench.workloads import STEPS
from workbench.workloads.base import NotApplicable, Work

_SPARE_CONNECTIONS = 20


@dataclass(frozen=True)
class Bench:
    """What the trials of one run share."""

    plan: Plan
    runtime: Runtime
    dataset: Dataset
    works: dict[str, Work | NotApplicable]
    emit: Listener
    learn_machine: Callable[[dict[str, str | int]], None]
    answers: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By step: the first answer, and the label of the variant that gave it."""


class TrialRunner:
    def __init__(self, bench: Bench, trial: Trial, cancel: Cancel) -> None:
        self._bench, self._trial, self._cancel = bench, trial, cancel
        self._variant = trial.variant
        self._server, self._storage = server_of(trial.variant), storage_of(trial.variant)
        self._disk = disk_of(trial.variant, bench.plan.workspace)
        self._began = time.monotonic()
        self._instance: Instance | None = None

    def run(self) -> None:
        self._update(status=Status.RUNNING)
        self._stage("Starting the server")
        status, reason = Status.DONE, None
        try:
            with self._bench.runtime.site(self._server.software, self._disk, self._cancel) as site:
                self._instance = instance = Instance(self._server, site, self._cancel, self._log)
                with instance.watched():
                    self._work(instance)
                self._stage("Cleaning up")
        except Cancelled:
            status, reason = Status.CANCELLED, "Stopped by the user."
        except (Failure, OSError) as failure:  # Docker's errors are OSErrors
            status, reason = Status.FAILED, str(failure)
        log = "\n".join(self._instance.log) if self._instance else ""
        self._update(status=status, reason=reason, seconds=time.monotonic() - self._began, log=log)

    def _work(self, instance: Instance) -> None:
        dataset, storage, variant = self._bench.dataset, self._storage, self._variant
        self._bench.learn_machine(instance.agent.call("machine_facts"))
        self._dataset_folder = instance.site.share(dataset.folder)
        self._start(instance)
        meter = Meter(instance, storage, variant, self._began, self._sampled)
        self._stage("Creating the tables")
        table_options = storage.table_options(self._server, variant)
        self._add(notes=schema.create_tables(instance, dataset, table_options))
        self._add(proof=storage.prove_tables(instance, variant, dataset))
        self._update(table_options=table_options)
        for name, work in self._bench.works.items():
            if isinstance(work, NotApplicable):
                self._add(steps=[StepResult(name, not_applicable=str(work))])
            else:
                self._add(steps=[self._step(name, work, instance, meter)])

    def _start(self, instance: Instance) -> None:
        variant, connections = self._variant, int(self._variant["threads"]) + _SPARE_CONNECTIONS
        chosen = {
            **settings.COMMON,
            **self._server.default_settings,
            **({"max_connections": connections} if connections > 150 else {}),
            **self._storage.settings(self._server, variant),
            **settings_of(variant),
        }
        instance.initialise(chosen, self._storage.server_options(self._server, variant), limits_of(variant))
        variables = instance.variables()
        disk = instance.agent.call("filesystem", folder=str(instance.data_folder))
        self._update(
            server_version=variables["version"], variables=variables, disk={"folder": str(self._disk), **disk}
        )
        self._update(settings=settings.prove(chosen, variables))
        if warning := concern(disk["filesystem"], disk["options"]):
            self._add(notes=[warning])

    def _step(self, name: str, work: Work, instance: Instance, meter: Meter) -> StepResult:
        dataset, cold = self._bench.dataset, STEPS[name].cold
        if cold:
            self._stage("Restarting cold", name)
            instance.restart_cold()
        self._stage("Waiting for rest", name)
        limit_seconds = self._bench.plan.experiment.steps[name].time_limit_seconds
        result, tally = meter.measure(name, work, self._dataset_folder, cold, limit_seconds)
        self._stage("Checking", name, 1)
        answer = work.check(instance, tally)
        self._compare(name, answer)
        if name != "load":
            return replace(result, answer=answer)
        self._add(proof=self._storage.prove_files(instance, self._variant, meter.dataset_files()))
        self._add(notes=schema.create_programs(instance, dataset))
        self._update(tables={dataset.title_of(table): {"rows": table.rows} for table in dataset.tables})
        return replace(result, logical_bytes=dataset.logical_bytes)

    def _compare(self, step: str, answer: str | None) -> None:
        if answer:
            first_answer, first_label = self._bench.answers.setdefault(step, (answer, self._trial.label))
            if answer != first_answer:
                raise Failure(f"The step {step} gave another answer here than on {first_label}.")

    def _sampled(self, sample: Sample) -> None:
        self._bench.emit(Sampled(self._trial.position, sample))
        work = self._bench.works[sample.step]
        assert isinstance(work, Work)
        self._stage(
            "Settling" if sample.settling else "Running", sample.step, sample.operations / work.operations
        )

    def _stage(self, text: str, step: str | None = None, fraction: float | None = None) -> None:
        self._bench.emit(Progress(text, self._trial.position, step, fraction))

    def _log(self, line: str) -> None:
        self._bench.emit(Logged(line, self._trial.position))

    def _add(self, **more: list[Any]) -> None:
        self._update(**{name: (*getattr(self._trial, name), *items) for name, items in more.items()})

    def _update(self, **changes: Any) -> None:
        self._trial = replace(self._trial, **changes)
        self._bench.emit(TrialChanged(self._trial))
