"""The Design page: the presets, the forms and their TOML text, and the matrix beside them."""

from importlib import import_module
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QPaintEvent
from PySide6.QtWidgets import QApplication, QTabWidget, QWidget

from workbench.datasets.generated_source import GeneratedSource
from workbench.datasets.inputs.data_files import unpacked_name
from workbench.datasets.live_source import LiveSource
from workbench.experiment.matrix import count_combinations
from workbench.experiment.plan import Plan
from workbench.experiment.reading import presets, read_experiment_text
from workbench.model.errors import BadInput, Failure
from workbench.model.paths import Workspace
from workbench.results.bundle import SUFFIX
from workbench.results.store import RunSummary
from workbench.runner import remove_leftovers_if_idle
from workbench.runtimes import choose_runtime, docker_contexts, on_host
from workbench.runtimes.base import Runtime
from workbench_ui.background_task import BackgroundTask
from workbench_ui.design.backup_form import BackupForm
from workbench_ui.design.data_form import DataForm
from workbench_ui.design.data_tab import DataTab
from workbench_ui.design.dataset_preparer import DatasetPreparer
from workbench_ui.design.disk_form import DiskForm
from workbench_ui.design.editor import ExperimentEditor, UndoShortcutFilter, without_file_name
from workbench_ui.design.experiment_files import Autosave, ExperimentFiles
from workbench_ui.design.matrix_panel import MatrixPanel, confirm_commands
from workbench_ui.design.own_data import with_own_data
from workbench_ui.design.planner import BackgroundPlanner, PlanSummary
from workbench_ui.design.preset_titles import is_unedited_preset, without_preset_title
from workbench_ui.design.presets_tab import PresetsTab
from workbench_ui.design.server_form import ServerForm
from workbench_ui.design.sql_tab import SqlTab
from workbench_ui.design.storage_form import StorageForm
from workbench_ui.design.title_fields import TitleFields
from workbench_ui.design.toml_tab import TomlTab
from workbench_ui.design.workload_form import WorkloadForm
from workbench_ui.widgets.basics import (
    STRETCH,
    Button,
    as_widget,
    column,
    elided_label,
    label,
    row,
    scroll_area,
    with_stretch,
)


