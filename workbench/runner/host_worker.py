"""The worker that runs one machine's trials, singly or in rounds, and then probes that machine's disks."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from workbench.experiment.planned_variant import PlannedVariant
from workbench.model.errors import Failure
from workbench.model.events import Progress, TrialChanged
from workbench.model.records import SearchStage, Status, Trial
from workbench.options.filesystems.disks import Disk
from workbench.runner.controls import Controls
from workbench.runner.disk_probe import last_probe, probe_disk
from workbench.runner.housekeeping import remove_leftovers
from workbench.runner.preparation import Preparation
from workbench.runner.recorder import Recorder
from workbench.runner.rounds import Rounds
from workbench.runner.schedule import Schedule
from workbench.runner.search.rounds import SearchRounds
from workbench.runner.trial import TrialRunner
from workbench.runtimes.base import Runtime, disk_title
from workbench.steps.support.turns import Round

RECONNECT_SECONDS = 120
"""How long a worker waits for a Docker engine that has become unreachable."""
_PROBE_LIFETIME, _PROBE_SECONDS = timedelta(days=7), 15


class HostWorker:
    """Runs the trials that the queue holds for one machine. Several runtimes may share that machine."""

    def __init__(
        self,
        machine: str,
        schedule: Schedule,
        preparation: Preparation,
        recorder: Recorder,
        controls: Controls,
        rounds: Rounds | SearchRounds | None = None,
    ) -> None:
        self._machine, self._schedule, self._preparation = machine, schedule, preparation
        self._recorder, self._controls, self._rounds = recorder, controls, rounds
        self._unreachable: dict[Runtime, str] = {}
        """The runtimes that did not come back, each with the reason."""
        self._probed: set[tuple[Disk, Runtime]] = set()

    def run(self) -> None:
        """Run trials until no machine has any left."""
        queue = self._schedule.queue
        try:
            while True:
                while trial := self._next_trial():
                    self._run_trial(trial.position)
                self._probe_disks()  # after the trials, so that no result waits for a probe
                if not queue.wait_for_more(self._machine, self._controls.cancel):
                    return
        finally:
            queue.retire(self._machine)

    def _next_trial(self) -> Trial | None:
        queue = self._schedule.queue
        if (trial := queue.take(self._machine)) or not self._rounds:
            return trial
        self._rounds.extend()
        return queue.take(self._machine)

    def _run_trial(self, position: int) -> None:
        with self._recorder.lock:
            trial = self._recorder.run.trials[position]
            runtime = self._schedule.plan.variants[trial.variant_index].runtime
        if trial.status is not Status.PENDING or not runtime:  # its variant was rejected while it waited
            return
        self._wait_while_paused()
        if reason := self._unreachable.get(runtime) or self._wait_for_runtime(runtime):
            self._interrupt(trial, reason)
        elif run_context := self._preparation.context_for(trial.variant_index):
            if self._rounds:
                self._run_round(self._rounds, trial)
            else:
                self._schedule.mark_started(trial)
                TrialRunner(run_context, trial.reset(), self._controls.trial_cancel).run()
        self._controls.cancel.check()

    def _run_round(self, rounds: Rounds | SearchRounds, first: Trial) -> None:
        """Run the trial side by side with others, each in a thread of its own."""
        ready = [
            (trial, run_context)
            for trial in rounds.around(first)
            if (run_context := self._preparation.context_for(trial.variant_index))
        ]
        runners, disks, began = [], set(), time.monotonic()
        for (trial, run_context), turns in zip(
            ready, Round(len(ready), first.stage is not SearchStage.SCREEN).members, strict=True
        ):
            self._schedule.mark_started(trial)
            disk = run_context.plan.variants[trial.variant_index].disk.folder.resolve()
            runners.append(
                TrialRunner(run_context, trial, self._controls.trial_cancel, turns, disk not in disks)
            )
            disks.add(disk)
        with ThreadPoolExecutor(len(runners)) as pool:
            try:
                list(pool.map(TrialRunner.run, runners))
            except BaseException:  # such as KeyboardInterrupt, which only this thread gets
                self._controls.stop()
                raise
        rounds.note_time([trial for trial, _ in ready], began)

    def _interrupt(self, trial: Trial, reason: str) -> None:
        self._recorder(TrialChanged(replace(trial, status=Status.INTERRUPTED, reason=reason)))

    def _wait_while_paused(self) -> None:
        if self._controls.paused:
            self._recorder(Progress("Paused"))
        began = time.monotonic()
        for _ in self._controls.cancel.polling("The pause", math.inf):
            if not self._controls.paused:
                break
        self._schedule.extend_budget(time.monotonic() - began)

    def _wait_for_runtime(self, runtime: Runtime) -> str | None:
        """Wait for a runtime that is unreachable. Return the reason if it stays so, and otherwise None."""
        cancel = self._controls.cancel
        if reason := runtime.why_unreachable():
            self._recorder(Progress(f"{reason} Waiting for it to come back"))
            with suppress(Failure):
                for _ in cancel.polling("Waiting for the engine", RECONNECT_SECONDS, pause_seconds=0.5):
                    if not (reason := runtime.why_unreachable()):
                        break
        if reason:
            self._unreachable[runtime] = reason
        elif any(trial.status is Status.INTERRUPTED for trial in self._recorder.run.trials):
            remove_leftovers(cancel)  # a trial that lost its engine could not remove its containers
        return reason

    def _probe_disks(self) -> None:
        for planned in self._schedule.plan.runnable:
            runtime = None if planned.disk_profile else planned.runtime  # an emulated disk has been probed
            if runtime and runtime.hardware == self._machine and (planned.disk, runtime) not in self._probed:
                self._probed.add((planned.disk, runtime))
                if not runtime.why_unreachable():
                    self._record_probe(planned, runtime)

    def _record_probe(self, planned: PlannedVariant, runtime: Runtime) -> None:
        """Record a probe of the variant's disk. A recent probe of the same disk is reused, with its date."""
        disk, recorder = planned.disk, self._recorder
        probe = last_probe(disk)
        if not probe or datetime.now(UTC) - probe.taken > _PROBE_LIFETIME:
            if recorder.run.search and not self._schedule.has_time_for(_PROBE_SECONDS):
                return
            recorder(Progress(f"Probing {disk.folder}"))
            try:
                probe = probe_disk(disk, runtime, lambda line: None, self._controls.cancel)
            except (Failure, OSError) as failure:  # the trials' results are valid without a probe
                recorder.add_note(f"{disk_title(disk.folder)} could not be probed. {failure}")
                return
        with recorder.lock:
            probes = (*recorder.run.disk_probes, replace(probe, folder=str(disk.folder), host=planned.host))
            recorder.update_run(disk_probes=tuple({(one.folder, one.host): one for one in probes}.values()))
