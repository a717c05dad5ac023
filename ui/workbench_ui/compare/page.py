"""The Compare page: the verdict on a run, and the tables and charts that support it."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QInputDialog, QTabWidget, QWidget

from workbench.experiment.reading import MAX_REPEATS
from workbench.model.paths import Workspace
from workbench.model.records import Run
from workbench.results.advice.caveats import caveats
from workbench.results.charts.slides import slides
from workbench.results.reports.blocks import Bullets
from workbench.results.schedule.planner import Planner, has_backups, is_about_schedule
from workbench.results.schedule.wording import verdict
from workbench.results.statistics.comparison import Comparison
from workbench.runner import why_not_resume
from workbench_ui.compare.chart_tabs import CHART_TABS
from workbench_ui.compare.evidence_dialog import EvidenceDialog
from workbench_ui.compare.goal_tabs import AdviceTab, EstimatesTab
from workbench_ui.compare.presentation import Presentation
from workbench_ui.compare.report_tabs import PlanTab, QueriesTab, TablesTab
from workbench_ui.compare.results_table import ResultsTable
from workbench_ui.compare.schedule_tab import ScheduleTab
from workbench_ui.compare.toolbar import Toolbar
from workbench_ui.compare.view_state import ViewState
from workbench_ui.export import export_report
from workbench_ui.widgets.basics import (
    Button,
    Card,
    as_widget,
    column,
    elided_label,
    empty_state,
    label,
    row,
    tooltip_html,
    with_stretch,
)
from workbench_ui.widgets.report_view import ReportView

_MIN_TEXT_WIDTH = 200
_REPEATS_HELP = "Run every variant a few more times, to tell real differences from noise."


class ComparePage(QWidget):
    """The page that compares the variants of one run."""

    repeats_requested = Signal(int, int)
    """Carries the run's id and the number of repeats to add."""
    demo_requested = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.view_state = view_state = ViewState(self, workspace)
        self._workspace = workspace
        self._report: Path | None = None
        self.title = label(role="title", wrap=True)
        self.scope = label(role="muted", wrap=True)
        self.note = elided_label("muted")
        self.verdict = label(role="verdict", wrap=True)
        self.verdict.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.repeats_button = Button("Add repeats…", _REPEATS_HELP, self._ask_for_repeats, "repeat")
        self.present_button = Button(
            "Present", "Show the comparison as slides. (F5)", self._present, "presentation"
        )
        self.present_button.setShortcut("F5")
        self.open_button = Button(
            "Open report", "Show the report that was just written.", self._open_report, "open-in-new"
        )
        self.export_button = Button(
            "Export report…",
            "Write the variants that are shown as HTML, PDF, Markdown, XLSX, CSV or JSON. (Ctrl+E)",
            self._export,
            "export-variant",
            "primary",
        )
        self.export_button.setShortcut("Ctrl+E")
        self.toolbar = Toolbar(view_state)
        self.table = ResultsTable(view_state)
        self.charts = {tab_class.title: tab_class(view_state) for tab_class in CHART_TABS}
        self.advice = AdviceTab(view_state)
        self.estimates = EstimatesTab(view_state)
        self.schedule = ScheduleTab(view_state)
        self.tables = TablesTab(view_state)
        self.queries = QueriesTab(view_state)
        self.plan = PlanTab(view_state)
        self.warnings = ReportView("Warnings", "There are no warnings about these figures.")
        self.evidence = EvidenceDialog(self, workspace)
        self.presentation = Presentation(self)
        self.tabs = QTabWidget()
        others = {
            "Advice": self.advice,
            "Estimates": self.estimates,
            "Plan": self.plan,
            "Schedule": self.schedule,
            "Warnings": self.warnings,
        }
        tables = {"Results": self.table, "Tables": self.tables, "Queries": self.queries}
        for title, tab in {**tables, **self.charts, **others}.items():
            self.tabs.addTab(tab, title)
        self.demo_button = Button(
            "Explore the demo", "Open a recorded run.", self.demo_requested.emit, role="primary"
        )
        self._empty = empty_state(
            "There are no figures to compare yet. Press Run on the Design page.", self.demo_button
        )
        self._lay_out()

        # Finding the warnings reads every trial, so it waits until the view is drawn.
        self._warning_timer = QTimer(self, singleShot=True, interval=400)
        self._warning_timer.timeout.connect(self._refresh_warnings)
        view_state.changed.connect(self._refresh)
        view_state.evidence_requested.connect(
            lambda *selection: self.evidence.open_for(view_state.comparison, *selection)
        )
        self.tabs.currentChanged.connect(self._refresh_tab)

    def show_run(self, run: Run | None) -> None:
        """Show the run's comparison, or the empty state if there is no run with figures."""
        has_figures = bool(run and run.has_figures)
        self._views.setVisible(has_figures)
        self._empty.setVisible(not has_figures)
        if run and has_figures:
            self._report = None
            comparison = Comparison.of(run)
            with QSignalBlocker(self.tabs):  # no tab may be drawn before it is known to suit this run
                for tab in self.charts.values():
                    self.tabs.setTabVisible(self.tabs.indexOf(tab), tab.suits(comparison))
                self.tabs.setTabVisible(self.tabs.indexOf(self.tables), self.tables.suits(comparison))
                self.tabs.setTabVisible(self.tabs.indexOf(self.queries), bool(run.mixes))
                self.tabs.setTabVisible(self.tabs.indexOf(self.schedule), has_backups(run))
            self.view_state.open(comparison)
            self.repeats_button.setVisible(not run.search)
            self.repeats_button.setEnabled(not (reason := why_not_resume(run)))
            self.repeats_button.setToolTip(tooltip_html(reason or _REPEATS_HELP))

    def _lay_out(self) -> None:
        heading = column(self.title, self.scope, self.note, spacing=1)
        header = row(heading, self.repeats_button, self.present_button, self.open_button, self.export_button)
        for text in (self.title, self.scope, self.verdict):
            text.setMinimumWidth(_MIN_TEXT_WIDTH)  # otherwise one long word would widen the window
        views = Card(self.tabs)
        views.body.setContentsMargins(14, 8, 14, 10)
        self._views = as_widget(
            with_stretch(
                column(with_stretch(header, heading), self.verdict, self.toolbar, views, spacing=10), views
            )
        )
        self.setLayout(column(self._views, self._empty))

    def _refresh(self) -> None:
        advice, run = self.view_state.advice, self.view_state.comparison.run
        self.title.setText(run.name)
        progress_note = "The run is still in progress. " if run.status.is_open else ""
        repeats_note = " Each variant ran once." if advice.comparison.is_single_run else ""
        self.scope.setText(f"{progress_note}{advice.comparison.scope}{repeats_note}")
        self.note.setText(" ".join(run.note.split()))
        self.note.setToolTip(tooltip_html(run.note))
        self.note.setVisible(bool(run.note))
        has_variants = bool(advice.comparison.variants)
        self.verdict.setText(
            self._decision()
            if has_variants
            else "No variant passes the filter. Open the Filter menu and choose Show all."
        )
        self.present_button.setEnabled(has_variants)
        self.open_button.setVisible(bool(self._report))
        self._refresh_tab()
        self._warning_timer.start()

    def _decision(self) -> str:
        advice, run = self.view_state.advice, self.view_state.comparison.run
        if is_about_schedule(run):
            return verdict(Planner(advice.comparison))
        return advice.recommendation.sentence

    def _refresh_tab(self) -> None:
        getattr(self.tabs.currentWidget(), "refresh", self._refresh_warnings)()

    def _refresh_warnings(self) -> None:
        found = caveats(self.view_state.comparison)
        self.tabs.setTabText(
            self.tabs.indexOf(self.warnings), f"Warnings ({len(found)})" if found else "Warnings"
        )
        if self.tabs.currentWidget() is self.warnings:
            self.warnings.show_blocks([Bullets(found)] if found else [])

    def _ask_for_repeats(self) -> None:
        question = "How many more times should each variant run?"
        checks = (
            check for candidate in self.view_state.advice.candidates for check in candidate.checks.values()
        )
        suggested = min((check.repeats for check in checks if check.repeats), default=2)
        count, is_accepted = QInputDialog.getInt(self, "Add repeats", question, suggested, 1, MAX_REPEATS)
        if is_accepted:
            self.repeats_requested.emit(self.view_state.comparison.run.id, count)

    def _present(self) -> None:
        self.presentation.present(slides(self.view_state.advice))

    def _export(self) -> None:
        comparison = self.view_state.comparison
        self._report = (
            export_report(
                self, self._workspace, comparison.run, [variant.index for variant in comparison.variants]
            )
            or self._report
        )
        self.open_button.setVisible(bool(self._report))

    def _open_report(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._report)))