class DesignPage(QWidget):
    """The page that edits an experiment, plans it after every change, and asks the window to run it."""

    run_requested = Signal(object, str)
    """Carries the experiment and the name of the chosen runtime."""
    bundle_dropped = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._past_runs: list[RunSummary] = []
        self._running = self._was_painted = False
        self.runtime: Runtime | None = None
        self._unreachable_hosts: dict[str, str] = {}
        quick = presets()["quick"]
        self.editor = editor = ExperimentEditor(self, read_experiment_text(quick), quick)
        self.files = ExperimentFiles(self, editor)
        self.autosave = Autosave(editor, workspace)
        self.planner = BackgroundPlanner(self, workspace)
        self.preparer = DatasetPreparer(self, editor)

        self.titles = TitleFields(editor)
        self.presets = PresetsTab(self._choose_preset)
        self.data = DataForm(editor)
        self.storage = StorageForm(editor)
        self.disks = DiskForm(editor, workspace)
        self.server = ServerForm(editor)
        self.backup = BackupForm(editor)
        self.workloads = WorkloadForm(editor)
        self.preview = DataTab(editor, self.preparer)
        self.sql = SqlTab(editor, self.preparer)
        self.toml = TomlTab(editor)
        self.matrix = MatrixPanel(self._request_run, self._find_runtime)
        self._forms = (self.data, self.workloads, self.storage, self.backup, self.disks, self.server)
        self._forms_column = as_widget(column(*self._forms, STRETCH, spacing=10))
        self._forms_column.setContentsMargins(0, 0, 4, 0)
        self.options = scroll_area(self._forms_column)
        self._lay_out()

        self._runtime_task = BackgroundTask(self)
        self._cleanup_task = BackgroundTask(self)
        self._runtime_task.succeeded.connect(self._use_runtime)
        self._runtime_task.failed.connect(self.matrix.runtime_text.setText)
        self._runtime_task.ended.connect(lambda: self.matrix.runtimes.setEnabled(not self._runtime_task.busy))
        self.data.data_chosen.connect(self._preview_dataset)
        self.setAcceptDrops(True)
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(UndoShortcutFilter(self).follow_focus)
        editor.changed.connect(self._note_bar.hide)
        editor.changed.connect(self._refresh)
        editor.refused.connect(self.matrix.notice.show_text)
        self.planner.finished.connect(self._refresh)
        self.matrix.runtimes.setEnabled(False)
        if self.autosave.restore():
            self._announce_draft()
        self.tabs.currentChanged.connect(self._refresh)

    def _lay_out(self) -> None:
        history = self.editor.history
        self.undo_button = Button("Undo", "Undo the last edit. (Ctrl+Z)", history.undo, "undo")
        self.redo_button = Button(
            "Redo", "Redo the edit that was undone. (Ctrl+Shift+Z)", history.redo, "redo"
        )
        self.editor.history_changed.connect(self._enable_undo_buttons)
        self._enable_undo_buttons()
        open_button = Button(
            "Open…", "Open an experiment file.", self.files.ask_to_open, "folder-open-outline"
        )
        self.save_button = Button(
            "Save…", "Save this experiment as a file.", self.files.save_as, "content-save-outline"
        )
        self._file_name = elided_label("muted")
        self._file_name.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        buttons = (self.undo_button, self.redo_button, open_button, self.save_button)
        header = with_stretch(row(label("Design", "title"), self._file_name, *buttons), self._file_name)
        self.note = label(role="note", wrap=True)
        self.preset_data_button = Button(
            "Use the preset's data",
            "Open the original preset, without your dataset and SQL.",
            lambda: self.open(self.editor.source),
            role="chip",
        )
        self._note_bar = as_widget(with_stretch(row(self.note, self.preset_data_button), self.note))
        self.tabs = QTabWidget()
        tabs = (self.presets, self.options, self.preview, self.sql, self.toml)
        for tab, title in zip(tabs, ("Presets", "Options", "Data", "SQL", "TOML"), strict=True):
            self.tabs.addTab(tab, title)
        # The note is under the tabs, so that it does not move the card that was just clicked.
        body = row(with_stretch(column(self.tabs, self._note_bar), self.tabs), self.matrix, spacing=12)
        self.setLayout(with_stretch(column(header, self.titles, body, spacing=8), body))
        self._note_bar.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        # Wait for the first paint, because importing Docker's client would slow the window's opening.
        if not self._was_painted:
            self._was_painted = True
            QTimer.singleShot(50, self, self._find_runtime)
            self._cleanup_task.start(lambda listener, controls: remove_leftovers_if_idle(controls.cancel))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """Open a dropped experiment or bundle, add a configuration or a log, and use other files as data."""
        files = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        if bundles := [file for file in files if file.lower().endswith(SUFFIX)]:
            self.bundle_dropped.emit(Path(bundles[0]))
            return
        experiments = [file for file in files if file.lower().endswith(".toml")]
        configs = [file for file in files if file.lower().endswith((".cnf", ".conf", ".ini"))]
        if experiments:
            self.open(Path(experiments[0]))
        if self.editor.problem:
            return
        if configs:
            self.server.add_configs(configs)
        logs = [file for file in files if unpacked_name(Path(file)).suffix.lower() == ".log"]
        self.data.use_files([file for file in files if file not in (*experiments, *configs, *logs)])
        for log in logs:
            self.sql.add_log(log)
            self.tabs.setCurrentWidget(self.sql)

    def open(self, file: Path) -> None:
        self.files.open(file)

    def show_presets(self) -> None:
        self.tabs.setCurrentWidget(self.presets)
        self.presets.search.setFocus()
        self.presets.search.selectAll()

    def set_past_runs(self, past_runs: list[RunSummary]) -> None:
        """Use these runs to estimate how long the experiment will take."""
        self._past_runs = past_runs
        self._refresh()

    def set_running(self, running: bool) -> None:
        """Disable the Run button while a run is in progress."""
        self._running = running
        if running:  # the run imports the data itself, and reports it if that fails again
            self.preparer.forget_problems()
        self._refresh()

    def _choose_preset(self, file: Path) -> None:
        text, note = with_own_data(file, self.editor.experiment)
        self.editor.set_text(without_preset_title(text, file), file)
        self._show_note(note, offers_preset_data=True)

    def _announce_draft(self) -> None:
        self.tabs.setCurrentWidget(self.toml if self.editor.problem else self.options)
        note = "This is your unsaved draft from the last session."
        if isinstance(self.editor.experiment.dataset, LiveSource):
            note += ' The database\'s password was not kept. Enter it again under "Live database…".'
        self._show_note(note)

    def _show_note(self, note: str, offers_preset_data: bool = False) -> None:
        """Show a note until the next edit."""
        self.note.setText(note)
        self.preset_data_button.setVisible(offers_preset_data)
        self._note_bar.setVisible(bool(note))

    def _enable_undo_buttons(self) -> None:
        history = self.editor.history
        self.undo_button.set_disabled_reason("" if history.canUndo() else "There is no edit to undo.")
        self.redo_button.set_disabled_reason("" if history.canRedo() else "There is no edit to redo.")

    def _preview_dataset(self) -> None:
        self.tabs.setCurrentWidget(self.preview)
        self.preparer.request()

    def _refresh(self) -> None:
        editor = self.editor
        summary = self._plan()
        plan = summary.plan if summary else None
        self.presets.highlight(
            editor.source if not editor.problem and is_unedited_preset(editor.experiment) else None
        )
        self.disks.planned_disks = summary.disks if summary else []
        self.sql.has_own_sql = bool(summary and summary.has_own_sql)
        self._file_name.setText(self.files.description)
        for part in (self.titles, *self._forms, self.toml):
            part.refresh()
        self.preparer.set_plan(plan, self.runtime)
        for controls in (self.titles, self._forms_column, self.preview, self.sql):
            controls.setEnabled(not editor.problem)
        self.matrix.run_button.set_disabled_reason(self._why_not_run(plan))
        self.matrix.run_button.set_title("A run is in progress" if self._running else "Run")

    def _why_not_run(self, plan: Plan | None) -> str:
        if self._running:
            return "Wait for the other run to end, or stop it on the Run page."
        if not plan:
            return self.matrix.problem or "The variants are being planned."
        return "" if plan.runnable else "Every variant is skipped. The list gives the reasons."

    def _plan(self) -> PlanSummary | None:
        """Show the plan in the matrix panel and return it. Return None if there is no plan yet."""
        if self.editor.problem:
            self.matrix.show_problem(f"{self.editor.problem}\nCorrect it in the TOML tab.")
            return None
        if problem := self._host_problem():
            self.matrix.show_problem(problem)
            return None
        try:
            summary = self.planner.summary(self.editor.experiment, self.runtime)
        except BadInput as error:
            self.matrix.show_problem(without_file_name(error))
            return None
        if summary:
            self.matrix.show_plan(summary, self._trial_seconds())
        else:
            self.matrix.show_planning(count_combinations(self.editor.experiment))
        return summary

    def _host_problem(self) -> str | None:
        """Return why one of the experiment's hosts cannot be used yet, or None.

        Connecting to a host can take seconds, so this starts the connection in the background.
        """
        for host in self.editor.experiment.hosts:
            if self.runtime and host not in self.runtime.hosts:
                if host not in self._unreachable_hosts and not self._runtime_task.busy:
                    self._connect_to_host(self.runtime, host)
                return self._unreachable_hosts.get(host, f"Looking for {host}…")
        return None

    def _connect_to_host(self, runtime: Runtime, host: str) -> None:
        def work(listener: object, controls: object) -> Runtime:
            try:
                on_host(runtime, host)
            except Failure as failure:
                self._unreachable_hosts[host] = f"{failure} Click the runtime to try again."
            return runtime

        self.matrix.runtimes.setEnabled(False)
        self._runtime_task.start(work)

    def _trial_seconds(self) -> float | None:
        """Return how long a trial took when these steps last ran on this data."""
        source = self.editor.experiment.dataset
        steps = tuple(self.editor.experiment.steps)
        for past in self._past_runs:
            dataset = past.run.dataset
            same_data = (
                dataset is not None
                and dataset.title == source.title
                and (not isinstance(source, GeneratedSource) or dataset.rows == source.rows)
            )
            if same_data and past.run.steps == steps and past.trial_seconds:
                return past.trial_seconds
        return None

    def _find_runtime(self) -> None:
        """Look for the chosen runtime and the Docker contexts in the background."""
        choice = self.matrix.runtime_choice
        self.runtime, self._unreachable_hosts = None, {}
        self.matrix.runtimes.setEnabled(False)
        self.matrix.runtime_text.setText("Looking for Docker…")

        def work(listener: object, controls: object) -> Runtime:
            # Import these in advance, so that the other pages open without waiting for NumPy and Jinja.
            for module in ("workbench.results.reports.as_html", "workbench.results.charts.slides"):
                import_module(module)
            self.disks.set_docker_contexts(docker_contexts())
            return choose_runtime(choice)

        self._runtime_task.start(work)

    def _use_runtime(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self._refresh()

    def _request_run(self) -> None:
        summary = self._plan()
        if summary and (not (commands := summary.plan.custom_commands) or confirm_commands(self, commands)):
            self.run_requested.emit(self.editor.experiment, self.matrix.runtime_choice)
