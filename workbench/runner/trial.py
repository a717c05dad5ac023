"""A trial's life: a fresh server, the proof, each step, and nothing left behind."""

import time
import traceback
from dataclasses import replace
from typing import Any

from workbench.cancel import Cancel
from workbench.dialects import DIALECTS
from workbench.errors import Cancelled, Failure, Impossible
from workbench.events import Logged, Progress, Sampled, TrialChanged
from workbench.filesystems.disks import concern
from workbench.measure.meter import Meter
from workbench.measure.recovery import Recovery
from workbench.measure.subject import Disproven, Subject
from workbench.records import Sample, Status, StepResult, Trial
from workbench.runner.bench import Bench
from workbench.servers.base import Setup
from workbench.servers.instance import Instance
from workbench.units import parse_size
from workbench.variant import settings_of
from workbench.workloads import STEPS
from workbench.workloads.base import NotApplicable, QueryStep

_SPARE_CONNECTIONS = 20


class TrialRunner:
    def __init__(self, bench: Bench, trial: Trial, cancel: Cancel) -> None:
        self._bench, self._trial, self._cancel = bench, trial, cancel
        self._cell = cell = bench.plan.cells[trial.variant_index]
        self._variant, self._storage, self._server = (
            cell.variant,
            cell.storage,
            bench.equipment.server(cell.server),
        )
        self._works = bench.works[self._server.family]
        self._began = time.monotonic()
        self._instance: Instance | None = None

    def run(self) -> None:
        self._update(status=Status.RUNNING)
        self._stage("Starting the server")
        status, reason = Status.DONE, None
        try:
            cell = self._cell
            with self._bench.runtime.site(
                self._server.software, cell.disk.folder, self._cancel, cell.mounting.volume, cell.backup_disk
            ) as site:
                self._instance = instance = Instance(self._server, site, self._cancel, self._log)
                with instance.watched():
                    self._work(instance)
                self._stage("Cleaning up")
        except Cancelled:
            status, reason = Status.CANCELLED, "Stopped by the user."
        except Impossible as impossible:
            status, reason = Status.SKIPPED, str(impossible)
        except (Failure, OSError) as failure:  # Docker's errors are OSErrors
            status, reason = Status.FAILED, str(failure)
        except Exception as error:  # a fault of ours must not cost the other trials
            status, reason = Status.FAILED, f"Unexpected: {error!r}\n{traceback.format_exc()}"
        log = "\n".join(self._instance.log) if self._instance else ""
        self._update(status=status, reason=reason, seconds=time.monotonic() - self._began, log=log)

    def _work(self, instance: Instance) -> None:
        dataset, storage, variant = self._bench.dataset, self._storage, self._variant
        self._bench.learn_machine(instance.agent.call("machine_facts"))
        self._dataset_folder = instance.site.share(dataset.folder)
        self._prove_filesystem(instance)
        setup = self._start(instance)
        meter = Meter(instance, self._cell, self._began, self._sampled)
        self._stage("Creating the tables")
        self._add(notes=storage.create_tables(instance, variant, dataset))
        self._add(proof=storage.prove_tables(instance, variant, dataset))
        self._update(table_options=storage.table_options(self._server, variant))
        recovery = Recovery(
            Subject(instance, self._cell, dataset, meter, setup, self._stage, self._add, self._update)
        )
        for name in self._bench.plan.experiment.steps:
            step = STEPS[name]
            try:
                result = (
                    self._step(step, instance, meter)
                    if isinstance(step, QueryStep)
                    else recovery.measure(name)
                )
            except NotApplicable as reason:
                result = StepResult(name, not_applicable=str(reason))
            except Disproven as disproven:
                self._add(steps=[disproven.result])
                raise
            self._add(steps=[result])

    def _prove_filesystem(self, instance: Instance) -> None:
        cell, facts = self._cell, instance.volume("describe")
        self._update(
            disk={"folder": str(cell.disk.folder), **facts}, timed_through=cell.mounting.timed_through
        )
        self._add(proof=cell.filesystem.prove(self._variant, facts), notes=list(cell.mounting.remarks))
        if not cell.mounting.volume.privileges and (
            warning := concern(facts["filesystem"], facts["options"])
        ):
            self._add(notes=[warning])

    def _start(self, instance: Instance) -> Setup:
        server, storage, variant = self._server, self._storage, self._variant
        ours = server.defaults(int(variant["threads"]) + _SPARE_CONNECTIONS, self._cell.mounting.buffered)
        chosen = {storage.cache_variable: variant["cache"], **settings_of(variant)}
        setup = Setup(defaults=ours) | storage.setup(server, variant, instance.layout) | Setup(chosen)
        instance.initialise(setup, self._cell.limits)
        variables = instance.variables()
        self._update(server_version=variables["version"], variables=variables)
        known = {name: value for name, value in setup.defaults.items() if name in variables}
        self._update(
            settings=server.prove(known | setup.settings, variables),
            cache_bytes=parse_size(variables[storage.cache_variable]),
            uses_system_cache=storage.uses_system_cache(variables),
        )
        return setup

    def _step(self, step: QueryStep, instance: Instance, meter: Meter) -> StepResult:
        dataset, name, cold, work = self._bench.dataset, step.name, step.cold, self._works[step.name]
        if step.changes_rows and self._storage.read_only:
            raise NotApplicable(self._storage.read_only)
        if isinstance(work, NotApplicable):
            raise work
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
        storage, filesystem, variant, files = (
            self._storage,
            self._cell.filesystem,
            self._variant,
            meter.dataset_files(),
        )
        self._add(
            proof=storage.prove_data(instance, variant, dataset, files)
            + filesystem.prove_data(instance, variant, files),
            notes=storage.remarks(instance, variant, dataset) + filesystem.remarks(instance, variant, files),
        )
        self._add(notes=DIALECTS[self._server.family].create_programs(instance, dataset))
        self._update(tables={dataset.title_of(table): {"rows": table.rows} for table in dataset.tables})
        return replace(result, logical_bytes=dataset.logical_bytes)

    def _compare(self, step: str, answer: str | None) -> None:
        if answer:
            # An engine that could not update has other rows from then on.
            history = tuple(done.name for done in self._trial.steps if done.changed_rows)
            question = (self._server.family, step, history)
            first_answer, first_label = self._bench.answers.setdefault(question, (answer, self._trial.label))
            if answer != first_answer:
                raise Failure(f"The step {step} gave another answer here than on {first_label}.")

    def _sampled(self, sample: Sample, fraction: float | None) -> None:
        self._bench.emit(Sampled(self._trial.position, sample))
        self._stage("Settling" if sample.settling else "Running", sample.step, fraction)

    def _stage(self, text: str, step: str | None = None, fraction: float | None = None) -> None:
        self._bench.emit(Progress(text, self._trial.position, step, fraction))

    def _log(self, line: str) -> None:
        self._bench.emit(Logged(line, self._trial.position))

    def _add(self, **more: list[Any]) -> None:
        self._update(**{name: (*getattr(self._trial, name), *items) for name, items in more.items()})

    def _update(self, **changes: Any) -> None:
        self._trial = replace(self._trial, **changes)
        self._bench.emit(TrialChanged(self._trial))
