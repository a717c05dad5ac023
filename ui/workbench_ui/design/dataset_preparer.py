"""Prepares the experiment's dataset ahead of a run, for the tabs that show its tables and SQL."""

from PySide6.QtCore import QObject, Signal

from workbench.datasets.query_logs.summary import summary_file
from workbench.datasets.source import DatasetSource
from workbench.experiment.plan import Plan
from workbench.experiment.step_plans import StepPlans
from workbench.model.dataset import Dataset
from workbench.model.events import Event, Listener, Logged, Progress
from workbench.runner import Controls, prepare_dataset
from workbench.runtimes.base import Runtime
from workbench_ui.background_task import BackgroundTask
from workbench_ui.design.editor import ExperimentEditor


class DatasetPreparer(QObject):
    """Imports or generates the dataset in the background, and keeps the result for each source."""

    changed = Signal()

    def __init__(self, parent: QObject, editor: ExperimentEditor) -> None:
        super().__init__(parent)
        self._editor = editor
        self._prepared: dict[DatasetSource, Dataset] = {}
        self._problems: dict[DatasetSource | None, str] = {}
        self._step_plans: StepPlans | None = None
        self._current_source: DatasetSource | None = None
        self._is_requested = self._again = False
        self.plan: Plan | None = None
        self.runtime: Runtime | None = None
        self.progress = ""
        self._fraction: float | None = None
        self.task = BackgroundTask(self)
        self.task.events_received.connect(self._on_events)
        self.task.succeeded.connect(self._prepared.update)
        self.task.failed.connect(lambda problem: self._problems.update({self._current_source: problem}))
        self.task.ended.connect(self._start_if_requested)

    @property
    def dataset(self) -> Dataset | None:
        """The experiment's dataset, if it has been prepared."""
        return self._prepared.get(self._editor.experiment.dataset)

    @property
    def has_unread_logs(self) -> bool:
        dataset = self.dataset
        return any(
            not dataset or not summary_file(log, dataset).exists() for log in self._editor.experiment.logs
        )

    @property
    def problem(self) -> str:
        """Why preparing the experiment's dataset failed, or an empty string."""
        return self._problems.get(self._editor.experiment.dataset, "")

    @property
    def step_plans(self) -> StepPlans | None:
        """The steps' plans for the prepared dataset.

        They are rebuilt when the dataset or its mapping changes.
        """
        experiment = self._editor.experiment
        dataset = self.dataset
        cached = self._step_plans
        if dataset and not (
            cached and cached.dataset is dataset and cached.mapping == dict(experiment.mapping)
        ):
            self._step_plans = StepPlans(experiment, dataset)
        return self._step_plans if dataset else None

    @property
    def why_not_start(self) -> str:
        """Why no server can be started for the dataset now, or an empty string."""
        if not self.runtime:
            return "The runtime has not been found yet."
        return "" if self.plan else "This needs the matrix, which is not planned yet or has a problem."

    @property
    def percent(self) -> int | None:
        """The progress of the current stage, or None if the stage does not report any."""
        return None if self._fraction is None else round(100 * self._fraction)

    def forget_problems(self) -> None:
        self._problems.clear()

    def set_plan(self, plan: Plan | None, runtime: Runtime | None) -> None:
        """Take the current plan and runtime, and start preparing if a request was waiting for them."""
        self.plan, self.runtime = plan, runtime
        self._start_if_requested()

    def request(self, again: bool = False) -> None:
        """Prepare the current dataset, and cancel any other that is being prepared.

        With `again`, the source is imported again even if it is cached.
        """
        self._is_requested, self._again = True, again
        self.task.controls.stop()
        self._start_if_requested()

    def _start_if_requested(self) -> None:
        plan = self.plan
        runtime = self.runtime
        again = self._again
        if self._is_requested and plan and runtime and not self.task.busy:
            self._is_requested = False
            self._current_source = plan.experiment.dataset
            self.progress = "Starting"
            self._fraction = None
            self._problems.pop(self._current_source, None)
            self._prepared.pop(self._current_source, None)

            def work(listener: Listener, controls: Controls) -> dict[DatasetSource, Dataset]:
                return {
                    plan.experiment.dataset: prepare_dataset(plan, runtime, listener, controls.cancel, again)
                }

            self.task.start(work)
        self.changed.emit()

    def _on_events(self, events: list[Event]) -> None:
        match event := events[-1]:
            case Progress(text) | Logged(text):
                self._fraction = event.fraction if isinstance(event, Progress) else None
                self.progress = text if len(text) <= 160 else f"{text[:100]}…{text[-50:]}"
                self.changed.emit()
