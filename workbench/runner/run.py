"""A run's life: install, prepare the dataset, then the trials in turn."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version

from workbench.cancel import Cancel
from workbench.datasets.prepared import Dataset
from workbench.datasets.source import Workshop
from workbench.errors import BadInput, Cancelled, Failure
from workbench.events import Event, Listener, Logged, Progress, RunChanged, TrialChanged
from workbench.paths import APP
from workbench.records import DatasetFacts, Run, Status, Trial
from workbench.runner.controls import Controls
from workbench.runner.trial import Bench, TrialRunner
from workbench.runner.turn import our_turn
from workbench.runtimes.base import Runtime
from workbench.servers.base import Server
from workbench.spec.plan import Plan, server_of
from workbench.store import Store


def execute(plan: Plan, runtime: Runtime, listener: Listener, controls: Controls) -> Run:
    """Run the plan and keep every result as it comes. A dataset that cannot be used raises BadInput."""
    if not plan.runnable:
        raise BadInput(f"{plan.experiment.source}: no variant can run here. {plan.cells[0].skipped}")
    with Store(plan.workspace) as store, store.recording(_new_run(plan, runtime)) as run:
        return _Execution(plan, runtime, listener, controls, store, run).carry_out()


def prepare_dataset(plan: Plan, runtime: Runtime, listener: Listener, cancel: Cancel) -> Dataset:
    """Prepare the dataset ahead of a run, so that its SQL can be seen."""
    with _machine(runtime, listener, cancel):
        _install(plan.reader, runtime, listener, cancel)
        return _prepare(plan, runtime, listener, cancel)


class _Execution:
    def __init__(
        self, plan: Plan, runtime: Runtime, listener: Listener, controls: Controls, store: Store, run: Run
    ) -> None:
        self._plan, self._runtime, self._listener, self._controls = plan, runtime, listener, controls
        self._store, self._run = store, run

    def carry_out(self) -> Run:
        self._listener(RunChanged(self._run))
        try:
            with _machine(self._runtime, self._emit, self._controls.cancel):
                self._run_trials(self._set_up())
        except Cancelled:
            self._end(Status.CANCELLED, "Stopped by the user.")
        except Failure as failure:
            self._end(Status.FAILED, str(failure))
        except Exception as error:
            self._end(Status.FAILED, str(error))
            raise
        else:
            failed = any(trial.status is Status.FAILED for trial in self._run.trials)
            self._end(Status.FAILED if failed else Status.DONE, None)
        return self._run

    def _set_up(self) -> Bench:
        plan, runtime, cancel = self._plan, self._runtime, self._controls.cancel
        missing: dict[Server, Failure] = {}
        for server in dict.fromkeys(server_of(cell.variant) for cell in plan.runnable):
            try:
                _install(server, runtime, self._emit, cancel)
            except Failure as failure:
                missing[server] = failure
        for trial in self._run.trials:
            if trial.status is Status.PENDING and (failure_ := missing.get(server_of(trial.variant))):
                self._emit(TrialChanged(replace(trial, status=Status.FAILED, reason=str(failure_))))
        dataset = _prepare(plan, runtime, self._emit, cancel)
        facts = DatasetFacts(
            plan.experiment.dataset.title,
            len(dataset.tables),
            dataset.rows,
            dataset.logical_bytes,
            dataset.manifest.notes,
        )
        self._emit(RunChanged(replace(self._run, dataset=facts, sql=plan.sql(dataset))))
        return Bench(plan, runtime, dataset, plan.work_on(dataset), self._emit, self._learn_machine)

    def _run_trials(self, bench: Bench) -> None:
        controls = self._controls
        for trial in self._run.trials:
            if trial.status is Status.PENDING:
                if controls.paused:
                    self._emit(Progress("Paused"))
                for _ in controls.cancel.polling("The pause", math.inf):
                    if not controls.paused:
                        break
                TrialRunner(bench, trial, controls.next_trial()).run()
                controls.cancel.check()

    def _learn_machine(self, facts: dict[str, str | int]) -> None:
        if not self._run.machine:
            self._emit(
                RunChanged(replace(self._run, machine={**facts, "runtime": self._runtime.description}))
            )

    def _end(self, status: Status, reason: str | None) -> None:
        self._emit(RunChanged(self._run.ended(status, reason, datetime.now(UTC))))

    def _emit(self, event: Event) -> None:
        match event:
            case RunChanged(run):
                self._run = run
            case TrialChanged(trial):
                self._run = self._run.with_trial(trial)
        self._store.record(self._run.id, event)
        self._listener(event)


def _new_run(plan: Plan, runtime: Runtime) -> Run:
    experiment = plan.experiment
    # Repeats are interleaved, so that a drift of the machine touches every variant alike.
    order = [
        (index, repeat, cell)
        for repeat in range(1, experiment.repeats + 1)
        for index, cell in enumerate(plan.cells)
        if repeat == 1 or not cell.skipped
    ]
    trials = tuple(
        Trial(
            position,
            index,
            repeat,
            cell.label,
            cell.variant,
            Status.SKIPPED if cell.skipped else Status.PENDING,
            cell.skipped,
        )
        for position, (index, repeat, cell) in enumerate(order)
    )
    return Run(
        id=0,
        name=experiment.name,
        experiment=experiment.text,
        source=str(experiment.source),
        runtime=runtime.name,
        steps=tuple(experiment.steps),
        started=datetime.now(UTC),
        workbench_version=version(APP),
        trials=trials,
    )


@contextmanager
def _machine(runtime: Runtime, emit: Listener, cancel: Cancel) -> Iterator[None]:
    with our_turn(cancel, lambda: emit(Progress("Waiting for another run to end"))), runtime.session():
        yield


def _install(server: Server, runtime: Runtime, emit: Listener, cancel: Cancel) -> None:
    if not runtime.is_installed(server.software):
        emit(Progress(f"Installing {server.title}, on first use only"))
        runtime.install(server.software, lambda line: emit(Logged(line)), cancel)


def _prepare(plan: Plan, runtime: Runtime, emit: Listener, cancel: Cancel) -> Dataset:
    emit(Progress("Preparing the dataset"))
    workshop = Workshop(runtime, plan.reader, plan.workspace, lambda text: emit(Progress(text)), cancel)
    return plan.experiment.dataset.prepare(workshop)
