"""Create a run's record, and execute the run: take the run lock, prepare, and start the workers."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version

from workbench.experiment.plan import Plan
from workbench.model.cancel import CancelToken
from workbench.model.errors import Cancelled, Failure
from workbench.model.events import Listener, Progress, RunChanged
from workbench.model.paths import APP
from workbench.model.records import Goal, Run, SearchFacts, SearchStage, Status, Trial
from workbench.model.units import format_count, format_duration
from workbench.runner import fingerprints
from workbench.runner.controls import Controls
from workbench.runner.host_worker import HostWorker
from workbench.runner.housekeeping import remove_leftovers, run_lock
from workbench.runner.preparation import Preparation
from workbench.runner.recorder import Recorder
from workbench.runner.rounds import Rounds
from workbench.runner.schedule import Schedule
from workbench.runner.search.rounds import SearchRounds
from workbench.runtimes.base import Runtime
from workbench.runtimes.keep_awake import keep_awake
from workbench.steps import recorded_kinds


@contextmanager
def exclusive_session(runtimes: Sequence[Runtime], emit: Listener, cancel: CancelToken) -> Iterator[None]:
    """Hold the user's run lock and a session of each runtime, after removing what dead runs have left.

    The machine is kept awake meanwhile.
    """
    with run_lock(cancel, lambda: emit(Progress("Waiting for another run to end"))), ExitStack() as sessions:
        sessions.enter_context(keep_awake())
        if any(not scratch.describe_leftovers() for scratch in remove_leftovers(cancel)):
            emit(Progress("Removed what an earlier run had left"))
        for runtime in runtimes:
            sessions.enter_context(runtime.session(cancel))
        yield


class RunExecution:
    """One attempt to finish a run: its first, or a later one after a resume."""

    def __init__(self, plan: Plan, recorder: Recorder, controls: Controls) -> None:
        self._plan, self._recorder, self._controls = plan, recorder, controls
        self.schedule = Schedule(plan, recorder)
        self._preparation = Preparation(self.schedule, recorder, controls.cancel)

    def run(self) -> Run:
        """Run the pending trials and return the ended run. A failure or a stop becomes its status."""
        recorder, cancel = self._recorder, self._controls.cancel
        recorder.update_run()
        try:
            # These come before the wait for another run, during which the files may be edited.
            configuration = fingerprints.of_configuration(self._plan, cancel)
            with exclusive_session(self._plan.runtimes, recorder, cancel):
                self._preparation.prepare_run(configuration)
                self._run_workers()
        except Cancelled:
            self._end(Status.CANCELLED, "Stopped by the user.")
        except (Failure, OSError) as failure:
            gone = next(filter(None, (runtime.why_unreachable() for runtime in self._plan.runtimes)), None)
            self._end(Status.INTERRUPTED if gone else Status.FAILED, gone or str(failure))
        except Exception as error:
            self._end(Status.FAILED, str(error))
            raise
        else:
            self._end(*_outcome(recorder.run))
        finally:
            self.schedule.close()  # also after a KeyboardInterrupt
        recorder.check_saved()
        return recorder.run

    def _run_workers(self) -> None:
        """Run the first machine's worker in this thread, and each other machine's in a thread of its own."""
        machines = self.schedule.queue.machines
        experiment, rounds = self._plan.experiment, None
        self.schedule.start_budget(self._charged_seconds() if experiment.search else 0)
        if experiment.measuring_budget_seconds:
            kind = SearchRounds if experiment.search else Rounds
            rounds = kind(self.schedule, self._recorder, self._preparation.capacity)
        first, *others = (
            HostWorker(machine, self.schedule, self._preparation, self._recorder, self._controls, rounds)
            for machine in machines
        )
        with ThreadPoolExecutor(len(machines)) as pool:
            futures = [pool.submit(worker.run) for worker in others]
            try:
                first.run()
            except BaseException:
                self._controls.stop()  # or the others would continue for hours, for a run that has ended
                raise
        for future in futures:
            future.result()

    def _charged_seconds(self) -> float:
        """Return how much of a search's budget has gone to reading its data. Half of it always remains."""
        budget_seconds, seconds = self._recorder.run.budget_seconds or 0, self._preparation.reading_seconds
        if seconds > budget_seconds / 2:
            self._recorder.add_note(
                f"Reading the data took {format_duration(seconds)}, so the search went on beyond its budget. "
                "The sample is kept, and another search of the same length begins at once."
            )
        return min(seconds, budget_seconds / 2)

    def _end(self, status: Status, reason: str | None) -> None:
        self.schedule.close()
        self._recorder(RunChanged(self._recorder.run.ended(status, reason, datetime.now(UTC))))


def new_run(plan: Plan) -> Run:
    """Return the record of a run that has not begun. A skipped variant gets one trial, with its reason."""
    experiment = plan.experiment
    trials: list[Trial] = []
    # Repeats are interleaved, so that a drift in the machine's speed affects every variant alike.
    for repeat in range(1, experiment.repeats + 1):
        for index, planned in enumerate(plan.variants):
            if repeat == 1 or not planned.skipped:
                status = Status.SKIPPED if planned.skipped else Status.PENDING
                trials.append(
                    Trial(len(trials), index, repeat, planned.label, planned.variant, status, planned.skipped)
                )
    runtime = next(
        (planned.runtime.name for planned in plan.variants if planned.runtime and not planned.host), "docker"
    )
    search, goal = experiment.search, Goal(production=dict(experiment.production))
    if search:
        trials = [replace(trial, stage=SearchStage.SCREEN) for trial in trials]
        goal = Goal(priority=search.priority, production=goal.production | dict(search.production))
    return Run(
        id=0,
        name=experiment.name,
        question=experiment.question,
        experiment=experiment.text,
        source=str(experiment.source),
        runtime=runtime,
        steps=tuple(experiment.steps),
        kinds=recorded_kinds(experiment.steps),
        started=datetime.now(UTC),
        workbench_version=version(APP),
        trials=tuple(trials),
        choose=experiment.choose,
        precision=experiment.precision,
        budget_seconds=experiment.measuring_budget_seconds,
        goal=goal,
        search=SearchFacts(len(plan.variants), search.may_change) if search else None,
    )


def _outcome(run: Run) -> tuple[Status, str | None]:
    """Return the status and the reason of a run whose workers have ended without an error."""
    statuses = [trial.status for trial in run.trials]
    if count := statuses.count(Status.INTERRUPTED):
        return (
            Status.INTERRUPTED,
            f"{format_count(count, 'trial')} could not finish. Resume the run for the rest.",
        )
    if set(statuses) == {Status.SKIPPED}:
        return Status.FAILED, f"Every variant was skipped. {run.trials[0].reason}"
    return Status.FAILED if Status.FAILED in statuses else Status.DONE, None
