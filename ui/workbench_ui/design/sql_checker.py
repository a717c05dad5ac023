"""Tries the user's SQL in the background, for the SQL tab."""

from PySide6.QtCore import QObject, Signal

from workbench.experiment.plan import Plan
from workbench.model.events import Event, Progress
from workbench.runner import check_sql
from workbench.runner.sql_check import SqlOutcome
from workbench.runtimes.base import Runtime
from workbench_ui.background_task import BackgroundTask
from workbench_ui.design.editor import ExperimentEditor, without_file_name


class SqlChecker(QObject):
    """Runs the user's SQL once in the background, and keeps each outcome until its step is edited."""

    changed = Signal()

    def __init__(self, parent: QObject, editor: ExperimentEditor) -> None:
        super().__init__(parent)
        self._editor, self._tried = editor, editor.experiment
        self._outcomes: list[SqlOutcome] = []
        self._problem = self.progress = ""
        self.task = BackgroundTask(self, without_file_name)
        self.task.events_received.connect(self._on_events)
        self.task.succeeded.connect(self._outcomes.extend)
        self.task.failed.connect(self._on_failed)
        self.task.ended.connect(self.changed)

    @property
    def problem(self) -> str:
        """Why the SQL could not be tried at all, or an empty string."""
        return self._problem if self._tried == self._editor.experiment else ""

    @property
    def failures(self) -> str:
        """A message that names the steps that failed, because their cards may be scrolled out of sight."""
        steps = self._editor.experiment.steps
        failed = [name for name in steps if any(outcome.has_failed for outcome in self.outcomes_of(name))]
        return f"The SQL failed for {', '.join(failed)}. The reason is under the SQL." if failed else ""

    def outcomes_of(self, step: str) -> list[SqlOutcome]:
        """Return a step's outcomes, or none if the step, the data or the variants have been edited since."""
        tried, now = (
            (experiment.steps.get(step), experiment.dataset, experiment.matrix, experiment.groups)
            for experiment in (self._tried, self._editor.experiment)
        )
        return [outcome for outcome in self._outcomes if outcome.step == step and tried == now]

    def start(self, plan: Plan, runtime: Runtime) -> None:
        self._tried = plan.experiment
        self._problem = ""
        self.progress = "Starting"
        self._outcomes.clear()
        self.task.start(lambda listener, controls: check_sql(plan, runtime, listener, controls.cancel))
        self.changed.emit()

    def _on_failed(self, problem: str) -> None:
        self._problem = problem

    def _on_events(self, events: list[Event]) -> None:
        if stages := [event for event in events if isinstance(event, Progress)]:
            self.progress = "Loading a sample" if stages[-1].step == "load" else stages[-1].text
            self.changed.emit()
