"""The view of a search: its verdict so far, the grid of tables by options, and the trade-off plot."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from workbench.model.records import Run
from workbench.results.advice.recommendation import recommend
from workbench.results.charts.canvas import placeholder_chart
from workbench.results.charts.search_chart import TITLE, search_chart
from workbench.results.reports import search_tables
from workbench.results.reports.blocks import Block, Paragraph
from workbench.results.search.outcome import Outcome
from workbench_ui.widgets.basics import Card, column, label, with_stretch
from workbench_ui.widgets.chart_view import ChartView
from workbench_ui.widgets.report_view import ReportView

_NO_TIMINGS = "The options and plans appear here once they have run the queries."


class SearchView(QWidget):
    """Shows a search as it stands, whether it is live, stored or replayed."""

    def __init__(self) -> None:
        super().__init__()
        self.verdict = label(role="verdict", wrap=True)
        self.verdict.setMinimumWidth(200)  # otherwise one long word would widen the window
        self.grid = ReportView("Tables by options", "The tables appear once the data has been read.")
        self.tables = ReportView("The recommended storages", "No plan has been confirmed.")
        self.losers = ReportView("Why the other options lost", "This is known once the search has ended.")
        self.plans = ReportView("Plans", "Plans are put together once the options have raced.")
        self.chart = ChartView()
        self.tabs = QTabWidget()
        for title, tab in (
            ("Every option", self.grid),
            ("The plan", self.tables),
            ("Why others lost", self.losers),
        ):
            self.tabs.addTab(tab, title)
        right = QSplitter(Qt.Orientation.Vertical, handleWidth=12, childrenCollapsible=False)
        right.addWidget(Card(self.chart))
        right.addWidget(Card(self.plans))
        right.setSizes([6000, 4000])
        views = QSplitter(handleWidth=12, childrenCollapsible=False)
        views.addWidget(Card(self.tabs))
        views.addWidget(right)
        views.setSizes([5600, 4400])
        self.setLayout(with_stretch(column(self.verdict, views, spacing=10), views))

    def show_run(self, run: Run | None) -> None:
        outcome = Outcome(run) if run and run.dataset and run.has_variants else None
        self.verdict.setText(
            recommend(outcome.evidence.decision).sentence if outcome else "No plan has been measured yet."
        )
        self.chart.show_chart((outcome and search_chart(outcome)) or placeholder_chart(TITLE, _NO_TIMINGS))
        blocks: dict[ReportView, list[Block]] = {
            view: [] for view in (self.grid, self.tables, self.losers, self.plans)
        }
        if outcome:
            blocks[self.grid] = [
                search_tables.grid(outcome),
                Paragraph(search_tables.describe_grid(outcome), "muted"),
            ]
            if outcome.evidence.plans:
                blocks[self.plans] = [search_tables.plans_table(outcome)]
            if outcome.plan:
                blocks[self.tables] = [search_tables.tables_table(outcome)]
            if not outcome.evidence.run.status.is_open:
                blocks[self.losers] = [search_tables.losers_table(outcome)]
        for view, own in blocks.items():
            view.show_blocks(own)
