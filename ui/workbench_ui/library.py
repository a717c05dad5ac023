"""The Library page: past runs."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTableWidgetItem, QWidget

from workbench.store import RunSummary
from workbench.units import counted
from workbench_ui.widgets.basics import STRETCH, Button, Card, RowTable, column, label, row, tip


class LibraryPage(QWidget):
    opened = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._ids: list[int] = []
        self.table = RowTable("Past runs")
        self.table.set_columns(["Run", "Started", "Dataset", "Runtime", "Trials done", "Status"], 110)
        self.table.setColumnWidth(1, 150)
        self.table.setColumnWidth(2, 260)
        self.table.activated.connect(lambda: self._open())
        self.open_button = Button(
            "Open",
            "Show this run's results, from where it can be exported.",
            self._open,
            "chart-bar",
            "primary",
        )
        self._empty = label("No runs yet. Choose a preset on the Design page and press Run.", "muted")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(
            column(
                row(label("Library", "title"), STRETCH, self.open_button),
                Card(self.table, self._empty),
                spacing=12,
            )
        )

    def show_runs(self, summaries: list[RunSummary]) -> None:
        self._ids = [summary.run.id for summary in summaries]
        self.table.setRowCount(len(summaries))
        for number, summary in enumerate(summaries):
            run = summary.run
            texts = (
                f"{run.id}.  {run.name}",
                run.started.astimezone().strftime("%Y-%m-%d %H:%M"),
                f"{counted(run.dataset.rows, 'row')} of {run.dataset.title}"
                if run.dataset
                else "not prepared",
                run.runtime,
                f"{summary.done_trials} of {summary.runnable_trials}",
                str(run.status),
            )
            for place, text in enumerate(texts):
                item = QTableWidgetItem(text)
                item.setToolTip(tip(run.reason or text))
                self.table.setItem(number, place, item)
        self.table.selectRow(0)
        self.table.setVisible(bool(summaries))
        self._empty.setVisible(not summaries)
        self.open_button.setEnabled(bool(summaries))

    def _open(self) -> None:
        self.opened.emit(self._ids[self.table.currentRow()])
