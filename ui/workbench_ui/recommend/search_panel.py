"""A search with its controls: it follows the live search, shows a stored one, or replays it."""

import time

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from workbench.model.events import Event, Progress, RunChanged, Stage, TimeLeft, TrialChanged
from workbench.model.paths import Workspace
from workbench.model.records import Run, Status
from workbench.model.units import format_count, format_duration
from workbench.results.replay import Replay
from workbench.results.search.outcome import describe_stage
from workbench.runner import can_resume
from workbench_ui.background_task import BackgroundTask
from workbench_ui.export import export_report
from workbench_ui.recommend.search_view import SearchView
from workbench_ui.run.replay_bar import ReplayBar
from workbench_ui.widgets.basics import Button, Notice, column, elided_label, row, with_stretch


class SearchPanel(QWidget):
    """The heading, the buttons and the progress above a `SearchView`."""

    form_requested = Signal(str)
    """Carries the reason why the search could not begin, or nothing."""
    run_requested = Signal(str, object)

    def __init__(self, task: BackgroundTask, workspace: Workspace) -> None:
        super().__init__()
        self._task, self._workspace = task, workspace
        self.run: Run | None = None
        self._drawn: tuple[object, ...] | None = None
        self._is_live, self._activity = False, ""
        self._ends: float | None = None
        self._replay: Replay | None = None
        self._title, self.status = elided_label("title"), elided_label("muted")
        self.stop_button = Button(
            "Stop", "End the search, and keep the best plan that is confirmed.", self._stop, "stop"
        )
        self.new_button = Button(
            "New search", "Go back to the questions.", lambda: self.form_requested.emit(""), "arrow-left"
        )
        self.resume_button = self._run_button("Resume", "Search for another time budget.", "resume", "play")
        self.replay_button = Button(
            "Replay", "Replay this search from its measurements.", self.replay, "replay"
        )
        self.edit_button = self._run_button(
            "Edit as an experiment", "Open the last matrix on the Design page.", "edit", "tune-variant"
        )
        self.export_button = Button(
            "Report…", "Write the report as HTML, PDF or another format.", self._export, "export-variant"
        )
        self.advice_button = self._run_button(
            "Savings and migration",
            "See the saving, the limits and the steps of the migration.",
            "compare",
            "scale-balance",
            "primary",
        )
        self._progress = QProgressBar(textVisible=False, maximum=1000)
        self._progress.setAccessibleName("The used share of the time budget")
        self.replay_bar, self.notice, self.view = ReplayBar(), Notice(), SearchView()
        heading = column(self._title, self.status, spacing=1)
        self._afterwards = (
            self.new_button,
            self.resume_button,
            self.replay_button,
            self.edit_button,
            self.export_button,
            self.advice_button,
        )
        header = with_stretch(row(heading, self.stop_button, *self._afterwards), heading)
        self.setLayout(
            with_stretch(
                column(header, self._progress, self.replay_bar, self.notice, self.view, spacing=10), self.view
            )
        )
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(self._refresh_status)
        task.events_received.connect(self._on_events)
        task.failed.connect(self._on_failed)
        task.ended.connect(self._on_ended)
        self.replay_bar.moved.connect(self._show_replay_at)
        self.replay_bar.left.connect(lambda: self._replay and self.show_stored(self._replay.run))

    @property
    def is_live(self) -> bool:
        return self._is_live

    def begin(self) -> None:
        """Follow the search that is about to start."""
        self._is_live, self._activity, self._ends = True, "Starting", None
        self._clock.start()
        self.show_stored(None)

    def show_stored(self, run: Run | None) -> None:
        self.run, self._replay, self._drawn = run, None, None
        self.replay_bar.hide()
        self._refresh()

    def replay(self) -> None:
        assert self.run
        self._replay = Replay(self.run, lambda position: [])
        self.replay_bar.begin(self._replay.seconds)

    def _run_button(self, title: str, help: str, action: str, icon: str, role: str = "") -> Button:
        return Button(title, help, lambda: self.run_requested.emit(action, self.run), icon, role)

    def _on_events(self, events: list[Event]) -> None:
        for event in events if self._is_live else ():
            match event:
                case RunChanged(run):
                    self.run = run
                case TrialChanged(trial) if self.run:
                    self.run = self.run.with_trial(trial)
                case Progress(text, None):
                    self._activity = text
                case Progress(stage=Stage.STARTING_TRIAL):
                    self._activity = ""
                case TimeLeft(seconds):
                    self._ends = time.monotonic() + seconds
        if self._is_live:
            self._refresh()

    def _on_failed(self, error: str) -> None:
        if self._is_live and not (self.run and self.run.has_figures):
            self.form_requested.emit(error)

    def _on_ended(self) -> None:
        if not self._is_live:
            return
        self._is_live = False
        self._clock.stop()
        self._refresh()
        if self.run and not self.run.has_figures and self.run.status is Status.FAILED:
            reasons = (trial.reason for trial in self.run.trials if trial.reason)
            self.form_requested.emit(self.run.reason or next(reasons, ""))

    def _show_replay_at(self, seconds: float) -> None:
        if self._replay:
            self.run = self._replay.at(seconds).run
            self._refresh()

    def _refresh(self) -> None:
        run = self.run
        self._title.setText(run.name if run else "Recommend")
        self._refresh_status()
        # Most events change nothing that the view shows.
        state = (
            (run.status, bool(run.dataset), *((one.status, len(one.steps)) for one in run.trials))
            if run
            else ()
        )
        state += (self._is_live, bool(self._replay))
        if state == self._drawn:
            return
        self._drawn = state
        self.view.show_run(run)
        self.stop_button.setVisible(self._is_live)
        self._progress.setVisible(self._is_live)
        for button in self._afterwards:
            button.setVisible(bool(run and not self._is_live and not self._replay))
        if run and not self._is_live and not self._replay:
            self.resume_button.setVisible(can_resume(run))
            for button in (self.replay_button, self.edit_button, self.export_button, self.advice_button):
                button.setEnabled(run.has_figures)
        failed = [trial for trial in run.trials if trial.status is Status.FAILED] if run else []
        self.notice.show_text(
            f"{failed[-1].label} failed. {(failed[-1].reason or '').splitlines()[0]}" if failed else ""
        )

    def _refresh_status(self) -> None:
        run, is_stopping = self.run, self._is_live and self._task.controls.cancel.requested
        self.stop_button.setEnabled(not is_stopping)
        if is_stopping:
            text = "Stopping and cleaning up"
        elif not run or run.status.is_open:
            text = (self._activity if self._is_live else "") or (describe_stage(run) if run else "")
        else:
            sample = f" on {format_count(run.dataset.rows, 'row')}" if run.dataset else ""
            seconds = run.search.seconds if run.search else 0
            text = f"{run.reason or ''} The search took {format_duration(seconds)}{sample}."
        if self._is_live and self._ends and run and run.budget_seconds:
            seconds_left = max(self._ends - time.monotonic(), 0)
            text += f" · up to {format_duration(seconds_left)} left"
            self._progress.setValue(round(1000 * (1 - seconds_left / run.budget_seconds)))
        else:
            self._progress.setValue(0)
        self.status.setText(text.strip())

    def _stop(self) -> None:
        self._task.controls.stop()
        self._refresh_status()

    def _export(self) -> None:
        assert self.run
        export_report(self, self._workspace, self.run, {trial.variant_index for trial in self.run.trials})
