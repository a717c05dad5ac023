"""Save a run's events in the store, and pass them on to the listener."""

import sqlite3
import threading
from collections import defaultdict, deque
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from workbench.model.errors import Failure
from workbench.model.events import Event, Listener, Logged, RunChanged, Sampled, TrialChanged
from workbench.model.paths import APP
from workbench.model.records import Run, Sample, Status, Trial
from workbench.results.store import Store

_ENVIRONMENT_CHANGED = (
    "The machine, the runtime or Storage Workbench changed before the run was resumed, so its trials may "
    "not be comparable. Run it again."
)
_FROM_EARLIER_ATTEMPT = "The figures are from an earlier attempt, which got further."


class Recorder:
    """A listener that keeps `run` up to date and saves it. Several workers may call it at once."""

    def __init__(self, run: Run, listener: Listener, store: Store | None) -> None:
        self.run, self._listener, self._store = run, listener, store
        self.lock = threading.RLock()
        """Hold this to read `run` and change it in one step."""
        self._samples: dict[int, list[Sample]] = defaultdict(list)
        """Samples are saved when their step ends, because a commit would compete with the server's I/O."""
        self._earlier_attempts = {
            trial.position: trial for trial in run.trials if trial.status is Status.PENDING
        }
        """Each pending trial as it is stored, until a new attempt replaces it."""
        self._unsaved: dict[int, bool] = {}
        """The position of each trial that must be saved, and whether it replaces a stored attempt."""
        self._first_versions = {
            trial.variant_index: trial.server_version
            for trial in reversed(run.trials)
            if trial.server_version and trial.status is Status.DONE
        }
        self._save_error: sqlite3.Error | None = None
        self._undelivered: deque[Event] = deque()
        self._is_delivering = False

    def __call__(self, event: Event) -> None:
        if isinstance(event, Logged):
            self._listener(event)
            return
        with self.lock:
            match event:
                case Sampled(position, sample):
                    self._samples[position].append(sample)
                case RunChanged(run):
                    self.run = run
                    self._save(with_run=True)
                case TrialChanged(trial):
                    self._compare_versions(trial)
                    kept = self._record_trial(trial)
                    event = event if trial.status is Status.RUNNING else TrialChanged(kept)
            self._deliver(event)

    def update_run(self, **fields: Any) -> None:
        """Change fields of the run, save it, and tell the listener."""
        with self.lock:
            self(RunChanged(replace(self.run, **fields)))

    def add_note(self, text: str) -> None:
        """Add a note to the run, unless the run has it already."""
        with self.lock:
            if text not in self.run.notes:
                self.update_run(notes=(*self.run.notes, text))

    def read_goal(self) -> None:
        """Take over the goal as the user has edited it in the store."""
        with self.lock:
            if self._store:
                self.run = replace(self.run, goal=self._store.run_without_trials(self.run.id).goal)

    def record_machine(self, host: str | None, facts: dict[str, str | int]) -> None:
        """Record the facts about a trial's machine, or add a note if they differ from those recorded."""
        with self.lock:
            run = self.run
            known = run.hosts.get(host) if host else run.machine
            if not known and host:
                self.update_run(hosts=run.hosts | {host: facts})
            elif not known:
                self.update_run(machine=facts)
            elif (facts, version(APP)) != (known, run.workbench_version):
                self.add_note(_ENVIRONMENT_CHANGED)

    def check_saved(self) -> None:
        """Raise Failure if the last attempt to save failed."""
        if self._save_error:
            raise Failure(f"The last results could not be saved in the workspace: {self._save_error}.")

    def _deliver(self, event: Event) -> None:
        """Call the listener. If the listener itself causes events, they follow once it has returned."""
        self._undelivered.append(event)
        if self._is_delivering:
            return
        self._is_delivering = True
        try:
            while self._undelivered:
                self._listener(self._undelivered.popleft())
        finally:
            self._is_delivering = False

    def _compare_versions(self, trial: Trial) -> None:
        """Add a note if the variant's server has changed its version, as after a reinstallation."""
        if not (current := trial.server_version):
            return
        if (first := self._first_versions.setdefault(trial.variant_index, current)) != current:
            self.add_note(
                f"{trial.label} ran on version {first} of its server and then on {current}, so its trials "
                "may not be comparable. Run it again."
            )

    def _record_trial(self, trial: Trial) -> Trial:
        """Save the trial and return it as saved. An earlier attempt stays until this one has got as far."""
        position, earlier = trial.position, self._earlier_attempts.get(trial.position)
        if earlier and earlier.steps and trial.steps is earlier.steps:  # it ended without being started
            self._unsaved.setdefault(position, False)
        elif earlier and len(trial.steps) < len(earlier.steps):
            notes = tuple(dict.fromkeys((*earlier.notes, _FROM_EARLIER_ATTEMPT)))
            trial = replace(earlier, status=trial.status, reason=trial.reason, notes=notes)
            self._unsaved.setdefault(position, False)
        else:
            self._earlier_attempts.pop(position, None)
            self._unsaved[position] = bool(earlier) or self._unsaved.get(position, False)
        self.run = self.run.with_trial(trial)
        self._save(with_run=bool(self._save_error))
        return trial

    def _save(self, with_run: bool) -> None:
        """Save the changed trials and, if asked, the run's own record.

        A full disk accepts nothing until the trial that filled it is removed, so a failed save is retried.
        """
        if not self._store:
            return
        try:
            for position, replaces_attempt in list(self._unsaved.items()):
                samples = [] if position in self._earlier_attempts else self._samples[position]
                self._store.save_trial(self.run.id, self.run.trials[position], samples, replaces_attempt)
                samples.clear()
                del self._unsaved[position]
            if with_run:
                self._store.save_run(self.run)
            self._save_error = None
        except sqlite3.OperationalError as error:
            self._save_error = error
