"""The Schedule tab, where the user states the objectives of a recovery and gets a backup schedule."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QTabWidget, QWidget

from workbench.model.errors import BadInput
from workbench.results.charts.canvas import placeholder_chart
from workbench.results.charts.schedule_chart import schedule_chart
from workbench.results.projection.production import FACTS
from workbench.results.reports import schedule_blocks
from workbench.results.reports.blocks import Collapsible, Paragraph
from workbench.results.schedule.adoption import write_files
from workbench.results.schedule.planner import Planner, is_about_schedule
from workbench.results.schedule.wording import verdict
from workbench_ui.compare.fact_lines import FactLines
from workbench_ui.compare.view_state import ViewState
from workbench_ui.widgets.basics import (
    STRETCH,
    Button,
    Notice,
    as_widget,
    column,
    row,
    scroll_area,
    with_stretch,
)
from workbench_ui.widgets.chart_view import ChartView
from workbench_ui.widgets.form_card import FormCard
from workbench_ui.widgets.report_view import ReportView

_FORM_WIDTH, _TITLE_WIDTH = 300, 135
_KEYS = (
    "rpo",
    "rto",
    "retention",
    "size",
    "change",
    "transactions",
    "log",
    "disk_speed",
    "link",
    "backup_price",
)


class ScheduleTab(QWidget):
    """The objectives and production's facts, beside the schedule that follows from them."""

    def __init__(self, view_state: ViewState) -> None:
        super().__init__()
        self._view_state = view_state
        self.problem, self.lines = Notice(), FactLines(_KEYS, self._store_facts)
        form = FormCard("Your recovery", _TITLE_WIDTH)
        form.setProperty("role", "")
        form.body.setContentsMargins(0, 0, 8, 0)
        for key, line in self.lines.items():
            form.add_row(FACTS[key].title, line)
        self.save_button = Button(
            "Save the scripts…",
            "Write the schedule's scripts and timers into a folder.",
            self._save,
            "content-save",
        )
        fields = scroll_area(as_widget(column(form, STRETCH)))
        side = as_widget(with_stretch(column(fields, self.problem, self.save_button, spacing=6), fields))
        side.setFixedWidth(_FORM_WIDTH)
        self.document, self.chart = ReportView("Backup schedule"), ChartView()
        self.adoption = ReportView("How to adopt the schedule", "There are no scripts until a schedule wins.")
        self.views = QTabWidget()
        for title, view in {
            "Schedule": self.document,
            "Storage": self.chart,
            "Adopting it": self.adoption,
        }.items():
            self.views.addTab(view, title)
        self.setLayout(with_stretch(row(side, self.views, spacing=18), self.views))

    def refresh(self) -> None:
        run = self._view_state.comparison.run
        self.lines.show_facts_of(run)
        planner = Planner(self._view_state.comparison)
        self.document.show_blocks(
            [
                *([] if is_about_schedule(run) else [Paragraph(verdict(planner))]),
                *schedule_blocks.summary_blocks(planner),
                *schedule_blocks.detail_blocks(planner),
            ]
        )
        steps = schedule_blocks.adoption_blocks(planner)
        self.adoption.show_blocks(block for block in steps if not isinstance(block, Collapsible))
        self.chart.show_chart(
            schedule_chart(planner) or placeholder_chart("Storage", "There is no schedule.")
        )
        self.save_button.setEnabled(bool(planner.winner))

    def _store_facts(self) -> None:
        facts = {
            key: text
            for key, text in self._view_state.comparison.run.goal.production.items()
            if key not in _KEYS
        }
        try:
            self._view_state.change_goal(production=facts | self.lines.typed)
            self.problem.show_text("")
        except BadInput as error:
            self.problem.show_text(str(error))

    def _save(self) -> None:
        winner = Planner(self._view_state.comparison).winner
        if winner and (folder := QFileDialog.getExistingDirectory(self, "Choose a folder for the scripts")):
            try:
                write_files(winner, Path(folder))
            except BadInput as error:
                self.problem.show_text(str(error))
                return
            self.problem.show_text("")
            self.views.setCurrentWidget(self.adoption)
